"""What an import added, or in a preview would add."""

import msgspec


class Match(msgspec.Struct, frozen=True):
    """Where one of the source's projects goes."""

    source: str
    project: str
    """Its folder, or its name while it has none."""
    by: str
    """One of "map", "path", "worktree", "name", "default" and "nothing"."""


class Import(msgspec.Struct, kw_only=True):
    """What an import added or, in a preview, would add."""

    format: str
    applied: bool
    id: str | None = None
    """For `undo`, if it added anything."""
    backup: str | None = None
    """For `restore`, the backup that was made before events were added, since they have no undo."""
    added: int = 0
    """Turns or, from an export of the log, events."""
    beliefs: int = 0
    """New ones and changed ones, in any status."""
    proposals: int = 0
    tasks: int = 0
    known: int = 0
    """Items that the store already held."""
    differing: int = 0
    """Turns known by their id, but with other text now. The store keeps the first."""
    skipped: int = 0
    """Empty, wholly private, or from a project with capture off."""
    kept_out: int = 0
    """Turns that were said while their session's hooks were disabled, or its capture was off."""
    rewound: int = 0
    """Turns that the user had rewound past."""
    taken_back: int = 0
    """Beliefs that were ended, because they rested only on such turns."""
    purged: int = 0
    """Kept out, because a purge took them."""
    deleted: int = 0
    """Beliefs that the source had deleted, whose words were left out."""
    untrusted: int = 0
    """Ended beliefs of a source that is not trusted, which were left out."""
    outside: int = 0
    """Prompts from files that anyone may have written, which do not count as the user's words."""
    unread: list[str] = []
    """What could not be read, each with its file and line."""
    passed_over: dict[str, int] = {}
    """How many rows, parts and files were not understood or gave nothing, by kind."""
    matches: list[Match] = []
    projects: dict[str, int] = {}
    """Items added, by the folder or name of the project that takes them."""

    @property
    def total(self) -> int:
        return self.added + self.beliefs + self.proposals + self.tasks
