"""A purge takes what was asked and no more, here and wherever its tombstones go."""

from datetime import timedelta
from pathlib import Path

import pytest

from kit import Clock, everything_at, finding, git, repository, texts
from munshi import Memory, Turn

RULES = ["Always use tabs.", "Never deploy on Fridays."]
PROMPT = f"{RULES[0]} The vault code is quince-4471. {RULES[1]}"


def holds(memory, word):
    files = (path for path in memory.home.rglob("*") if path.is_file())
    return any(word.encode() in path.read_bytes().lower() for path in files)


def is_sound(memory):
    return memory.verify().ok and all(x.ok for x in memory.check() if x.name == "evidence")


def backup_bytes(machine):
    return {path.name: path.read_bytes() for path in (machine.home / "backups").iterdir()}


def damaged_log_set_aside(machine, memory, *, spoiling):
    (data,) = machine.home.glob("generations/*/log/data.mdb")
    content = data.read_bytes()
    with data.open("r+b") as file:
        file.write(content.replace(spoiling, spoiling.upper()))
    replaced = Path(memory.restore().replaced)
    assert replaced.suffix == ".damaged"
    return replaced


def test_a_purge_that_matches_nothing_touches_no_backup(machine, memory):
    machine.configure(backups__keep=1)
    memory.log("Tea is at four.", "user")
    machine.cli("backup")
    memory.log("Only the log that is set aside has this.", "user")
    memory.restore()
    (machine.home / "backups/notes.txt").write_text("mine")
    before = backup_bytes(machine)
    done = machine.json("purge", "--text", "quince", "--yes")
    assert backup_bytes(machine) == before
    assert [each["action"] for each in done["backups"]] == ["kept"] * 3


@pytest.mark.parametrize("named", [("--text", "quince"), ("--all",), ("--session", "doomed")])
def test_words_that_only_a_set_aside_log_holds_are_cleaned_out_of_it(machine, memory, named):
    memory.log("Hello.", "user", session="doomed")
    memory.backup()
    memory.log("From now on, always sign with quince.", "user", session="doomed")
    blog = Memory.open(project=machine.folder("blog"))
    blog.log("Posts go out on Monday.", "user")
    replaced = memory.restore().replaced
    preview = machine.cli("purge", *named, "--dry-run").stdout
    assert f"{Path(replaced).name} would be rewritten" in preview
    assert holds(memory, "quince")
    machine.cli("purge", *named, "--yes")
    assert not holds(memory, "quince")
    memory.restore(replaced)
    assert texts(blog.session("")) == ["Posts go out on Monday."]
    assert is_sound(memory)


@pytest.mark.parametrize("spoiling", [b"The vault", b"Lunch is"])
def test_a_damaged_log_keeps_what_can_be_read_and_loses_the_words(machine, memory, spoiling):
    memory.log("Hello.", "user")
    memory.backup()
    for text in ("The vault code is quince.", "Lunch is at noon.", "Tea is at four."):
        memory.log(text, "user")
    damaged = damaged_log_set_aside(machine, memory, spoiling=spoiling)
    before = damaged.read_bytes()
    memory.purge(text="medlar", apply=True)
    assert damaged.read_bytes() == before
    assert "unreadable parts" in memory.purge(text="quince", apply=True).backups[-1].why
    assert not holds(memory, "quince")
    memory.restore(damaged, salvage=True)
    assert "Tea is at four." in texts(memory.session(""))


def test_a_repeat_that_a_purge_kept_stays_in_the_backups(memory):
    for session in ("doomed", "kept"):
        memory.log("Please run the tests again, and mend them.", "user", session=session)
    made = memory.backup()
    memory.purge(session="doomed", apply=True)
    memory.restore(made.path)
    assert [each.id for each in memory.sessions()] == ["kept"]


