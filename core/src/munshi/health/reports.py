"""Running a plugin's report."""

from typing import Any

from munshi.base.errors import InputError
from munshi.caller import Caller
from munshi.health.report import Reported
from munshi.plugins.registry import choose


def run_report(caller: Caller, name: str, **options: Any) -> Reported:
    report = choose(caller.engine.plugins.reports, name, "report")
    if unknown := [option for option in options if option not in report.options]:
        taken = ", ".join(f"--{option}" for option in report.options) or "no options"
        raise InputError(f"the {name} report takes no --{unknown[0]}.", hint=f"It takes {taken}.")
    return report.run(caller.memory(), **options)
