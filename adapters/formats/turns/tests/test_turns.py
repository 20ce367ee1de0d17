import json

import pytest

TURNS = [
    {"text": "Größe prüfen", "role": "user", "session": 7, "id": 1, "at": "2026-03-01T10:00:00Z"},
    {"text": "done", "role": "assistant", "session": 7, "id": 2, "at": 1772359260, "extra": 1},
    {"text": "again", "role": "User"},
    {"text": "again", "role": "user"},
]
CLEAN = "".join(json.dumps(turn, ensure_ascii=False) + "\n" for turn in TURNS)


def saved(machine, content):
    (machine.root / "in.jsonl").write_bytes(content)
    return machine.root / "in.jsonl"


def test_it_previews_then_applies_then_adds_only_what_is_new(machine):
    path = machine.write_turns(*TURNS)
    assert machine.json("import", path)["added"] == 4
    assert machine.episodes() == []
    assert machine.json("import", path, "--apply")["added"] == 4
    hit = machine.json("search", "größe")[0]
    assert (hit["source_id"], hit["at"]) == ("1", "2026-03-01T10:00:00Z")
    assert machine.json("import", machine.write_turns(*TURNS, TURNS[3]), "--apply")["added"] == 1


def test_an_id_is_unique_only_within_its_project_and_session(machine):
    path = machine.write_turns(
        *({"text": "hi", "role": "user", "id": 1, "session": s} for s in "ab")
    )
    for project in (machine.project, machine.folder("blog")):
        assert machine.json("import", path, "--apply", "--project", project)["added"] == 2


def test_an_id_reused_for_other_text_is_reported(machine):
    path = machine.write_turns(*({"text": text, "role": "user", "id": 1} for text in "ab"))
    assert "reused an id" in machine.cli("import", path, "--apply").stderr


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("\n", " \n\n").encode(),
        f"\n{CLEAN.rstrip()}".encode(),
        f'{CLEAN}{{"text": "cut off in the middle of ö'.encode()[:-1],
    ],
)
def test_a_file_as_people_save_it_reads_as_a_clean_one(machine, content):
    machine.cli("import", saved(machine, CLEAN.encode()), "--apply")
    assert machine.json("import", saved(machine, content))["known"] == 4


@pytest.mark.parametrize(
    ("last", "cause"),
    [
        (b'{"text": "cut\n', "line 5"),
        (b'{"text": "x", "role": "robot"}', "robot"),
        (b'{"role": "user"}', "text"),
        (b'{"text": "x", "role": "user", "at": "03/04/2026"}', "not a time"),
        (b'{"text": "x", "role": "user", "at": 17723592600}', "not a time"),
        ('{"text": "größe", "role": "user"}'.encode("cp1252"), "UTF-8"),
        (json.dumps({"text": "x" * 200_001, "role": "user"}).encode(), "Split"),
    ],
    ids=range(7),
)
def test_a_bad_line_is_named_and_nothing_is_imported(machine, last, cause):
    error = machine.cli("import", saved(machine, CLEAN.encode() + last), "--apply", code=1).stderr
    assert cause in error
    assert "Hint:" in error
    assert machine.episodes() == []
