"""Keeping a third-party plugin from holding up a hook, and naming it when it fails in use.

Python cannot stop a thread, so a call that overruns is left running, and its result is dropped.
"""

import copy
import sys
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import dataclass, replace
from functools import partial
from queue import Empty, SimpleQueue
from typing import TYPE_CHECKING, Any, TypeVar, get_args

import lmdb

from munshi.agents.agent import Agent
from munshi.base.errors import DamagedError, MunshiError, ReplacedError
from munshi.base.vocabulary import Kind
from munshi.beliefs.extractor import Amendment, Extractor, Finding
from munshi.beliefs.model import Claim, Relation
from munshi.episodes.model import Episode
from munshi.recall.stage import Stage
from munshi.store.log.codec import Upcaster
from munshi.store.log.envelope import Entry, Event
from munshi.store.projections.contract import Projection, Rows

if TYPE_CHECKING:
    from munshi.recall.ranking import Ranking

T = TypeVar("T")

STALLED_SECONDS = 20.0  # Where no hook is waiting.


class OverrunError(MunshiError):
    """A plugin's call took longer than it may."""

    def __init__(self, what: str, seconds: float) -> None:
        super().__init__(
            f"{what} took over {seconds:g} s, which a hook cannot wait for.",
            hint="Have it do less there, or raise the `plugin_seconds` setting.",
        )


@dataclass
class PluginGuard:
    """The guard around one plugin's calls. With no `seconds`, it only reports failures."""

    seconds: float | None
    report: Callable[[BaseException], None]
    _straggler: tuple[threading.Thread, str] | None = None

    def call(self, what: str, function: Callable[[], T]) -> T:
        """Call a function within the time limit. A failure is reported, and raised again."""
        if self._straggler and self._straggler[0].is_alive():  # So that they never pile up.
            raise OverrunError(self._straggler[1], self.seconds or 0)
        try:
            with _contained(what):
                return self._within(what, function, self.seconds) if self.seconds else function()
        except (DamagedError, ReplacedError, lmdb.Error):
            raise  # The store's fault, and not the plugin's.
        except Exception as error:
            self.report(error)
            raise

    def guarded(self, offered: Any) -> Any:
        """Wrap what a plugin offers if it runs inside a hook, and return anything else as it is."""
        if isinstance(offered, Stage):
            return replace(offered, run=partial(self._run, offered))
        if isinstance(offered, Upcaster):
            return replace(offered, convert=partial(self._watch, "an upcaster", _upcast, offered))
        if isinstance(offered, Projection):
            return _with(offered, apply=partial(self._apply, offered))
        if isinstance(offered, Agent):  # It has no deadline, since capture cannot do without it.
            watched = partial(partial, self._watch, f"the {offered.name} agent")
            return _with(offered, read=watched(offered.read), answer=watched(offered.answer))
        return _GuardedExtractor(offered, self) if isinstance(offered, Extractor) else offered

    def _watch(self, what: str, function: Callable[..., T], *arguments: object) -> T:
        return PluginGuard(None, self.report).call(what, lambda: function(*arguments))

    def _apply(self, projection: Projection, entries: Sequence[Entry], rows: Rows) -> None:
        """Apply events. A stall is only reported, since LMDB ties a write to one thread."""
        what = f"the {projection.name} projection"
        stall = TimeoutError(f"{what} took over {STALLED_SECONDS:g} s for one batch of events.")
        alarm = threading.Timer(STALLED_SECONDS, self.report, [stall])
        alarm.daemon = True
        alarm.start()
        try:
            self._watch(what, projection.apply, entries, rows)
        finally:
            alarm.cancel()

    def _run(self, stage: Stage, ranking: "Ranking") -> None:
        trial = copy.copy(ranking)
        self.call(f"the {stage.name} stage", lambda: stage.run(trial))
        vars(ranking).update(vars(trial))

    def _within(self, what: str, function: Callable[[], T], seconds: float) -> T:
        outcome = SimpleQueue[tuple[Any, BaseException | None]]()

        def work() -> None:
            try:
                outcome.put((function(), None))
            except BaseException as error:
                outcome.put((None, error))

        (thread := threading.Thread(target=work, daemon=True)).start()
        try:
            result, error = outcome.get(timeout=seconds)
        except Empty:
            self._straggler = thread, what
            raise OverrunError(what, seconds) from None
        if error:
            raise error
        return result  # type: ignore[no-any-return]


class _GuardedExtractor(Extractor):
    def __init__(self, inner: Extractor, guard: PluginGuard) -> None:
        self.name, self._inner, self._guard = inner.name, inner, guard

    def extract(self, episode: Episode) -> Iterable[Finding | Amendment]:
        return self._call(
            "extract",
            lambda: list(self._inner.extract(episode)),
            lambda found: all(isinstance(item, Finding | Amendment) for item in found),
        )

    def looks_lasting(self, episode: Episode) -> bool:
        return self._call(
            "looks_lasting", lambda: self._inner.looks_lasting(episode), (True, False).__contains__
        )

    def classify(self, text: str) -> Kind | None:
        kinds = (None, *get_args(Kind))
        return self._call("classify", lambda: self._inner.classify(text), kinds.__contains__)

    def annotate(self, claim: Claim) -> Claim:
        return self._call(
            "annotate", lambda: self._inner.annotate(claim), lambda new: isinstance(new, Claim)
        )

    def relate(self, old: Claim, new: Claim) -> Relation | None:
        relations = (None, *Relation)
        return self._call("relate", lambda: self._inner.relate(old, new), relations.__contains__)

    def _call(self, method: str, function: Callable[[], T], sound: Callable[[T], bool]) -> T:
        what = f"the {self.name} extractor"
        return self._guard.call(what, lambda: _checked(f"{what}'s {method}", function(), sound))


@contextmanager
def _contained(what: str) -> Iterator[None]:
    """Keep a plugin from ending the process, or printing into a hook's answer, MCP or `--json`."""
    # There is one stdout for all threads, and two that swapped it at once might never put it back.
    alone = threading.current_thread() is threading.main_thread()
    try:
        with redirect_stdout(sys.stderr) if alone else nullcontext():
            yield
    except SystemExit as error:
        raise RuntimeError(f"{what} raised {error!r}") from error


def _upcast(upcaster: Upcaster, old: Event) -> Event:
    return _checked(
        "an upcaster",
        upcaster.convert(old),
        lambda new: isinstance(new, Event) and type(new) is not upcaster.old,
    )


def _checked(what: str, result: T, sound: Callable[[T], bool]) -> T:
    if not sound(result):
        raise TypeError(f"{what} returned {result!r}")
    return result


def _with(offered: T, **methods: object) -> T:
    other = copy.copy(offered)
    vars(other).update(methods)
    return other
