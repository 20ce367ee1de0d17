"""Generations: the folders that each hold a log. A pointer file names the one in use."""

import re
import secrets
from pathlib import Path

from munshi.base.errors import DamagedError
from munshi.base.files import (
    locked,
    make_folder,
    patiently,
    remove_folder,
    replace_file,
    sync_folder,
)
from munshi.base.home import Home
from munshi.store.log.log import create_log
from munshi.store.log.retirement import retire

_NAME = re.compile(r"(\d+)(?:-[0-9a-f]+)?")
_UNFINISHED = "draft"  # A file that marks a generation as unfinished.
_LETTING_GO = 10.0  # How long other processes get to close a generation's files, on Windows.


def current_generation(home: Home, timeout: float) -> Path:
    """Return the generation in use, creating the first if the store is new."""
    if not home.pointer.exists():
        make_folder(home.path)
        with locked(home.write_lock, timeout):
            if not home.pointer.exists():
                _create_first(home)
    if (generation := pointed_to(home)) is None:
        raise DamagedError(f"{home.pointer} names no folder in {home.generations}.")
    data = generation / "log" / "data.mdb"
    # LMDB would take a missing or empty file for a new database, and hide the loss.
    if not data.is_file() or data.stat().st_size == 0:
        raise DamagedError(f"the log is missing or empty: {home.pointer} leads to {data}.")
    return generation


def pointed_to(home: Home) -> Path | None:
    """Return the generation that the pointer names. None means a missing or damaged pointer."""
    name = home.pointer.read_text("utf-8-sig", "replace").strip() if home.pointer.exists() else ""
    return home.generations / name if _NAME.fullmatch(name) else None


def likeliest(home: Home) -> Path | None:
    """Return the generation in use or, if the pointer is damaged, the newest finished one."""
    finished = [path for path in _numbered(home) if not (path / _UNFINISHED).exists()]
    return pointed if (pointed := pointed_to(home)) in finished else [None, *finished][-1]


def start_generation(home: Home, secret: bytes | None) -> Path:
    """Create an empty generation.

    Names are never reused, because another process may still have the old one open.
    """
    number = max(map(_number, _numbered(home)), default=0) + 1
    generation = make_folder(home.generations / f".{secrets.token_hex(4)}")
    (generation / _UNFINISHED).touch(0o600)
    generation = generation.rename(home.generations / f"{number}-{generation.name[1:]}")
    create_log(make_folder(generation / "log"), secret)
    return generation


def switch_to(home: Home, generation: Path) -> None:
    """Mark a generation as finished and put it in use. The caller holds the write lock."""
    (generation / _UNFINISHED).unlink()
    _point_to(home, generation)


def _point_to(home: Home, generation: Path) -> None:
    """Write the pointer, once the generation that it names has reached the disk."""
    for folder in (generation / "log", generation, home.generations):
        sync_folder(folder)
    replace_file(home.pointer, f"{generation.name}\n".encode())


def remove_generation(generation: Path) -> None:
    """Delete a generation. Rename it first, so that a process still using it can add no file."""
    gone = generation.with_name(f".{generation.name.lstrip('.')}")
    retire(generation)
    remove_folder(patiently(lambda: generation.rename(gone), _LETTING_GO), _LETTING_GO)


def others(home: Home) -> list[Path]:
    """List every generation but the one in use."""
    current = pointed_to(home)
    return [path for path in home.generations.glob("*") if path != current and path.is_dir()]


def _numbered(home: Home) -> list[Path]:
    found = (path for path in home.generations.glob("*") if _NAME.fullmatch(path.name))
    return sorted(found, key=_number)


def _number(generation: Path) -> int:
    return int(generation.name.partition("-")[0])


def _create_first(home: Home) -> None:
    generation = home.generations / "1"
    data = generation / "log" / "data.mdb"
    if set(_numbered(home)) - {generation} or (not data.exists() and any(home.backups.glob("*"))):
        raise DamagedError(f"{home.pointer} is missing, though this store has been in use.")
    create_log(make_folder(data.parent))
    _point_to(home, generation)
    sync_folder(home.path.parent)
