"""Choosing the sentences of a turn that are worth quoting."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from munshi.text.gist import Span, best_span, condensed, title

FACT = "The cache is keyed by tenant."


@pytest.mark.parametrize(
    "filler",
    [
        "Perfect!",
        "Noted.",
        "Conflicts resolved and pushed.",
        "PR created: https://example.com/acme/shop/pull/172",
        "Understood, I'll keep that in mind.",
        "All 703 tests pass (478 API + 225 crypto).",
        "All ledger tests pass with no failures.",
        "- `make test` - all passed",
        "Committed as 4fa21c9 and pushed to origin.",
        "Let me look at the handler:",
        "Here's a summary of the changes:",
        "Want me to commit these changes?",
        "You're right, I apologize for the confusion.",
        "Good catch.",
        "Now I have all the information needed.",
        "Great, I understand the full picture now.",
        "I'll help you rename the billing module.",
        "## Summary",
        "| file | lines |",
        "```\n" + "print(total)\n" * 30 + "```",
    ],
)
def test_filler_is_left_out(filler):
    assert condensed(f"{FACT}\n{filler}\n{FACT}") == f"{FACT} … {FACT}"
    assert best_span(filler, 300) is None


@pytest.mark.parametrize(
    "sentence",
    [
        "The tests do not pass.",
        "26 tests still fail.",
        "Conflicts in the lock file are resolved by regenerating it.",
        "Agreed, orders go in Postgres.",
        "The tests pass only when Redis is running.",
        "Tests must pass before a merge.",
        "The build passes the version to the linker.",
        "Let's use Postgres for orders.",
        "Good catch, the cache key lacked the tenant.",
        "I have no information on the bank's format.",
        "I see the context is cancelled before the query ends.",
        "Run ```make check``` first.",
        "Ignore **/*.pyc and src/**/gen.",
        "缓存按租户分键。",
    ],
)
def test_what_says_something_is_kept_as_it_is(sentence):
    assert condensed(sentence).split() == sentence.split()


def test_a_cause_is_preferred_to_the_start_of_a_long_reply():
    cause = "The uploads stalled because the proxy buffered each whole file."
    reply = "I read the handler and its middleware from top to bottom. " * 20 + cause
    assert reply[slice(*best_span(reply, 100))] == cause


def test_a_request_that_only_leads_in_is_quoted_with_the_heading_below_it():
    request = "Carry out this plan:\n\n# Split the billing module\n\n" + "very " * 100 + "long."
    span = best_span(request, 100, starts=Span(0, 1))
    assert condensed(request[slice(*span)]) == "Carry out this plan: Split the billing module"


@settings(max_examples=200, derandomize=True, deadline=None)
@given(st.text("ab .:#*`|-\n1", max_size=300), st.integers(1, 80))
def test_a_span_lies_in_its_text_and_a_title_is_one_short_line(text, limit):
    span = best_span(text, limit)
    assert span is None or 0 <= span.start < span.end <= len(text)
    assert len(title(text)) <= 71
    assert "\n" not in title(text)
