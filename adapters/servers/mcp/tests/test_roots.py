"""`munshi mcp` when its host starts it outside any project."""

import pytest
from mcp import types

from kit import repository, texts
from mcp_host import STYLES, Person, launch
from munshi import Memory

FACT = "The queue is named parcels."


@pytest.mark.parametrize(("style", "start"), list(zip(STYLES, ["anchor", "home"], strict=True)))
def test_the_clients_roots_choose_the_project(machine, style, start):
    shop, blog = (repository(machine.root / name) for name in ("café shop", "blog"))
    opened, person = [shop, machine.folder("café shop/src")], Person()

    async def roots(context):
        return types.ListRootsResult(roots=[types.Root(uri=each.as_uri()) for each in opened])

    folder = machine.user if start == "home" else machine.root.anchor
    with launch(machine, folder=folder, mode=style, roots=roots, person=person) as host:
        assert host.call("remember", text=FACT, project=".").startswith("Saved")
        assert "parcels" in host.call("recall")
        person.chooses("accept")
        host.call("remember", text="Never deploy on Fridays.")
        opened[:] = [blog]
        assert "parcels" not in host.call("recall")
        opened[:] = [shop, blog]
        assert "several open" in host.refusal("remember", text="The bus is blue.")
        opened[:] = [machine.root / "gone"]
        assert "nothing was saved" in host.refusal("remember", text="The bus is blue.")
    assert texts(Memory.open(project=shop).beliefs()) == [FACT, "Never deploy on Fridays."]


def test_with_no_project_it_says_so_and_still_finds_what_was_stored(machine):
    Memory.open(project=machine.user).remember("The bus is blue.")
    Memory.open().remember("Never deploy on Fridays.")
    with launch(machine, folder=machine.user) as host:
        refusal = host.refusal("remember", text=FACT)
        assert ("No project is open" in refusal, "shop" in refusal) == (True, True)
        host.refusal("log_turn", text="hello", role="user")
        told = host.call("recall")
        assert (told.startswith("No project is open"), "blue" in told) == (True, True)
        assert host.call("remember", text=FACT, project="shop").startswith("Saved")
        assert "munshi accept" in host.call("remember", text="Be brief.", everywhere=True)
    assert FACT in texts(Memory.open().beliefs())


def test_with_no_project_remagents_tools_save_nothing_until_one_is_named(machine):
    Memory.open().remember(FACT)
    turn = {"role": "user", "content": "Hello."}
    with launch(machine, "remagent", folder=machine.user) as host:
        for here in ({}, {"agent_id": "default_agent"}):
            assert "`agent_id`. Known: shop" in host.refusal("remagent_log", **turn, **here)
        assert host.json("remagent_recall")["facts"] == []
        assert host.json("remagent_log", **turn, agent_id="shop")["status"] == "logged"
    assert len(machine.episodes()) == len([*Memory.open().episodes()]) == 1


def test_with_no_project_peons_tools_save_nothing_until_one_is_named(machine):
    with launch(machine, "peon", folder=machine.root.anchor) as host:
        for here in ("", ".", "/"):
            refusal = host.refusal("start_session", projectPath=here, client="app")
            assert "nothing was saved" in refusal
        host.call("start_session", projectPath=str(machine.project), client="app")
    assert len(machine.episodes()) == len([*Memory.open().episodes()]) == 1
