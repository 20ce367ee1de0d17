"""Starting a plugin from a template."""

import re
from pathlib import Path
from string import Template

import click

from munshi.base.errors import InputError
from munshi.cli.options import command, open_engine
from munshi.cli.output import emit

_TEMPLATES = Path(__file__).with_name("templates")
_KINDS = ("agent", "provider", "stage", "projection")


@command()
@click.argument("name")
@click.option("--kind", type=click.Choice(_KINDS), required=True, help="What the plugin offers.")
def new(name: str, kind: str) -> None:
    """Create a working plugin, with its tests, in the folder NAME."""
    files = _rendered(_own_name(name), kind)
    folder = Path(name)
    try:
        if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
            raise InputError(
                f"{folder.absolute()} already exists.", hint="Move it, or choose another name."
            )
        for path, text in files.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text, "utf-8")
    except OSError as error:
        raise InputError(
            f"cannot write {folder.absolute()}: {error}",
            hint="Run this in a folder that you may write to.",
        ) from error
    lines = [f"Wrote {name}/{path}" for path in files]
    lines.append(f"{name}/README.md says how to test and install it.")
    emit({"folder": str(folder.absolute()), "kind": kind, "files": list(files)}, lines)


def _own_name(given: str) -> str:
    """Check a new plugin's name, and return it without the prefix that its package gets anyway."""
    name = re.sub(r"^munshi[-_]", "", given)
    if not re.fullmatch(r"[a-z][a-z0-9]*([-_][a-z0-9]+)*", name) or len(name) > 40:
        raise InputError(
            f"{given!r} cannot name a plugin.",
            hint="Use up to 40 lower-case letters, digits and hyphens, as in prefer-notes.",
        )
    from munshi.store.log.envelope import is_ours

    plugins = open_engine(tolerant=True).plugins
    taken = {plugin.name for plugin in plugins.survey(thorough=False)}.union(
        plugins.apps, plugins.providers, plugins.stages, plugins.projections, plugins.sections
    )
    if is_ours(name) or name.replace("_", "-") in {other.replace("_", "-") for other in taken}:
        raise InputError(
            f"something installed is already named {name!r}, and this would replace it.",
            hint=f"Choose another name, such as my-{name}.",
        )
    return name


def _rendered(name: str, kind: str) -> dict[str, str]:
    words = re.split(r"[-_]", name)
    snake = "_".join(words)
    values = {
        "name": name,
        "kind": kind,
        "snake": snake,
        "package": f"munshi_{snake}",
        "Name": "".join(word.capitalize() for word in words),
    }
    sources = {
        "README.md": "README.md",
        "pyproject.toml": "pyproject.toml",
        f"src/munshi_{snake}/__init__.py": f"{kind}/plugin.py",
        f"tests/test_{snake}.py": f"{kind}/test.py",
    }
    return {
        path: Template((_TEMPLATES / f"{source}.in").read_text("utf-8")).substitute(values)
        for path, source in sources.items()
    } | {f"src/munshi_{snake}/py.typed": ""}
