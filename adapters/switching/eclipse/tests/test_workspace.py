import re
from collections import Counter
from pathlib import Path

from switching import Contract, with_status


class TestWorkspace(Contract):
    samples, source, format = Path(__file__).with_name("samples"), "workspace", "eclipse-peon"

    def test_guidelines_are_rules_with_their_dates_and_numbers(self, imported, expected):
        rules = [{"text": b.text, "createdAt": f"{b.at:%F}"} for b in imported.beliefs(all=True)]
        assert rules == expected["guidelines_in_order"]
        assert imported.why(expected["guideline_count"]).belief.text == rules[-1]["text"]

    def test_both_shapes_of_history_are_read_and_never_dreamt(self, bring, imported, expected):
        bring("--apply", source="home/.peon")
        for path, facts in expected["histories"].items():
            turns = imported.session(Path(path).name.removesuffix("-history.jsonl"))
            calls, kinds = facts["by_type"]["TOOL_EXECUTION_RESULT"], facts["by_type"]
            roles = {"user": kinds["USER"], "assistant": kinds["AI"] - calls, "tool": calls}
            assert Counter(each.role for each in turns) == roles
        assert imported.dream().episodes == 0

    def test_guidelines_of_one_day_keep_their_order(self, bring, sample, ledgerly, expected):
        (file,) = sample.rglob("*.prefs")
        file.write_text(re.sub(r"2026-11-0\d", "2026-11-01", file.read_text()))
        bring("--apply")
        assert [b.text for b in ledgerly.beliefs()] == [
            g["text"] for g in expected["guidelines_in_order"]
        ]

    def test_a_history_without_its_workspace_forgets_and_revives_nothing(
        self, machine, imported, sample
    ):
        before, (file,) = with_status(imported, "active"), sample.rglob("Peon-Dev-*")
        machine.cli("import", file.rename(sample / "Copy-history.jsonl"), "--apply")
        assert with_status(imported, "active") == before
        assert b"Quintela" not in machine.bytes_on_disk()
