"""Typed settings, from `config.toml` and then `MUNSHI_*` variables."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal, NamedTuple, TypeVar, cast, get_origin

import msgspec

from munshi.base.errors import InputError, did_you_mean
from munshi.text.bounded import parse_toml, read_file

ADDRESS = "base_url"
"""The setting that says where data is sent.

While it is in doubt its whole table is ignored, so that nothing goes to a default address.
"""

_MAX_BYTES = 100_000
_SWITCHES = {"yes": True, "on": True, "no": False, "off": False}


class Section(msgspec.Struct, frozen=True, forbid_unknown_fields=True):
    """One table of `config.toml`, named by `table`. Every field needs a default.

    Only a person can change a field, unless `agents_may_set` names it. `safest_values` gives, for
    a field, the value that records, trusts and sends the least. An agent may set that value, and it
    stands in when a mistake in the file leaves the field in doubt.
    """

    table: ClassVar[str]
    agents_may_set: ClassVar[Collection[str]] = ()
    safest_values: ClassVar[Mapping[str, object]] = {}


class General(Section, frozen=True):
    """The settings above the first heading of `config.toml`."""

    table = ""
    agents_may_set = ("idle_seconds", "plugin_seconds")
    safest_values = {"disabled": True, "daemon": "off", "embedder": "off"}

    disabled: bool = False
    daemon: Literal["on", "off"] = "on"
    idle_seconds: Annotated[float, msgspec.Meta(gt=0)] = 900
    embedder: str = "onnx"
    skip_plugins: tuple[str, ...] = ()
    plugin_seconds: Annotated[float, msgspec.Meta(gt=0)] = 0.3


class BackupSettings(Section, frozen=True):
    """How many automatic backups are kept, and how often one is made."""

    table = "backups"
    safest_values = {"keep": 1000}  # The default could delete backups that were wanted.

    keep: Annotated[int, msgspec.Meta(ge=0)] = 3
    hours: Annotated[float, msgspec.Meta(gt=0)] = 24


class SyncSettings(Section, frozen=True):
    """How often the daemon syncs. With 0 minutes, it never does."""

    table = "sync"
    safest_values = {"minutes": 0}

    minutes: Annotated[float, msgspec.Meta(ge=0)] = 10


S = TypeVar("S", bound=Section)


class _Entry(NamedTuple):
    """One key of the file, with the dotted name of the table that it stands in."""

    table: str
    key: str
    value: Any


class _Reading(NamedTuple):
    """A table's values in effect, with its mistakes, doubted fields and ignored variables."""

    values: Section
    mistakes: list[InputError]
    doubted: set[str]
    ignored: list[str]


