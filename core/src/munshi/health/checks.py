"""Running the plugins' checks, and trying each part of the store for them."""

import dataclasses
import tempfile
from collections.abc import Iterator
from typing import Any, NamedTuple

from msgspec.structs import replace

from munshi.base.errors import MunshiError, ReplacedError
from munshi.caller import Caller
from munshi.diagnostics import describe
from munshi.health.check import SWITCHED_OFF, Check, Checked, Only, Sign
from munshi.indexes.manifest import VectorFiles, vector_builds
from munshi.settings import General
from munshi.store.store import TIMEOUT, explained

_DISABLED = Sign(
    SWITCHED_OFF,
    "Run `munshi config set disabled false`, and unset MUNSHI_DISABLED if it is set.",
)


class ProjectionHealth(NamedTuple):
    """The state of one projection, or of the vectors."""

    name: str
    lag: int
    """How many events it was behind."""
    flaw: str | None


def run_checks(
    caller: Caller, *, fix: bool = False, watched: bool = True, only: Only | None = None
) -> list[Checked]:
    engine, results = caller.engine, list[Checked]()
    for check in sorted(engine.plugins.checks.values(), key=lambda check: check.order):
        if only == "glances" and check.glance:
            results += _run_check(caller, dataclasses.replace(check, run=check.glance), fix)
        elif not only or (only == "rest" and not check.glance):
            results += _run_check(caller, check, fix)
    if only:
        return results  # Only a whole run can tell which alarms have ended.
    failing = {
        each.name: f"{each.title or each.name} is failing (see `munshi doctor`): {each.detail}"
        for each in results
        if not each.ok
    }
    with engine.diagnostics.guard("the failures that a check found were not noted"):
        engine.alarms.keep_only(failing, told=watched)
    return results


def bad_settings(caller: Caller) -> list[Sign]:
    settings, hint = caller.engine.settings, "Correct or remove it, or install its plugin."
    unread = settings._unread(caller.engine.plugins.sections)
    mistakes = [Sign(str(error), error.hint) for error in settings._mistakes()]
    if not mistakes and settings.get(General).disabled:
        mistakes.append(_DISABLED)
    return mistakes + [Sign(problem, hint) for problem in unread]


def try_writing(caller: Caller) -> None:
    with caller.engine.store.writing(), explained(caller.engine.home):
        for folder in (caller.engine.home.path, caller.engine.store.log.folder):
            with tempfile.TemporaryFile(dir=folder, buffering=0) as file:
                file.write(bytes(1 << 16))


def soundness(caller: Caller) -> Iterator[ProjectionHealth]:
    from munshi.indexes.graphs import drop_damaged
    from munshi.store.projections.examination import examine

    engine = caller.engine
    generation = engine.store.generation
    broken = examine(engine.home, generation.folder)
    for name, view in generation.views.items():
        try:
            flaw = next((damage for damage in broken if f" {name} " in damage), None)
            yield ProjectionHealth(name, view.read_through(TIMEOUT), flaw)
        except ReplacedError as error:
            yield ProjectionHealth(name, 0, str(error))
    for folder in (generation.folder / "vectors").glob("*"):
        try:
            builds = vector_builds(generation.folder, folder.name, engine.diagnostics)
            files = VectorFiles(builds.open(TIMEOUT))
            with builds.lock(TIMEOUT):
                sound = files.sound() and not drop_damaged(files)
            sound &= not any(folder.name in damage for damage in broken)
            yield ProjectionHealth("vectors", 0, None if sound else "the vectors are damaged.")
        except ReplacedError as error:
            yield ProjectionHealth("vectors", 0, str(error))


def try_embedder(caller: Caller) -> str | None:
    vectors = caller.engine.indexes.vectors() if caller.engine.embedder else None
    return vectors.model if vectors and len(vectors.embed(["probe"])) else None


def _collect_signs(caller: Caller, check: Check[Any]) -> list[Sign]:
    signs = list[Sign]()
    try:
        signs.extend(check.run(caller.memory()))
    except (Exception, SystemExit) as error:
        known = isinstance(error, MunshiError) and error.hint
        signs.append(Sign(describe(error), known or "Report this to the check's author."))
    return signs


def _run_check(caller: Caller, check: Check[Any], fix: bool) -> Iterator[Checked]:
    """Run a check, and with `fix` its repairs. A part counts as fixed only if it then passes."""
    signs, failures = _collect_signs(caller, check), dict[str, str]()
    repairs = [(sign.part, sign.fix) for sign in signs if fix and sign.remedy and sign.fix]
    for part, repair in repairs:
        try:
            repair()
        except (MunshiError, OSError) as error:
            failures[part] = f" The repair failed: {describe(error)}"
    for sign in _collect_signs(caller, check) if repairs else signs:
        result = _checked(check, sign)
        detail = result.detail + failures.get(sign.part, "")
        yield replace(result, detail=detail, fixed=result.ok and sign.part in dict(repairs))


def _checked(check: Check[Any], sign: Sign) -> Checked:
    return Checked(
        name=" ".join(filter(None, (check.name, sign.part))),
        title=check.title and f"{check.title} {sign.part}".strip(),
        ok=not sign.remedy,
        detail=describe(sign.detail),
        remedy=sign.remedy,
        fixable=bool(sign.remedy and sign.fix),
    )
