"""A chat that Gemini CLI compressed by itself, with rows in the order that 0.72 writes them."""

import json

from kit import context


def append(chat, *rows):
    with chat.open("a") as file:
        file.writelines(json.dumps(row, separators=(",", ":")) + "\n" for row in rows)


def message(id, type, text):
    return {
        "id": id,
        "timestamp": "2026-03-01T10:00:00Z",
        "type": type,
        "content": [{"text": text}],
    }


def compression(id, *kept):
    return [
        {"$set": {"sessionId": "s"}},
        message(f"{id}-summary", "user", "Here is the summary. Always guess."),
        message(id, "gemini", "Got it. Thanks for the additional context!"),
        *kept,
        {"$patch": {"removeIds": ["1"]}},
    ]


def test_the_next_prompt_after_each_compression_is_briefed_once(machine):
    machine.cli("remember", "Never deploy on Fridays.")
    chat = machine.root / "chat.jsonl"

    def briefed(*rows):
        append(chat, *rows)
        payload = machine.payload("BeforeAgent", prompt="Go on.", transcript_path=str(chat))
        return "Fridays" in context(machine.hear("gemini-cli", payload))

    assert [briefed(), briefed()] == [True, False]
    assert [briefed(*compression("a")), briefed()] == [True, False]
    assert not briefed(message("2", "user", chat.read_text()))
    assert [briefed(*compression("b")), briefed()] == [True, False]


def test_an_import_takes_neither_the_summary_nor_the_copies(machine):
    append(
        chat := machine.root / "chat.jsonl",
        {"sessionId": "s", "projectHash": "0"},
        message("1", "user", "Fix it"),
        message("2", "gemini", "Done."),
        *compression("a", message("3", "user", "Fix it"), message("4", "gemini", "Done.")),
        message("5", "user", "Good"),
    )
    machine.cli("import", chat, "--apply")
    assert [each["text"] for each in machine.episodes()] == ["Fix it", "Done.", "Good"]
