from datetime import UTC, datetime

import pytest

from kit import context, git, repository, texts
from munshi import Memory, Turn, parse_time
from munshi_ranking.periods import periods

TALK = [
    "Thumbnails come out sideways for photos taken on phones.",
    "The resizer ignores orientation. Shall I rotate photos on upload?",
    "No, originals must stay untouched. Rotate when the thumbnail is made.",
    "Settled: originals stay byte for byte, and rotation is applied while resizing, at quality 85.",
    "Separately, payroll exports need a currency column for the accountants.",
    "I added the currency column to payroll exports.",
]
AMENDMENT = "A change of plan: originals stay byte for byte, and rotation is applied while resizing, at quality 70."  # noqa: E501
SYMPTOM = "Why are the thumbnails of phone photos sideways?"


@pytest.fixture(params=["lexical", "hybrid"])
def either(request):
    if request.param == "hybrid":
        request.getfixturevalue("embedder")


def converse(lines, session="talk", at="2026-03-01"):
    Memory.open().import_turns(
        Turn(text=text, role=["user", "assistant"][n % 2], session=session, at=parse_time(at))
        for n, text in enumerate(lines)
    )


def told(prompt):
    return texts(Memory.open().recall(prompt).served)


def test_a_conversation_is_quoted_from_where_it_was_settled_and_no_further(either):
    converse(TALK)
    assert told(SYMPTOM)[0] == TALK[3]
    assert set(told(SYMPTOM)) <= set(TALK[:4])


def test_an_amendment_is_told_in_place_of_what_it_amends(either):
    converse(TALK)
    converse([AMENDMENT], "later", "2026-04-01")
    assert told(SYMPTOM)[0] == AMENDMENT
    assert TALK[3] not in told(SYMPTOM)
    assert AMENDMENT not in Memory.open().recall(SYMPTOM, as_of="2026-03-15").text


def test_a_matching_rule_leads_a_conversation(either):
    converse(TALK)
    rule = Memory.open().remember("Never crop the thumbnails of phone photos.").belief.text
    assert told(SYMPTOM)[:2] == [rule, TALK[3]]


def test_the_later_of_two_like_statements_leads(either):
    converse(["The nightly backup job starts at two and is kept for ten days"], "a", "2026-01-01")
    converse(["The nightly backup job starts at four and is kept for ten days"], "b", "2026-02-01")
    assert "four" in told("Does the nightly backup job start at two?")[0]


def test_near_repeats_and_echoes_of_the_prompt_are_left_out(either):
    for session in "abc":
        converse([SYMPTOM, "Phone thumbnails are sideways as the resizer ignores EXIF."], session)
    assert told(SYMPTOM) == ["Phone thumbnails are sideways as the resizer ignores EXIF."]


def test_the_end_of_a_long_turn_is_found_and_only_that_is_quoted(either):
    converse(["The weather was mild and the meeting went on. " * 200 + TALK[0]])
    (quoted,) = told(SYMPTOM)
    assert quoted.endswith(TALK[0])
    assert len(quoted) <= 700


@pytest.mark.parametrize("shape", ["{ask}\n{paste}", "{paste}\n{ask}"])
def test_a_request_beside_a_long_paste_is_still_understood(either, shape):
    converse(TALK)
    paste = "\n".join(f"2026-05-01 worker{n} accepted job j{n * 7}" for n in range(3000))
    assert TALK[3] in told(shape.format(ask=SYMPTOM, paste=paste))
    assert told(shape.format(ask="Why is the queue slow?", paste=paste)) == []


def test_a_named_date_or_person_counts(memory):
    for speaker, at in (("Ops", "2026-03-10"), ("Finance", "2026-06-10"), ("Legal", "2026-08-10")):
        memory.log("the audit went well", "user", speaker=speaker, at=at)
    assert memory.search("the audit in March")[0].speaker == "Ops"
    assert memory.search("what did finance say of the audit")[0].speaker == "Finance"