def test_a_branch_is_scrubbed_and_its_turns_and_rules_stay(machine):
    git(repository(machine.project), "checkout", "-b", "acme-export")
    machine.prompt(RULES[0])
    machine.prompt("Acme pays late.")
    preview = machine.json("purge", "--text", "Acme", "--dry-run")
    assert [(x["text"], x["why"]) for x in preview["taken"]] == [
        ("Acme pays late.", "it holds the text")
    ]
    assert [x["why"] for x in preview["scrubbed"]] == ["the text is in its branch"]
    assert "(the text is in its branch)" in machine.cli("purge", "--text", "Acme", "--yes").stdout
    memory = Memory.open()
    assert texts(memory.beliefs()) == ["Always use tabs."]
    assert [(x.text, x.branch) for x in memory.session("one")] == [(RULES[0], None)]
    assert not holds(memory, "acme")


@pytest.mark.parametrize(
    "label",
    [
        {"speaker": "Ann of ACME"},
        {"folder": "src/acme"},
        {"files": ("acme.py", "shop.py")},
        {"session": "acme-call"},
        {"id": "acme-1"},
        {"agent": "acme-bot"},
    ],
    ids=lambda each: next(iter(each)),
)
def test_a_label_is_scrubbed_in_the_log_and_in_later_imports(memory, clock, label):
    held = Turn(text="Tea is at four.", role="user", at=clock.now - timedelta(days=1), **label)
    new = Turn(text="Lunch is at noon.", role="user", **label | {"id": "acme-2"})
    memory.import_turns([held])
    assert memory.purge(text="acme", apply=True).taken == []
    assert memory.import_turns([held, new]).added == 1
    (session,) = memory.sessions()
    assert texts(memory.session(session.id)) == [held.text, new.text]
    assert not holds(memory, "acme")
    assert is_sound(memory)


def test_a_belief_loses_only_the_details_that_match(machine, memory):
    memory.remember("Invoices are monthly.", tags=("acme", "money"), when=("acme",))
    memory.export("beliefs", exported := machine.root / "beliefs.jsonl")
    memory.purge(text="acme", apply=True)
    memory.import_from(exported, apply=True)
    Memory.open(project=machine.folder("blog")).import_from(exported, apply=True)
    (belief,) = memory.beliefs()
    assert (belief.tags, len(belief.when)) == (("money",), 1)
    assert not holds(memory, "acme")


@pytest.mark.parametrize("remote", [None, "https://example.invalid/acme/site.git"])
def test_a_project_keeps_its_memory_under_another_name(machine, remote):
    memory = Memory.open(project=repository(machine.folder("acme"), remote))
    turns = machine.write_turns({"text": "Tea is at four.", "role": "user", "at": "2020-01-01"})
    memory.remember("The pool size is 4.")
    memory.purge(text="acme", apply=True)
    assert memory.import_from(turns, apply=True).added == 1
    assert not holds(memory, "acme")
    (project,) = Memory.open().projects()
    assert texts(Memory.open().named(project.name).beliefs()) == ["The pool size is 4."]
    assert texts(memory.beliefs()) == ["The pool size is 4."]


def test_a_project_with_only_a_name_can_still_be_opened(memory):
    memory.named("acme", new=True).remember("The pool size is 4.")
    memory.purge(text="acme", apply=True)
    (project,) = memory.projects()
    assert texts(memory.named(project.name).beliefs()) == ["The pool size is 4."]
    assert not holds(memory, "acme")


def test_clean_beliefs_outlive_their_prompt_until_its_session_is_purged(machine, memory):
    machine.prompt(PROMPT)
    machine.prompt("Hello.")
    memory.purge(text="quince-4471", apply=True)
    assert sorted(texts(memory.beliefs())) == RULES
    assert memory.beliefs()[0].text in machine.cli("why", memory.beliefs()[0].id).stdout
    assert is_sound(memory)
    assert not holds(memory, "quince")
    memory.purge(session="one", apply=True)
    assert not holds(memory, "tabs")