class Settings:
    """The settings as they stood when they were read.

    A bad setting raises. In a hook it is recorded instead, and costs that setting alone: its safest
    value stands in, or else its default. A file that cannot be read leaves every setting in doubt.
    """

    def __init__(
        self,
        path: Path,
        environment: Mapping[str, str],
        tolerate: Callable[[InputError], None] | None = None,
    ) -> None:
        self.path = path
        self._environment = dict(environment)
        self._tolerate = tolerate
        self._reported: set[str] = set()
        self._readings: dict[type[Section], _Reading] = {}
        self._sections: Mapping[str, type[Section]] = {}
        self._for_agent = False
        self._tables: dict[str, Any] = {}
        self._unreadable: InputError | None = None
        try:
            self._tables = read_config(path)[1]
        except InputError as error:
            self._unreadable = error
            self._raise_or_report(error)

    def get(self, section: type[S]) -> S:
        """Return one table's settings, checked against its type."""
        reading = self._reading(section)
        for mistake in reading.mistakes:
            self._raise_or_report(mistake)
        return cast(S, reading.values)

    def _declare(self, sections: Mapping[str, type[Section]], *, for_agent: bool) -> None:
        """Record, once plugins have loaded, which tables exist and whether an agent ran this."""
        self._sections, self._for_agent, self._readings = sections, for_agent, {}

    def _mistakes(self) -> list[InputError]:
        """Return all that is wrong with the settings, in every table."""
        if self._unreadable:
            return [self._unreadable]
        readings = map(self._reading, self._sections.values())
        return [mistake for reading in readings for mistake in reading.mistakes]

    def _ignored(self) -> list[str]:
        """Return the variables that were not heeded because they come from an agent's shell."""
        sections = self._sections.values() if self._for_agent else ()
        return [name for section in sections for name in self._reading(section).ignored]

    def _unread(self, known: Collection[str]) -> list[str]:
        """Return a line for each table of the file that is not `known`, as when it is misspelt."""
        tables = (name for name, value in self._tables.items() if isinstance(value, dict))
        return [
            f"nothing reads [{name}] in {self.path.name}. {did_you_mean(name, known)}".strip()
            for name in tables
            if name not in known
        ]

    def _reading(self, section: type[Section]) -> _Reading:
        if section not in self._readings:
            self._readings[section] = self._read(section)
        return self._readings[section]

    def _read(self, section: type[Section]) -> _Reading:
        written, doubted, mistakes = self._written(section)
        overrides, ignored = dict[str, Any](), list[str]()
        for field in section.__struct_fields__:
            if not (text := self._environment.get(name := variable(section, field))):
                continue
            if not self._for_agent or agent_may_set(section, field, text):
                overrides[field] = text
                doubted.discard(field)
            elif _value(section, field, text) != written.get(field, _default(section, field)):
                ignored.append(name)
                doubted |= {field} & {ADDRESS} - written.keys()
        values, errors = _sifted(section, written | overrides)
        for field, error in errors.items():
            place = variable(section, field) if field in overrides else self.path
            problem = f"bad setting {_dotted(section.table, field)}: {error}"
            mistakes.append(InputError(problem, hint=f"Correct it in {place}."))
        doubted |= errors.keys()
        if ADDRESS in doubted:
            values, doubted = {}, set(section.__struct_fields__)
        safest = {field: safe for field, safe in section.safest_values.items() if field in doubted}
        return _Reading(parse(section, values | safest), mistakes, doubted, ignored)

    def _written(self, section: type[Section]) -> tuple[dict[str, Any], set[str], list[InputError]]:
        """Return a table's values in the file, the fields in doubt, and the mistakes."""
        fields, hint = section.__struct_fields__, f"Correct it in {self.path}."
        table = self._tables.get(section.table, {}) if section.table else self._tables
        if self._unreadable:
            return {}, set(fields), []
        if not isinstance(table, dict):
            return {}, set(fields), [InputError(f"`{section.table}` is not a table.", hint=hint)]
        own = {
            key: value
            for key, value in table.items()
            if section.table or not isinstance(value, dict) or key == "disabled"
        }
        written = {key: value for key, value in own.items() if key in fields}
        strays = [_Entry(section.table, key, own[key]) for key in own if key not in fields]
        meant = [(entry, _misspelt(section, entry, written)) for entry in strays]
        meant += self._misplaced(section, written)
        mistakes = [
            InputError(
                f"there is no setting `{_dotted(entry.table, entry.key)}`.",
                hint=_suggestion(section, entry, field) + hint,
            )
            for entry, field in meant
        ]
        return written, {field for _, field in meant if field}, mistakes

    def _misplaced(
        self, section: type[Section], written: Mapping[str, Any]
    ) -> Iterator[tuple[_Entry, str]]:
        """Yield the keys under other headings that were probably meant for this table."""
        for entry in _entries(self._tables) if self._sections else ():
            heading = entry.table.partition(".")[0]
            owner = self._sections.get(heading)
            theirs = owner.__struct_fields__ if owner else ()
            first = entry.table.split(".")[1] if "." in entry.table else entry.key
            if owner is section or first in theirs:
                continue
            field = None
            if not owner and section.table and _nearest(heading, self._sections) == section.table:
                field = _misspelt(section, entry, written)
            elif owner or not section.table:  # An unknown table may be that of an absent plugin.
                field = _moved(section, entry, written)
                if field != entry.key and _nearest(entry.key, theirs):
                    continue
            if field:
                yield entry, field

    def _raise_or_report(self, error: InputError) -> None:
        """Raise a mistake or, if mistakes are tolerated, report it once."""
        if self._tolerate is None:
            raise InputError(str(error), hint=error.hint)
        if str(error) not in self._reported:
            self._reported.add(str(error))
            self._tolerate(error)


def read_config(path: Path) -> tuple[str, dict[str, Any]]:
    """Return the text and the tables of `config.toml`. Only a file that is absent is empty."""
    hint = "Correct the file, saved as UTF-8 TOML."
    try:
        text = read_file(path, _MAX_BYTES).decode("utf-8-sig").replace("\r\n", "\n")
        return text, parse_toml(text)
    except (FileNotFoundError, NotADirectoryError):
        if not path.is_symlink():
            return "", {}
        cause, hint = "it is a link to nothing", "Restore the file that it names, or remove it."
    except OSError as error:
        cause, hint = error.strerror or str(error), "Check that it is a file that you may read."
    except UnicodeDecodeError:
        cause = "it is not UTF-8"
    except ValueError as error:
        cause = str(error)
    raise InputError(f"cannot read {path}: {cause}.", hint=hint)


