"""What every agent must do."""

import json
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import pytest

from munshi.agents.agent import Agent
from munshi.agents.install.edits import apply_edits
from munshi.agents.install.setup import Setup
from munshi.hook import client
from munshi.hook.handler import Handler
from munshi.hook.request import Request
from munshi.memory import Memory
from munshi.testing.temporary import assert_untroubled, contents, offering, temporary_memory

_PROMPT, _REPLY = "Why is “Đóng gói” 📦 slow today?", "It waits for the label printer."


class AgentContract:
    """The tests for an agent. Subclass it as `TestSomething`, set `agent`, and write `payloads`."""

    agent: Agent

    def payloads(
        self, folder: Path, session: str, prompt: str, reply: str
    ) -> Sequence[dict[str, Any]]:
        """Return what the host sends its hook as a session starts, for a prompt and for a reply."""
        pytest.fail("an AgentContract needs `payloads`")

    @pytest.fixture
    def memory(self) -> Iterator[Memory]:
        """An empty memory that knows the agent."""
        with temporary_memory(offering("munshi_agents", self.agent)) as memory:
            yield memory

    def _run_hook(self, memory: Memory, payload: object) -> str:
        sent = json.dumps(payload).encode()
        request = Request.parse(client.message(self.agent.name, [], sent, time.time()))
        return Handler(memory._caller.engine, request, float("inf"), by_meaning=False).answer()

    def _converse(self, memory: Memory, session: str = "one") -> str:
        sent = self.payloads(Path.cwd(), session, _PROMPT, _REPLY)
        told = "".join(self._run_hook(memory, payload) for payload in sent)
        assert_untroubled(memory)
        return told

    def _wire(self, memory: Memory, *, removing: bool = False) -> Setup:
        self.agent.wire(setup := Setup(self.agent, memory._caller.engine.home, removing=removing))
        assert [path for path in setup.files if not path.is_relative_to(Path.home())] == []
        return setup

    def test_a_prompt_and_its_reply_are_recorded_in_their_session(self, memory: Memory) -> None:
        for session in ("one", "two"):
            self._converse(memory, session)
            recorded = [(turn.role, turn.text, turn.agent) for turn in memory.session(session)]
            name = self.agent.name
            assert recorded == [("user", _PROMPT, name), ("assistant", _REPLY, name)]

    def test_a_new_session_is_told_a_standing_rule_once(self, memory: Memory) -> None:
        memory.remember("Never deploy on Fridays", kind="rule")
        assert self._converse(memory).count("Never deploy on Fridays") == 1

    def test_input_of_another_shape_records_nothing(self, memory: Memory) -> None:
        payloads: list[object] = [{}, {"unheard": "of"}, [], None]
        assert [self._run_hook(memory, payload) for payload in payloads] == [""] * len(payloads)
        assert memory.sessions() == []

    def test_wiring_only_plans_and_is_needed_once(self, memory: Memory) -> None:
        setup = self._wire(memory)
        assert setup.edits
        assert contents(Path.home()) == {}
        apply_edits(setup.edits)
        assert self._wire(memory).edits == []

    def test_unwiring_leaves_no_mention_of_munshi(self, memory: Memory) -> None:
        apply_edits(self._wire(memory).edits)
        apply_edits((setup := self._wire(memory, removing=True)).edits)
        left = {path: text for path, text in contents(Path.home()).items() if path in setup.files}
        assert [path for path, text in left.items() if b"munshi" in text] == []
