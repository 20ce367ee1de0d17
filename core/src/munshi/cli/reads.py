"""Running a read in the daemon, which has everything loaded, or else in this process."""

import os
import sys
import time
from pathlib import Path
from typing import Any

from munshi.cli.options import given, home, open_memory

_PATIENCE = 2.0  # Seconds, after which a frozen daemon is done without.


def read(name: str, **options: Any) -> Any:
    """Return the result of one of the reads in `daemon/reads.py`."""
    if answer := _ask_daemon(name, options):
        return answer["value"]
    from munshi.daemon.reads import READS

    return READS[name](open_memory(), **options)


def has_other_plugins() -> bool:
    """Say whether a third-party plugin is installed, at a tenth of `importlib.metadata`'s cost."""
    files = (
        file for place in sys.path for file in Path(place).glob("*.dist-info/entry_points.txt")
    )
    return any(b"[munshi]" in file.read_bytes() for file in files)


def _ask_daemon(name: str, options: dict[str, Any]) -> dict[str, Any] | None:
    import json

    from munshi.daemon import control
    from munshi.hook import client

    # The daemon knows nothing of this shell's settings or time zone, or of a newer plugin.
    overridden = any(key.startswith("MUNSHI_") and key != "MUNSHI_HOME" for key in os.environ)
    dated = options.get("since") or options.get("until")
    if overridden or dated or not control.running(home()) or has_other_plugins():
        return None
    folder = (given("project") or Path()).expanduser().absolute()
    request = json.dumps({"read": name, "folder": str(folder), "options": options}).encode()
    message = client.message(control.CONTROL, [], request, time.time())
    answer = json.loads(control.ask(home(), message, _PATIENCE) or "{}")
    return answer if "value" in answer else None
