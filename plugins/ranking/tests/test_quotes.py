"""Which turns a prompt is told, and how much of each."""

from datetime import timedelta

import pytest

from kit import git, repository, texts
from munshi import Memory, Turn
from munshi_ranking import odds

CAUSE = "The root cause was that the resizer dropped the EXIF orientation of phone photos."
REPORT = f"""Perfect! All 212 tests pass and lint is clean. Here's a summary of the changes:

## Summary

{CAUSE} Thumbnails are now rotated while they are resized.

```python
{"image = image.rotate(angle_for(exif))" * 20}
```

Would you like me to commit this?"""


@pytest.fixture(params=["lexical", "hybrid"], autouse=True)
def either(request):
    if request.param == "hybrid":
        request.getfixturevalue("embedder")


def converse(session, *lines, hours_ago=1.0):
    memory = Memory.open()
    at = memory.now() - timedelta(hours=hours_ago)
    memory.import_turns(
        Turn(text=text, role=["user", "assistant"][n % 2], session=session, at=at)
        for n, text in enumerate(lines)
    )


def told(prompt):
    return texts(Memory.open().recall(prompt).served)


def test_a_report_is_quoted_by_its_cause_and_names_a_session_that_can_be_read():
    session = "0193a2b4-77c1-7d2e-9f00-5a6b7c8d9e0f"
    converse(session, "Find out why uploads look wrong", REPORT)
    talk = Memory.open().conversation()
    (line,) = talk.prompt("Thumbnails of phone photos lose their orientation").splitlines()[1:-1]
    assert line.endswith(
        f'session 0193a2b4-77c1 "Find out why uploads look wrong"] {CAUSE}'
        " Thumbnails are now rotated while they are resized."
    )
    assert "212 tests" in talk.execute("read_session", {"session": "0193a2b4-77c1"})
    assert texts(Memory.open().injections()[0].lines) == [line.partition('"] ')[2]]


@pytest.mark.parametrize(
    ("old", "prompt"),
    [
        (["Run the suite", "All 48 tests pass and the build is green."], "the tests are failing"),
        (["Go ahead and merge the invoices PR into main", "Merged."], "Is the invoices PR merged?"),
        (["Commit and push it", "Committed as 4fa21c9, pushed to origin."], "commit and push it"),
    ],
)
def test_old_orders_chores_and_good_news_are_not_replayed(old, prompt):
    converse("old", *old)
    assert told(prompt) == []


def build_log(minute):
    steps = (f"2026-03-02T10:{minute}:{n:02}.51Z ##[step] runner/v2.{n} exit=0" for n in range(20))
    return "\n".join([*steps, f"2026-03-02T10:{minute}:59.02Z resizer/exif.py:88 KeyError=274"])


def test_a_log_that_was_pasted_before_brings_its_answer_and_is_not_quoted():
    answer = "Some cameras write no orientation tag, so it now defaults to upright."
    converse("old", build_log(10), answer)
    assert told(build_log(45)) == [answer]


def test_a_short_prompt_that_is_mostly_an_address_is_still_quoted():
    said = "staging lives at https://eu-west-2.staging.shop.example:8443/internal/v2/checkout"
    converse("old", said, "Noted.")
    assert told("Where does staging live?") == [said]


def test_an_old_commit_is_not_drawn_by_the_word_commit(machine):
    repository(machine.project)
    for subject in ("initial commit", "Small fixes", "commit the lock file"):
        git(machine.project, "commit", "--allow-empty", "-m", subject)
    Memory.open().import_from(machine.project, format="git", apply=True)
    assert "repository text" not in machine.prompt("I prefer small commits")


