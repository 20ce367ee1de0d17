"""What every format must do, as it is read and as it is written."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import pytest

from munshi.base.errors import InputError
from munshi.memory import Memory
from munshi.testing.temporary import assert_untroubled, contents, offering, temporary_memory
from munshi.transfer.format import Format
from munshi.transfer.importing.result import Import


class _Offered:
    format: Format

    @pytest.fixture
    def memory(self) -> Iterator[Memory]:
        """An empty memory that knows the format."""
        with temporary_memory(offering("munshi_formats", self.format)) as memory:
            yield memory


class FormatContract(_Offered):
    """The tests for a format that imports.

    Subclass it as `TestSomething`, set `format`, and give a fixture `sample`: the absolute path of
    a sound source that holds something.
    """

    def _import(self, memory: Memory, source: Path, *, apply: bool = True) -> Import:
        return memory.import_from(source, format=self.format.name, apply=apply, here=True)

    def test_it_recognises_its_sample_and_nothing_strange(
        self, sample: Path, tmp_path: Path
    ) -> None:
        (empty := tmp_path / "an empty folder").mkdir()
        (noise := tmp_path / "noise.bin").write_bytes(bytes(range(255, -1, -1)))
        recognised = [path for path in (sample, empty, noise) if self.format.recognises(path)]
        assert recognised == [sample]

    def test_a_preview_writes_nothing_and_counts_what_an_import_adds(
        self, sample: Path, memory: Memory
    ) -> None:
        before, preview = contents(sample), self._import(memory, sample, apply=False)
        assert memory.head() == 0
        assert self._import(memory, sample).total == preview.total > 0
        assert contents(sample) == before
        assert_untroubled(memory)

    def test_a_second_import_adds_nothing(self, sample: Path, memory: Memory) -> None:
        self._import(memory, sample)
        head = memory.head()
        assert (self._import(memory, sample).total, memory.head()) == (0, head)

    def test_noise_is_refused_or_skipped(
        self, sample: Path, memory: Memory, tmp_path: Path
    ) -> None:
        """Any error but an `InputError` would reach the user as a traceback."""
        (noise := tmp_path / f"noise{sample.suffix}").write_bytes(bytes(range(255, -1, -1)))
        with suppress(InputError):
            self._import(memory, noise)
        assert (memory.sessions(), memory.beliefs()) == ([], [])


class ExportContract(_Offered):
    """The tests for a format that exports as UTF-8 text.

    Subclass it as `TestSomething`, and set `format`.
    """

    def _written(self, memory: Memory, output: Path) -> bytes:
        head = memory.head()
        assert memory.export(self.format.name, output).items > 0
        assert memory.head() == head
        assert_untroubled(memory)
        return b"".join(contents(output).values())

    def test_it_writes_the_beliefs_of_the_project_and_the_global_ones(
        self, memory: Memory, tmp_path: Path
    ) -> None:
        memory.remember("Invoices go out monthly")
        memory.remember("Answer briefly", kind="preference", everywhere=True)
        written = self._written(memory, tmp_path / "export")
        assert b"Invoices go out monthly" in written
        assert b"Answer briefly" in written

    def test_a_second_export_drops_what_was_forgotten(self, memory: Memory, tmp_path: Path) -> None:
        memory.remember("Invoices go out monthly")
        memory.remember("The mascot is a goose")
        assert b"goose" in self._written(memory, tmp_path / "export")
        memory.forget(next(belief.id for belief in memory.beliefs() if "goose" in belief.text))
        assert b"goose" not in self._written(memory, tmp_path / "export")
