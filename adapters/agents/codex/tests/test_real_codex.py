import itertools

from hosts import Codex
from kit import texts
from munshi_codex.transcripts import Rollouts


def test_approval_is_left_to_the_user_and_outlasts_another_install(machine, daemon):
    codex = Codex(machine)
    assert "approve Munshi's hooks" in codex.install()
    assert {each["trustStatus"] for each in codex.hooks()} == {"untrusted"}
    codex.ask("Before the approval")
    assert codex.said() == []

    assert "not approved" in machine.cli("doctor", code=1).stdout

    codex.approve()
    machine.cli("doctor")
    assert machine.json("install", "codex")["files"] == []
    assert {each["trustStatus"] for each in codex.hooks()} == {"trusted"}
    machine.cli("daemon", "start")
    codex.ask("After the approval")
    assert [each["text"] for each in codex.said()] == ["After the approval", "Noted."]

    hooks = machine.user / ".codex/hooks.json"
    hooks.write_text(hooks.read_text().replace('"timeout": 3', '"timeout": 2', 1))
    assert [each["trustStatus"] for each in codex.hooks()].count("modified") == 1
    assert "not approved: SessionStart\n" in machine.cli("doctor", code=1).stdout

    machine.cli("uninstall", "codex")
    assert codex.hooks() == []


def test_a_thread_that_was_reverted_forked_and_archived_is_imported_as_it_stands(machine):
    numbers = itertools.count()
    with Codex(machine).serving("app-server") as (send, answers):

        def call(method, **params):
            send(id=(number := next(numbers)), method=method, params=params)
            return next(each for each in answers if each.get("id") == number)["result"]

        def say(thread, text):
            turn = call("turn/start", threadId=thread, input=[{"type": "text", "text": text}])
            next(each for each in answers if each.get("method") == "turn/completed")
            return turn["turn"]["id"]

        client = {"name": "t", "version": "0"}
        call("initialize", clientInfo=client, capabilities={"experimentalApi": True})
        send(method="initialized")
        for mode in ("paginated", "legacy"):
            thread = call("thread/start", cwd=str(machine.project), historyMode=mode)["thread"][
                "id"
            ]
            say(thread, f"First, {mode}")
            if mode == "paginated":
                call("thread/revert", threadId=thread, beforeTurnId=say(thread, "Reverted"))
                (latest,) = (machine.user / Codex.transcripts).glob("*/*/*/*_*.jsonl")
                assert texts(Rollouts().rewound(latest)) == ["Reverted"]
            say(call("thread/fork", threadId=thread)["thread"]["id"], f"Forked, {mode}")
            call("thread/archive", threadId=thread)
    result = machine.json("import", machine.user / Codex.transcripts, "--apply")
    assert (result["added"], result["rewound"], result["unread"]) == (8, 2, [])
    assert sorted(each["text"] for each in machine.episodes() if each["role"] == "user") == [
        "First, legacy",
        "First, paginated",
        "Forked, legacy",
        "Forked, paginated",
    ]
