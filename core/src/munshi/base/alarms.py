"""Lasting failures, each shown to the user once. They are files, as the log may be what failed."""

import re
import shutil
from collections.abc import Mapping
from pathlib import Path

from munshi.base.files import replace_file


class Alarms:
    """A folder with a file for each alarm: `NAME.untold` until it is shown, then `NAME.told`."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def sound(self, name: str, line: str, *, told: bool = False) -> None:
        """Raise an alarm, unless it was shown before. With `told`, only mark it as shown."""
        path = self._path(name)
        if told:
            replace_file(path.with_suffix(".told"), b"")
            path.unlink(missing_ok=True)
        elif not path.with_suffix(".told").exists():
            replace_file(path, line.encode(errors="replace"))

    def keep_only(self, failing: Mapping[str, str], *, told: bool) -> None:
        """Raise these alarms and end the rest, which are shown again if they come back."""
        wanted = {self._path(name).stem for name in failing}
        for path in self._folder.glob("*"):
            if path.stem not in wanted:
                path.unlink(missing_ok=True)
        for name, line in failing.items():
            self.sound(name, line, told=told)

    def untold(self) -> list[str]:
        """Return the alarms that have not been shown yet, and mark them as shown."""
        lines = []
        for path in sorted(self._folder.glob("*.untold")):
            lines.append(path.read_text("utf-8", "replace"))
            self.sound(path.stem, "", told=True)
        return lines

    def clear(self) -> None:
        if self._folder.exists():
            shutil.rmtree(self._folder)

    def _path(self, name: str) -> Path:
        return self._folder / (re.sub(r"[^A-Za-z0-9]+", "-", name) + ".untold")