def variable(section: type[Section], field: str) -> str:
    """Return the name of the environment variable that overrides a setting."""
    return "_".join(filter(None, ("MUNSHI", section.table, field))).replace("-", "_").upper()


def parse(section: type[S], values: Mapping[str, Any]) -> S:
    """Check values against a section. Typed text may stand for a number, a switch or a list."""
    typed = dict(values)
    for field in msgspec.structs.fields(section):
        if not isinstance(text := typed.get(field.name), str):
            continue
        if get_origin(field.type) is tuple:
            typed[field.name] = [item.strip() for item in text.split(",") if item.strip()]
        elif field.type is bool:
            typed[field.name] = _SWITCHES.get(text.lower(), text)
    return msgspec.convert(typed, section, strict=False)


def agent_may_set(section: type[Section], field: str, value: object) -> bool:
    """Say whether a value is known to widen nothing that is recorded, trusted or sent."""
    return field in section.agents_may_set or _is_safest(section, field, value)


def _is_safest(section: type[Section], field: str, value: object) -> bool:
    safest = section.safest_values
    return field in safest and _value(section, field, value) == safest[field]


def _value(section: type[Section], field: str, value: object) -> object:
    """Return what a value means for a field, or the error if the field cannot take it."""
    try:
        return getattr(parse(section, {field: value}), field)
    except msgspec.ValidationError as error:
        return error


def _default(section: type[Section], field: str) -> object:
    return getattr(section(), field)


def _sifted(
    section: type[Section], values: dict[str, Any]
) -> tuple[dict[str, Any], dict[str, str]]:
    """Return the values that a section takes, and an error for each field that it does not."""
    good, errors = dict[str, Any](), dict[str, str]()
    try:
        parse(section, values)  # Together first, since a section's own check may need several.
    except msgspec.ValidationError:
        for field, value in values.items():
            try:
                parse(section, good | {field: value})
                good[field] = value
            except msgspec.ValidationError as error:
                errors[field] = f"{str(error).partition(' - at `$')[0]}."
    return (good if errors else values), errors


def _misspelt(section: type[Section], entry: _Entry, written: Mapping[str, Any]) -> str | None:
    """Return the field that an unknown key of this table leaves in doubt, if any."""
    key, value = entry.key, entry.value
    if section is General and key.lower() in ("enable", "enabled"):
        key, value = "disabled", _value(General, "disabled", value) is not True
    field = _nearest(key, section.__struct_fields__)
    if field is None and isinstance(value, str | dict):  # A key of any name may hold an address.
        named = (name for name, safest in section.safest_values.items() if safest == value)
        field = ADDRESS if ADDRESS in section.__struct_fields__ else next(named, None)
    if field == ADDRESS:
        return None if written.get(ADDRESS) else field
    if field is None or field not in section.safest_values:
        return None
    is_certain = field in written or _value(section, field, value) == _default(section, field)
    return field if _is_safest(section, field, value) or not is_certain else None


def _moved(section: type[Section], entry: _Entry, written: Mapping[str, Any]) -> str | None:
    """Return the field of this table that an unknown key of another leaves in doubt, if any."""
    fields = section.__struct_fields__
    names = {name: field for field in fields for name in (field, f"{section.table}_{field}")}
    field = names.get(_nearest(entry.key, names) or "")
    if field == ADDRESS:
        return None if written.get(ADDRESS) else field
    return field if field and _is_safest(section, field, entry.value) else None


def _nearest(typed: str, names: Iterable[str]) -> str | None:
    from difflib import get_close_matches

    return next(iter(get_close_matches(typed.lower(), list(names), 1, 0.7)), None)


def _suggestion(section: type[Section], entry: _Entry, field: str | None) -> str:
    if not field:
        return did_you_mean(entry.key, section.__struct_fields__)
    heading = f"under [{section.table}]" if section.table else "above the first heading"
    return f"Did you mean {field}{f', {heading}' * (entry.table != section.table)}? "


def _entries(tables: dict[str, Any]) -> Iterator[_Entry]:
    """Yield every key in the file, however deeply its table is nested."""
    waiting = [("", tables)]
    while waiting:
        name, table = waiting.pop()
        for key, value in table.items():
            members = value if isinstance(value, list) else [value]
            if inner := [member for member in members if isinstance(member, dict)]:
                waiting += [(_dotted(name, key), member) for member in inner]
            else:
                yield _Entry(name, key, value)


def _dotted(table: str, key: str) -> str:
    return f"{table}.{key}" if table else key
