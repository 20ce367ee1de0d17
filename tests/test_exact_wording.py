"""A past injection reads exactly as the hook printed it, though the log keeps nobody's words."""

import time

import pytest

from kit import context, git, repository
from munshi import Memory, Stage, hookimpl
from munshi.base.home import Home
from munshi.engine import Engine
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request
from munshi.recall.usage import RecallServed

LONG_RULE = "Never use float for money, " + "as zebra ledgers drift by a cent each night, " * 20
QUESTION = "How are invoice totals rounded?"


@pytest.fixture
def memory():
    with Memory.open() as memory:
        yield memory


def logged(memory):
    return str([event.body for event in memory.replay(types=["recall."])])


def test_every_kind_of_line_reads_as_it_was_printed_whatever_changed_since(machine, memory):
    git(repository(machine.project), "switch", "-c", "zebra/rounding")
    (machine.project / "zebra.py").touch()
    rule = memory.remember(LONG_RULE, kind="rule", unless=["zebra [tests]", "docs"]).belief
    memory.remember("Always sign zebra commits.", everywhere=True)
    memory.remember("Never run `make zebra` twice.", kind="rule", when=["zebra, builds"])
    stale = memory.remember("Always deploy with the zebra script.", kind="rule").belief
    memory.mark_stale(stale.id, "the zebra script (old), 2020, is gone")
    memory.contest(memory.remember("Always ask the zebra team first.", kind="rule").belief.id)
    memory.remember("Invoice totals are rounded in zebra.py.", files=["zebra.py"])
    memory.add_task("Tag the <system> zebra release")
    memory.log("Zebra standup notes. " * 30, "note", speaker="Zebra, Jr.")
    printed = [machine.prompt('Rework the "zebra" export, and its headers', "zebra-1")]
    tool = {"event": "PostToolUse", "session": "zebra-1"}
    machine.hook(**tool, tool_name="Edit", tool_input={"file_path": f"{machine.project}/z.py"})
    machine.hook(**tool, tool_name="Bash", tool_input={"command": "pytest tests/zebra"})
    printed.append(machine.prompt("Now move the quokka archive to cold storage", "zebra-1"))
    machine.reply(
        "I moved the quokka archive to the glacier bucket, since zebra reads it yearly.\n\n"
        "Next steps:\n- Delete the old zebra bucket.",
        "zebra-1",
    )
    printed.append(machine.start("zebra-1", "compact"))
    (machine.project / "zebra.py").unlink()
    printed.append(machine.prompt(QUESTION, "two"))
    printed.append(machine.prompt("Which bucket holds the quokka archive?", "three"))
    printed.append(
        machine.prompt(
            "no, the linter config is shared with the other teams, leave the linter config alone",
            "three",
        )
    )
    action = {"tool_name": "Bash", "tool_input": {"command": "make zebra"}}
    printed.append(context(machine.hook("PreToolUse", "six", **action)))
    printed.append(machine.start("four"))
    git(machine.project, "switch", "main")
    printed.append(machine.start("five"))

    memory.edit(rule.id, text="Floats are fine.", unless=[])
    memory.confirm(stale.id)
    memory.tick_task("1")
    (machine.project / "zebra.py").touch()
    machine.hook(**tool, tool_name="Edit", tool_input={"file_path": f"{machine.project}/y.py"})
    told = memory.injections(limit=50)[::-1]
    assert [each.text for each in told] == list(filter(None, printed))
    assert memory.served(told[-1].id).text == printed[-1]
    forms = ["[…]", "not for", "only for", "(the zebra script", "no longer in the", "disputed"]
    forms += ["To do:", "Notes:", "Files changed", "Commands that", "Where work stopped", "remains"]
    forms += ["No work yet", 'session zebra-1 "', "If this prompt holds", "kept back", "yields"]
    assert [form for form in forms if form not in "".join(printed)] == []
    assert "zebra" not in logged(memory).replace("'audience': 'zebra-1'", "").lower()


def test_a_purged_line_and_a_stages_label_leave_no_words_behind(machine):
    class Quoting:
        @hookimpl
        def munshi_retrieval_stages(self):
            def label(ranking):
                ranking.label(next(ranking.best()), "like the quince, fact")

            return [Stage("quoting", "select", label)]

    memory = Memory.open(plugins=[Quoting()])
    belief = memory.remember("Invoice totals are rounded by quince.").belief
    assert "like the quince" in memory.recall(QUESTION, agent="bot").text
    assert "(…), fact] Invoice totals" in memory.injections()[0].text
    memory.purge(belief.id, apply=True)
    assert memory.injections()[0].text.splitlines()[1].endswith("] (purged)")
    assert b"quince" not in machine.bytes_on_disk()


def test_an_injection_from_before_outlines_lists_its_lines(memory):
    memory.remember("Invoice totals are rounded half-even.")
    served = memory.recall(QUESTION).served
    memory.append(RecallServed(audience="old", agent="pi", occasion="prompt", served=served))
    assert "\n- Invoice totals are rounded half-even.\n" in memory.injections()[0].text


def test_a_late_answer_is_recorded_as_late_and_its_lines_are_told_again(machine, memory):
    memory.remember("Invoice totals are rounded half-even.")
    payload = machine.payload("UserPromptSubmit", prompt=QUESTION)
    request = Request.parse(client.message("claude-code", [], payload, time.time() - 60))
    engine = Engine(Home(machine.home), {"MUNSHI_EMBEDDER": "off"})
    assert "half-even" in Handler(engine, request, request.started + 2, by_meaning=False).answer()
    assert "may not have arrived" in machine.cli("told").stdout
    assert machine.prompt(QUESTION) == memory.injections()[1].text
    assert [each.late for each in memory.injections()] == [False, True]
