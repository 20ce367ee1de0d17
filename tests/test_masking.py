"""`doctor` finds the secrets that an older release stored, and `--fix` masks them in place."""

import json
from contextlib import contextmanager

import pytest

from kit import everything_at, finding, texts
from munshi import Event, Memory, Turn, redact

TOKEN = "ghp_" + "a1B2" * 9
PASSWORD = "Xk7pQ2vL9zR4"
PROMPT = f"From now on, always deploy with password={PASSWORD} on Fridays. Never use tabs."


class Jotted(Event, frozen=True, kw_only=True, tag="test.jotted.v1"):
    lines: dict[str, list[bytes]]


@contextmanager
def older_release():
    """Store text as it comes, as a release did that knew none of these shapes."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(redact, "__code__", (lambda text, limit=None: text).__code__)
        yield


def holds(folder, *secrets):
    content = b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file()).lower()
    return [each for each in secrets if each.lower().encode() in content]


def secrets_check(machine, *options, code):
    checks = json.loads(machine.cli("doctor", "--json", *options, code=code).stdout)["checks"]
    return next(each for each in checks if each["name"] == "secrets")


def quotes_match(memory):
    said = {each.id: each.text for s in memory.sessions() for each in memory.session(s.id)}
    evidence = [each for belief in memory.beliefs() for each in belief.evidence]
    return evidence and all(each.quote in said[each.episode] for each in evidence)


PLACES = {
    "detail": lambda m: m.remember("Deploys are weekly.", rationale=f"see {TOKEN}"),
    "proposal": lambda m: m.as_agent().remember(f"Always push with {TOKEN} first."),
    "task": lambda m: m.add_task(f"rotate {TOKEN}"),
    "label": lambda m: m.import_turns([Turn(text="Hello.", role="user", session=TOKEN)]),
    "plugin": lambda m: m.append(Jotted(lines={TOKEN: [TOKEN.encode()]})),
    "set aside": lambda m: (m.backup(), m.log(f"Use {TOKEN}", "user"), m.restore()),
}


@pytest.mark.parametrize("place", PLACES)
def test_a_secret_is_found_and_masked_wherever_it_is_kept(machine, memory, place):
    memory.log("Tea is at four.", "user")
    with older_release():
        PLACES[place](memory)
    events = len(list(memory.replay()))
    assert holds(machine.home, TOKEN)
    found = secrets_check(machine, code=1)
    assert (found["fixable"], TOKEN in str(found)) == (True, False)
    assert secrets_check(machine, "--fix", code=0)["fixed"]
    assert not holds(machine.home, TOKEN)
    assert all(each.body is not None for each in [*memory.replay()][:events])
    assert memory.verify().ok


def test_the_turn_and_its_beliefs_stay_and_the_secret_does_not_return(
    machine, embedder, dreamer, model
):
    machine.configure(mirror__folder=str(vault := machine.root / "vault"))
    transcript = machine.write_turns(
        {"text": PROMPT, "role": "user", "session": "a", "at": "2026-01-05"},
        {"text": f"I will type {PASSWORD} then.", "role": "assistant", "session": "a"},
    )
    with older_release():
        dreamer.import_from(transcript, apply=True)
        model.finds(
            finding(f"Deploys use {PASSWORD}", f"{PASSWORD} on Fridays", value=PASSWORD),
            finding("Never use tabs.", kind="rule"),
            reasoning=f"The user gave {PASSWORD}.",
        )
        dreamer.dream()
        machine.cli("backup", copy := machine.root / "copy")
        machine.cli("export", "--format", "events", "--output", export := machine.root / "out")
        machine.cli("backup")
        machine.cli("remember", "Tea is at four.")
    before = [each.id for each in dreamer.beliefs(all=True)]
    assert holds(vault, PASSWORD)
    assert secrets_check(machine, "--fix", code=1)["fixed"]  # It lacks the scripted provider.
    assert [each.id for each in dreamer.beliefs(all=True)] == before
    returns = [
        ("verify",),
        ("import", transcript, "--apply"),
        ("restore", copy, "--yes"),
        ("import", export, "--apply"),
        ("import", transcript, "--apply"),
    ]
    for command in returns:
        machine.cli(*command)
        assert holds(machine.home, PASSWORD) + holds(vault, PASSWORD) == []
        assert texts(dreamer.session("a")) == [redact(PROMPT), "I will type [redacted] then."]
        assert "Deploys use [redacted]" in texts(dreamer.beliefs())
        assert quotes_match(dreamer)


def test_a_password_that_is_a_plain_word_is_masked_only_where_it_is_one(memory):
    with older_release():
        memory.log("Always connect with password=postgres here.", "user")
    memory.log("We moved to postgres.", "assistant")
    memory.mask_secrets(apply=True)
    assert texts(memory.beliefs()) == ["Always connect with password=[redacted] here."]
    assert texts(memory.session(""))[1] == "We moved to postgres."
    assert quotes_match(memory)


def test_a_private_span_goes_from_the_turn_and_from_what_quotes_it(machine, dreamer, model):
    with older_release():
        dreamer.log(f"Tea is at 4. <private>Ann has a quince farm.</private> Use {TOKEN}.", "user")
        dreamer.log("<private>The medlar is ripe.</private>", "user")
        model.finds(finding("Ann has a quince farm."), finding("Use a token", f"Use {TOKEN}."))
        dreamer.dream()
    dreamer.mask_secrets(apply=True)
    assert texts(dreamer.session("")) == ["Tea is at 4.  Use [redacted].", "[redacted]"]
    assert not holds(machine.home, "quince", "medlar", TOKEN)
    assert "Use [redacted]." in [each.quote for b in dreamer.beliefs() for each in b.evidence]
    assert quotes_match(dreamer)
    assert not dreamer.mask_secrets().scrubbed


def test_the_remote_and_the_other_store_are_masked_too(machine, remote):
    a, b = Memory.open(machine.root / "a"), Memory.open(machine.root / "b")
    with older_release():
        a.log(PROMPT, "user")
        a.sync(remote)
        b.sync(remote)
        b.add_task(f"change {PASSWORD}")
        b.backup()
    a.mask_secrets(apply=True)
    for each in (a, b, a, b):
        each.sync(remote)
    assert PASSWORD not in everything_at(remote)
    for each in (a, b):
        assert not holds(each.home, PASSWORD)
        assert (texts(each.session("")), len(each.beliefs())) == ([redact(PROMPT)], 2)
        assert texts(each.tasks()) == ["change [redacted]"]
        assert quotes_match(each)


def test_an_agent_can_find_a_secret_but_not_mask_it(machine, memory):
    with older_release():
        memory.log(PROMPT, "user")
    (check,) = (each for each in memory.as_agent().check(fix=True) if each.name == "secrets")
    assert (check.ok, "only a person" in check.detail) == (False, True)
    assert holds(machine.home, PASSWORD)
