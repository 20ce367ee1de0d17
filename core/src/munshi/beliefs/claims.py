"""Making a claim fit to be stated. This may ask git, so it is done before the write lock."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import msgspec

from munshi.base.errors import InputError
from munshi.beliefs.extractors import Extractors
from munshi.beliefs.model import Belief, Claim
from munshi.episodes.model import MAX_CHARS
from munshi.projects.repository import Repository
from munshi.text.block import without_blocks
from munshi.text.redaction import redact

_JUST_NOW = timedelta(minutes=1)
_MAX_PATH_CHARS = 200


@dataclass(frozen=True)
class ClaimPreparer:
    """Prepares claims for one checkout. `root` is empty if the project has no folder here."""

    extractors: Extractors
    root: str
    now: datetime

    def prepare(self, claim: Claim, at: datetime | None = None) -> Claim:
        """Redact and annotate a claim, and tie it to the files that existed when it was said."""
        claim = self.extractors.annotate(redacted(claim))
        files = tuple(file for file in claim.files if self._existed(file, at or self.now))
        return msgspec.structs.replace(claim, files=files)

    def edited(self, belief: Belief, **fields: Any) -> Claim:
        """Return a belief's claim with new fields. New text drops what was derived from the old.

        The claim counts as said now, so git is never asked, and this is safe under the write lock.
        """
        if fields.get("text", belief.text) == belief.text:
            return redacted(with_fields(belief.claim, fields))
        derived = {"entity": None, "attribute": None, "value": None, "entities": (), "files": ()}
        return self.prepare(with_fields(belief.claim, derived | fields))

    def _existed(self, file: str, at: datetime) -> bool:
        path = Path(self.root, file)
        outside = Path(file).is_absolute() or ".." in path.parts
        if not self.root or outside or len(file) > _MAX_PATH_CHARS:
            return False
        if path.exists():
            return True
        repository = Repository.at(Path(self.root)) if self.now - at > _JUST_NOW else None
        return bool(repository and repository.held(path, at))


def with_fields(base: Claim, fields: dict[str, Any]) -> Claim:
    """Set fields that a caller gave, and raise an `InputError` for a bad name or value."""
    try:
        if unknown := set(fields) - set(Claim.__struct_fields__):
            raise msgspec.ValidationError(f"there is no field `{unknown.pop()}`")
        return msgspec.convert(msgspec.structs.asdict(base) | fields, Claim)
    except msgspec.ValidationError as error:
        raise InputError(f"bad belief: {error}.", hint="Correct that value.") from None


def redacted(claim: Claim) -> Claim:
    """Redact every field of a claim, and raise an `InputError` if no text is left."""

    def clean(value: Any) -> Any:
        if isinstance(value, str):
            return redact(without_blocks(value), MAX_CHARS).strip()
        return tuple(map(clean, value)) if isinstance(value, tuple) else value

    claim = Claim(**{name: clean(value) for name, value in msgspec.structs.asdict(claim).items()})
    if not claim.text:
        raise InputError(
            "there is nothing to remember.", hint="Give some text that is not private."
        )
    return claim