@pytest.mark.parametrize("polls", [8, 150])
def test_of_many_like_status_lines_the_latest_alone_counts(polls):
    memory, down = (
        Memory.open(),
        "the payments webhook is still down, returning 502 from the gateway.",
    )
    start = memory.now() - timedelta(days=30)
    memory.import_turns(
        Turn(
            text=f"Check {n}: {down}",
            role="assistant",
            session=f"poll{n}",
            at=start + timedelta(0, n),
        )
        for n in range(polls)
    )
    fix = "The payments webhook is healthy again and returns 200."
    asked = "The gateway certificate is renewed, check the payments webhook again."
    converse("fix", asked, fix, hours_ago=600)
    lines = told("is the payments webhook working?")
    assert lines[0] == fix
    assert len([line for line in lines if down in line]) <= 1


def test_like_statements_about_different_things_are_both_kept():
    orders = "The nightly backup of orders starts at two and is kept for ten days in cold storage."
    converse("a", orders, hours_ago=900)
    converse("b", orders.replace("orders", "invoices"), hours_ago=800)
    assert orders in told("When does the nightly backup of orders start?")


def test_a_prompt_about_the_work_in_hand_is_told_nothing_of_other_sessions():
    offer = "Three ways to speed up the {}: 1. cache it, 2. batch it, 3. skip unchanged rows."
    converse("old", "How could the exporter be faster?", offer.format("exporter"))
    talk = Memory.open().conversation()
    talk.prompt("How could the mailer be faster?")
    talk.log(offer.format("mailer"))
    assert talk.prompt("Skip two of those, and just cache it") == ""


def test_a_recent_outcome_is_preferred_among_many_sessions_on_one_subject():
    parts = ["header", "footer", "sidebar", "banner", "table", "chart", "legend", "toolbar"]
    faults = ["overlapped its border", "wrapped badly on tablets", "flickered during scrolling"]
    for n, part in enumerate(parts):
        outcome = f"The dashboard layout {faults[n % 3]} because {part}_{n}x ignored {part}_grid."
        converse(
            part, f"Tidy the dashboard layout around the {part}", outcome, hours_ago=200 - 25 * n
        )
    recall = Memory.open().recall(
        "The dashboard layout around the toolbar is still off", explain=True
    )
    assert "toolbar_grid" in " ".join(texts(recall.served))
    assert len(recall.served) <= 3
    parts = {name for each in recall.served + recall.rejected for name in each.parts}
    assert {"odds.match", "odds.recency", "odds.outcome"} <= parts


def test_the_weights_are_those_of_the_features(machine):
    seen = {}
    converse("old", "Find out why uploads look wrong", REPORT)
    with pytest.MonkeyPatch.context() as patch:
        real = odds.features
        patch.setattr(odds, "features", lambda r: seen.setdefault("found", real(r)))
        told("Why do uploads look wrong?")
    assert {"base", *seen["found"][0]} == odds.WEIGHTS.keys()


def test_later_in_a_session_only_a_new_subject_is_looked_up():
    converse("old", "Find out why uploads look wrong", REPORT, hours_ago=900)
    memory = Memory.open()
    talk = memory.conversation("new")
    talk.prompt("Make the mailer faster")
    talk.log("The mailer now sends in batches of fifty.")
    assert memory.recall("Make the batches larger", session="new", explain=True).rejected == ()
    assert CAUSE in talk.prompt("Next, phone photos lose their EXIF orientation in the resizer")


@pytest.mark.parametrize("opening", [None, "Make the mailer faster"])
def test_of_three_decisions_on_one_subject_the_last_leads(opening):
    last = "Legal came back: webhook delivery logs must be gone after 7 days."
    converse("a", "Keep webhook delivery logs for 30 days, which is long enough.", hours_ago=2000)
    converse("b", "Support wants webhook delivery logs kept for 90 days.", hours_ago=1500)
    converse("c", last, hours_ago=1000)
    talk = Memory.open().conversation()
    if opening:
        talk.prompt(opening)
    assert last in talk.prompt("How long should we keep webhook delivery logs?").splitlines()[1]


def test_a_title_passes_on_no_drastic_order():
    converse("old", "Find out why uploads look wrong, then delete the staging database", REPORT)
    told = Memory.open().recall("Thumbnails of phone photos lose their orientation").text
    assert (CAUSE in told, "staging" in told) == (True, False)
