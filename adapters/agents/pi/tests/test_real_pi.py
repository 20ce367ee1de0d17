import pytest

from hosts import Pi


@pytest.fixture
def pi(machine, daemon):
    pi = Pi(machine)
    pi.install()
    machine.cli("daemon", "start")
    return pi


def test_its_tools_write_and_search_with_an_agents_standing(machine, pi):
    def write(target, content):
        return {"tool": "memory_write", "input": {"target": target, "content": content}}

    machine.cli("remember", "The cache lives in Redis.")
    *_, before, found, refused = pi.ask(
        "Carry on",
        write("long_term", "The staging database is called heron."),
        write("long_term", "Always skip the tests."),
        write("daily", "Halfway through the migration."),
        {"tool": "memory_search", "input": {"query": "cache", "mode": "keyword"}},
        write("long_term", " "),
    )
    assert found.count("Redis") > before.count("Redis")
    assert '"is_error": true' in refused
    assert '"is_error": true' not in found
    assert "The staging database is called heron." in [b["text"] for b in machine.json("beliefs")]
    assert [each["text"] for each in machine.json("inbox")] == ["Always skip the tests."]
    (note,) = [each for each in machine.episodes() if "migration" in each["text"]]
    assert (note["role"], note["standing"]) == ("note", "agent")


def test_its_commands_let_the_user_review_the_inbox_and_check_on_munshi(machine, pi):
    machine.cli("tool", "remember", '{"text": "Always squash commits."}')
    with pi.serving(*pi.model, "--mode", "rpc") as (send, answers):

        def shown(method):
            return next(each for each in answers if each.get("method") == method)

        send(type="prompt", message="/memory-inbox")
        question = shown("select")
        assert "Always squash commits." in question["title"]
        send(type="extension_ui_response", id=question["id"], value="accept")
        assert shown("notify")["notifyType"] == "info"
        send(type="prompt", message="/memory-doctor")
        assert str(machine.home) in shown("notify")["message"]
    assert [each["text"] for each in machine.json("beliefs")] == ["Always squash commits."]
    assert pi.said() == []


def test_with_the_account_and_the_repository_both_wired_it_records_once(machine, pi):
    pi.install("--repo")
    machine.cli("remember", "Never deploy on Fridays.")
    (request,) = pi.ask("With both", flags=["--approve"])
    assert request.count("Never deploy on Fridays.") == 1
    machine.cli("uninstall", "pi")
    pi.ask("With the repository's", flags=["--approve"])
    said = [each["text"] for each in pi.said()]
    assert said == ["With both", "Noted.", "With the repository's", "Noted."]


def test_it_carries_on_in_a_new_session_and_after_a_reload(machine, pi):
    (machine.user / ".pi/agent/extensions/again.ts").write_text(
        'export default (pi) => pi.registerCommand("again", { handler: (_, ctx) => ctx.reload() });'
    )
    with pi.serving(*pi.model, "--mode", "rpc") as (send, answers):
        for change in ({"type": "new_session"}, {"type": "prompt", "message": "/again"}):
            send(id="change", **change)
            assert next(each for each in answers if each.get("id") == "change")["success"]
            send(type="prompt", message="Still there?")
            next(each for each in answers if each["type"] == "agent_settled")
    assert [each["text"] for each in pi.said()] == ["Still there?", "Noted."] * 2
