from hosts import Codex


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
