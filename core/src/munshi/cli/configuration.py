"""Listing settings and writing them to `config.toml`, with the user's comments kept."""

from collections.abc import Mapping
from typing import Any

import msgspec
import msgspec.inspect
import tomlkit

from munshi.base.errors import InputError, did_you_mean
from munshi.base.files import replace_file
from munshi.settings import Section, Settings, agent_may_set, parse, read_config, variable

SECRET = "key"
"""A setting of this name is never shown."""


class Configuration:
    """Every setting by its dotted name, as `munshi config` reads and writes it."""

    def __init__(self, settings: Settings, sections: Mapping[str, type[Section]]) -> None:
        self._settings = settings
        self._fields = {
            f"{table}.{field}".lstrip("."): (section, field)
            for table, section in sections.items()
            for field in section.__struct_fields__
        }

    def names(self) -> list[str]:
        return list(self._fields)

    def variable(self, name: str) -> str:
        return variable(*self._find(name))

    def is_secret(self, name: str) -> bool:
        return self._find(name)[1] == SECRET

    def agent_may(self, name: str, text: str | None) -> bool:
        """Say whether an agent may give a setting this value or, with None, its default."""
        if name not in self._fields:
            return False  # It may be a misspelt `disabled`, whose removal would start recording.
        section, field = self._fields[name]
        return agent_may_set(section, field, getattr(section(), field) if text is None else text)

    def values(self) -> dict[str, Any]:
        return {name: self.get(name) for name in self._fields}

    def get(self, name: str) -> Any:
        section, field = self._find(name)
        value = getattr(self._settings.get(section), field)
        return "(set)" if field == SECRET and value else value

    def set(self, name: str, text: str) -> None:
        section, field = self._find(name)
        try:
            value = getattr(parse(section, {field: text}), field)
        except msgspec.ValidationError as error:
            hint = _wanted(section, field, text, error)
            raise InputError(f"{name} cannot be {text!r}.", hint=hint) from None
        document = self._document()
        table = document.setdefault(section.table, tomlkit.table()) if section.table else document
        if not isinstance(table, dict):
            hint = f"Run `munshi config unset {section.table}` first."
            raise InputError(f"`{section.table}` is not a table.", hint=hint)
        table[field] = value
        replace_file(self._settings.path.resolve(), tomlkit.dumps(document).encode())

    def unset(self, name: str) -> None:
        """Remove a setting from the file, even one that nothing knows, such as a misspelt one."""
        document = self._document()
        table_name, _, field = name.rpartition(".")
        table = document.get(table_name, {}) if table_name else document
        if isinstance(table, dict) and field in table:
            del table[field]
            replace_file(self._settings.path.resolve(), tomlkit.dumps(document).encode())
        else:
            self._find(name)

    def _find(self, name: str) -> tuple[type[Section], str]:
        if name not in self._fields:
            # A table or a field alone is nearer to these than any spelling is.
            kin = [known for known in self._fields if name in known.split(".")]
            guess = (
                f"Did you mean {' or '.join(kin)}? " if kin else did_you_mean(name, self._fields)
            )
            hint = f"{guess}`munshi config` lists them."
            raise InputError(f"there is no setting {name!r}.", hint=hint)
        return self._fields[name]

    def _document(self) -> tomlkit.TOMLDocument:
        path = self._settings.path
        try:
            return tomlkit.parse(read_config(path)[0])
        except (ValueError, RecursionError, tomlkit.exceptions.TOMLKitError) as error:
            raise InputError(
                f"cannot read {path}: {error}", hint="Correct the file, saved as UTF-8 TOML."
            ) from None


def _wanted(section: type[Section], field: str, text: str, error: msgspec.ValidationError) -> str:
    """Describe the values that a setting takes, for a hint."""
    if " - at `$" not in str(error):
        return f"{error}."  # The section's own check, which speaks for itself.
    annotation = next(f.type for f in msgspec.structs.fields(section) if f.name == field)
    match msgspec.inspect.type_info(annotation):
        case msgspec.inspect.LiteralType(values=values):
            choices = list(map(str, values))
            return f"{did_you_mean(text, choices)}Choose from: {', '.join(choices)}."
        case msgspec.inspect.BoolType():
            return "Give true or false."
        case msgspec.inspect.IntType() | msgspec.inspect.FloatType() as number:
            bounds = {"over": number.gt, "at least": number.ge}
            bounds |= {"under": number.lt, "at most": number.le}
            limits = "".join(f", {word} {n}" for word, n in bounds.items() if n is not None)
            return f"Give a {'whole ' * isinstance(number, msgspec.inspect.IntType)}number{limits}."
    return f"{str(error).partition(' - at `$')[0]}."