def test_a_belief_that_quotes_part_of_the_text_goes(memory):
    memory.log(PROMPT, "user")
    done = memory.purge(text="quince-4471. Never deploy", apply=True)
    assert texts(memory.beliefs(all=True)) == RULES[:1]
    assert done.taken[-1].why.startswith("it quotes the purged part of")


def test_purging_one_belief_spares_the_others_of_its_prompt(memory):
    memory.log(PROMPT, "user")
    memory.purge(min(memory.beliefs(), key=lambda each: each.text).id, apply=True)
    assert texts(memory.beliefs(all=True)) == RULES[1:]
    assert not holds(memory, "tabs")


@pytest.mark.parametrize("way", ["restore", "import", "import there"])
def test_tombstones_take_no_more_from_a_copy(machine, memory, way):
    memory.log(PROMPT, "user", session="quince-call")
    memory.log("Tea is at four.", "user", session="quince-call")
    memory.backup(copy := machine.root / "copy")
    memory.export("events", export := machine.root / "events.jsonl")
    other = Memory.open(machine.root / "other")
    other.import_from(export, apply=True)
    other.backup()
    memory.purge(text="quince", apply=True)
    if way == "import there":
        memory.export("events", export)
        other.import_from(export, apply=True)
        memory = other
    else:
        memory.restore(copy)
        memory.import_from(export, apply=True)
    assert sorted(texts(memory.beliefs())) == RULES
    assert [each.episodes for each in memory.sessions()] == [1]
    assert not holds(memory, "quince")
    assert is_sound(memory)


def test_tombstones_take_no_more_by_sync(machine, remote):
    a = Memory.open(machine.root / "a")
    b = Memory.open(machine.root / "b")
    a.log(f"{PROMPT} Parcels leave at noon.", "user")
    a.sync(remote)
    b.sync(remote)
    b.import_turns([Turn(text="Tea is at four.", role="assistant", branch="quince-export")])
    b.backup()
    b.log("Only a log that is set aside has quince jam.", "assistant")
    b.restore()
    a.purge(text="quince", apply=True)
    for each in (a, b, a, b):
        each.sync(remote)
    for each in (a, b):
        assert sorted(texts(each.beliefs())) == RULES
        assert texts(each.session("")) == ["Tea is at four."]
        assert not holds(each, "quince")
        assert is_sound(each)
    assert len(list(b.home.glob("backups/replaced-*"))) == 1
    assert "quince" not in everything_at(remote)


def test_a_clean_proposal_can_be_accepted_after_its_turn_is_purged(machine, dreamer, model, bare):
    dreamer.log("The code is quince. Always skip the slow tests.", "assistant")
    model.finds(finding("Always skip the slow tests.", kind="rule"))
    dreamer.dream()
    dreamer.purge(text="quince", apply=True)
    dreamer.accept(dreamer.inbox()[0].id)
    other = Memory.open(machine.root / "other")
    for each in (dreamer, other, dreamer):
        each.sync(bare)
        assert texts(each.beliefs()) == ["Always skip the slow tests."]


@pytest.mark.parametrize("named", [{"whole_project": True}, {"text": "quince"}])
def test_a_purge_under_a_clock_that_was_ahead_bars_nothing_said_since(machine, bare, named):
    def said(text):
        return Turn(text=text, role="user", session="s", at=clock.now)

    memory = Memory.open(clock=(clock := Clock()))
    unseen, old = said("An older quince."), said("The old quince.")
    memory.import_turns([old])
    clock.advance(days=365)
    memory.log((ahead := said("The quince of the future.")).text, "user", session="s")
    clock.advance(days=3)
    memory.purge(**named, apply=True)
    clock.advance(days=-364)
    assert memory.import_turns([unseen, old, ahead, said("A new quince.")]).added == 1
    memory.sync(bare)
    clock.advance(days=362)
    memory.log("A quince, a year on.", "user", session="s")
    clock.advance(days=30)
    other = Memory.open(machine.root / "other", clock=clock)
    for each in (memory, other, memory):
        each.sync(bare)
        assert texts(each.session("s")) == ["A new quince.", "A quince, a year on."]