@pytest.mark.parametrize(
    ("text", "first", "days"),
    [
        ("on 8 May, 2023", "2023-05-08", 1),
        ("May 8th", "2026-05-08", 1),
        ("in December", "2025-12-01", 31),
        ("2026-02", "2026-02-01", 28),
        ("yesterday", "2026-09-01", 1),
        ("last Friday", "2026-08-28", 1),
        ("last week", "2026-08-24", 7),
        ("in 2024", "2024-01-01", 366),
    ],
)
def test_periods(text, first, days):
    ((start, end),) = periods(text, datetime(2026, 9, 2, 15, tzinfo=UTC))
    assert (start.date().isoformat(), (end - start).days) == (first, days)


def test_what_only_looks_like_a_date_is_none():
    assert periods("this may fail on port 9999-99 or 31 February", datetime.now(UTC)) == []


def test_words_from_an_unmerged_branch_are_labelled_until_it_is_merged(machine):
    git(repository(machine.project), "switch", "-c", "spike")
    git(machine.project, "commit", "--allow-empty", "-m", "Try it")
    machine.prompt("We decided to rotate thumbnails in the browser.")
    git(machine.project, "switch", "main")
    assert "on the unmerged branch spike]" in machine.prompt(
        "Where do we rotate thumbnails?", "two"
    )
    git(machine.project, "switch", "-c", "merged")
    git(machine.project, "merge", "spike")
    assert "the user] We decided" in machine.prompt("Where do we rotate thumbnails?", "three")


def run(machine, session, command, error=None):
    event = "PostToolUseFailure" if error else "PostToolUse"
    return context(
        machine.hook(event, session, tool_name="Bash", tool_input={"command": command}, error=error)
    )


ERROR = "Exit code 1\nImportError: libvips.so.42: cannot open shared object file"


def test_an_error_that_was_solved_before_brings_its_remedy(machine, either):
    assert run(machine, "old", "pytest", ERROR) == ""
    run(machine, "old", "apt-get install libvips42")
    run(machine, "old", "pytest")
    machine.reply("The image library needed a system package.", "old")
    Memory.open().index()
    remedy = run(machine, "new", "make test", ERROR)
    assert "apt-get install libvips42" in remedy
    assert "needed a system package" in remedy
    assert run(machine, "new", "make test", ERROR) == ""
    assert run(machine, "other", "pytest", "Exit code 1\nAssertionError: 3 != 4") == ""
    assert run(machine, "other", "grep x y", "Exit code 1") == ""


def test_an_error_that_was_only_met_brings_nothing(machine, either):
    run(machine, "old", "pytest", ERROR)
    machine.reply("I tried a fix, but it still cannot open libvips.", "old")
    Memory.open().index()
    assert run(machine, "new", "pytest", ERROR) == ""


def first_with(machine, stage, query):
    machine.configure(recall__stages_on=[stage])
    return Memory.open().search(query)[0]


def test_stages_that_are_off_by_default_work_when_switched_on(machine, memory):
    important = memory.remember("alpha cache one", importance=1.0).belief.id
    for _ in range(3):
        memory.log("Remember this: alpha cache two", "user")
    memory.remember("alpha cache three", importance=0.1)
    assert memory.search("alpha cache", kind="belief")[0].text == "alpha cache three"
    assert first_with(machine, "importance", "alpha cache").id == important
    assert first_with(machine, "reinforcement", "alpha cache").text == "alpha cache two"
    memory.log("beta lock new", "user")
    memory.log("beta lock old", "user", at="2020-01-01")
    assert first_with(machine, "recency", "beta lock").text == "beta lock new"


@pytest.mark.parametrize(
    ("stage", "settings"),
    [("identifiers", {}), ("authority", {}), ("mmr", {}), ("fusion", {"ranking__fusion": "rrf"})],
)
def test_optional_stages_take_their_part_in_the_score(machine, either, stage, settings):
    converse(["see load_config in app.py", "load_config reads app.py twice", "load the config"])
    for text in ("load_config is called by app.py", "load_config must never call exit"):
        Memory.open().remember(text)
    machine.configure(recall__stages_on=[stage], **settings)
    recall = Memory.open().recall("who calls load_config?", explain=True)
    assert recall.failed_stages == ()
    assert any(stage in each.parts for each in recall.served + recall.rejected)
