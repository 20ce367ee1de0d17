"""The contracts that hand a plugin a `Memory`, with that type filled in for type checkers.

`Memory` uses them, so they cannot name it themselves without an import cycle.
"""

from typing import TYPE_CHECKING

from munshi.health import check
from munshi.plugins import chore, service
from munshi.transfer import export

if TYPE_CHECKING:
    from munshi.memory import Memory

    Check = check.Check[Memory]
    Chore = chore.Chore[Memory]
    Daemon = service.Daemon[Memory]
    Export = export.Export[Memory]
    Part = export.Part[Memory]
else:
    Check, Chore, Daemon = check.Check, chore.Chore, service.Daemon
    Export, Part = export.Export, export.Part
