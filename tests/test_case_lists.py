"""The two model-written lists in `cases`: statements that may last, and texts with secrets."""

import json

from kit import ROOT
from munshi import Memory, Toolbox, redact

SHELL = Toolbox(shells=("sh",), writers=())
# With no chat model, the built-in rules get these wrong. Take one out when they no longer do.
MISSED = {
    "we suport 3.7 so no walrus pls",
    "alwasy run ruff before comitting",
    "From now on, rebase when merging pull requests.",
    "From now on, raise exceptions for errors.",
}


def rows(name):
    return map(json.loads, (ROOT / "tests/cases" / name).read_text("utf-8").splitlines())


def outcome(said, beliefs):
    active = [each for each in beliefs if each.status == "active"]
    if len(said) == 1:
        return "kept" if active else "contested" if beliefs else "nothing"
    if len(active) == 2:
        return "both"
    first_holds = any(each.text in said[0] for each in active)
    return "replaced" if beliefs and not first_holds else "the second is lost"


def test_statements_are_kept_dropped_or_replaced(machine):
    missed = []
    for number, row in enumerate(rows("statements.jsonl")):
        folder = machine.folder(f"project{number}")
        for n, text in enumerate(row["said"]):
            machine.prompt(text, f"{number}-{n}", folder)
        memory = Memory.open(project=folder)
        memory.dream()
        if outcome(row["said"], memory.beliefs()) != row["expect"]:
            missed.append(row["said"][-1])
    assert set(missed) <= MISSED


def test_secrets_are_masked_and_harmless_texts_are_left_whole():
    def is_wrong(row):
        secret = "".join(row["secret"] or ())
        text = row["text"].replace("@SECRET@", secret)
        if row["via"] == "command":
            text = SHELL.turn("sh", {"command": text}).text
        elif row["via"] == "error":
            text = SHELL.turn("sh", {"command": "make"}, error=text).text
        return secret in redact(text) if secret else row["text"].strip() not in redact(text)

    assert list(filter(is_wrong, rows("secrets.jsonl"))) == []
