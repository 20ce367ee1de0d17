"""The public surface, read from the source. `python tests/surface.py` writes it out again.

docs/api.md and docs/commands.md describe it, and tests/surface.txt pins it without the prose.
"""

import ast
import inspect
import os
import re
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import click

import munshi
import munshi.testing
from munshi.cli import main
from munshi.cli.examples import EXAMPLES
from munshi.cli.options import shared_options

ROOT = Path(__file__).parent.parent
MODULES = {
    ".".join(path.relative_to(ROOT / "core/src").with_suffix("").parts).removesuffix(
        ".__init__"
    ): ast.parse(path.read_text())
    for path in (ROOT / "core/src/munshi").rglob("*.py")
}
MODULES["munshi"] = ast.parse((ROOT / "core/src/munshi/__init__.pyi").read_text())
GENERATED = "This page is made from the source by `python tests/surface.py`."
MADE_BY_MUNSHI = (
    "Chronicle",
    "Conversation",
    "IdleDreams",
    "Keywords",
    "Meaning",
    "Memory",
    "Ranking",
    "Rows",
    "Scenario",
    "Settings",
    "Setup",
)
INTERNAL = {
    "Project": "checkout",
    "Proposal": "changes otherwise stated",
    "Record": "key body",
    "Remote": "member position anchor heads purges shared held masked",
    "Rows": "get_raw scan_raw put_raw",
    "Setup": "edits files",
    "Stage": "rank",
    "Table": "key",
}
"""Members that only the engine needs. They are not promised."""

FOR_BUNDLED_PLUGINS = {
    *("chronicle", "presently", "cited", "extract", "host_sessions", "milestones", "overturned"),
    *("relate", "soundness", "try_embedder", "try_provider", "try_writing", "bad_settings"),
    *("dream_gate", "unknown_ids"),
}
FOR_PLUGINS = {
    "Hooks for plugins": "hookimpl Section Settings Console",
    "Agents and apps": "Agent App Connection HostSession Moment Setup Toolbox",
    "Tools": "Reply Tool Toolset",
    "Providers and embedders": "ChatReply ChatRequest Embedder Provider ProviderError "
    "ProviderSettings http_client",
    "Extractors": "Amendment Extractor Finding Relation",
    "Retrieval stages": "Columns Keywords Mask Meaning Numbers Passage Phase Query Ranking Scores "
    "Stage",
    "Events and projections": "Entry Erased Event Key Projection Record Rows Table Upcaster",
    "Formats and mirrors": "Export Format Item Mirror Part Skip SourceBelief SourceDeletion "
    "SourceTask Stamp Transcripts json_lines",
    "Transports": "Channel Line Transport",
    "Checks and reports": "BeliefVersion Check Chronicle Effect Gate Milestone ProjectionHealth "
    "Report Sign",
    "Background work": "Chore Daemon Route Service",
    "Text": "block own_words parse_time redact sentences substance terms",
}


class Name(NamedTuple):
    name: str
    declaration: str
    doc: str
    module: str
    members: tuple["Name", ...] = ()


def _as_public(declaration):
    """Plugins see the contracts that are generic in `Memory` with that type filled in."""
    plain = re.sub(r"\b(Check|Chore|Daemon|Export|Part)\[(Any|MemoryT)\]", r"\1", declaration)
    return plain.replace("MemoryT", "Memory")


def declared(module, body) -> Iterator[Name]:
    """The public functions, fields and aliases in a body of code."""
    for node, after in zip(body, [*body[1:], None], strict=True):
        if isinstance(node, ast.FunctionDef) and (node.name[0] != "_" or node.name == "__init__"):
            arguments = re.sub(r"^(self|cls)\b,? ?", "", ast.unparse(node.args))
            field = any("property" in ast.unparse(each) for each in node.decorator_list)
            returns = ast.unparse(node.returns)
            shape = f": {returns}" if field else f"({arguments}) -> {returns}"
            yield Name(
                node.name, node.name + _as_public(shape), ast.get_docstring(node) or "", module
            )
            if node.name == "__init__":  # An attribute is public if it is described.
                for each in filter(lambda each: each.doc, declared(module, node.body)):
                    yield each._replace(declaration=each.declaration[5:].partition(" =")[0])
        elif isinstance(node, ast.AnnAssign | ast.Assign):
            target = node.target if isinstance(node, ast.AnnAssign) else node.targets[0]
            if (name := ast.unparse(target).removeprefix("self."))[0] != "_":
                noted = isinstance(after, ast.Expr) and isinstance(after.value, ast.Constant)
                doc = inspect.cleandoc(after.value.value) if noted else ""
                yield Name(name, _as_public(ast.unparse(node)), doc, module)


def find(module, name) -> Name | None:
    """What a name means in a module, if Munshi defines it."""
    tree = MODULES[module]
    for node in ast.walk(tree):
        if isinstance(node, ast.ImportFrom) and (node.level or node.module in MODULES):
            for alias in node.names:
                if (alias.asname or alias.name) == name:
                    home = getattr(munshi, name).__module__ if node.module == "contracts" else None
                    return find(home or "munshi." * node.level + node.module, alias.name)
    for node in tree.body:
        if isinstance(node, ast.ClassDef) and node.name == name:
            return described(module, node)
    own = (each for each in declared(module, tree.body) if each.name == name)
    return next(own, None)


def described(module, node) -> Name:
    """A base that is not public has its members shown as the class's own."""
    bases = list(filter(None, (find(module, ast.unparse(each)) for each in node.bases)))
    shown = [each.name for each in bases if each.name in munshi.__all__]
    inherited = [m for each in bases if each.name not in shown for m in each.members]
    members = {each.name: each for each in (*inherited, *declared(module, node.body))}
    if node.name in MADE_BY_MUNSHI or node.name not in (*munshi.__all__, *munshi.testing.__all__):
        members.pop("__init__", None)
    for name in INTERNAL.get(node.name, "").split():
        del members[name]
    title = f"class {node.name}" + f"({', '.join(shown)})" * bool(shown)
    return Name(node.name, title, ast.get_docstring(node) or "", module, tuple(members.values()))


def reached(names) -> list[Name]:
    """The types that these names hand over, which need no importing."""
    seen, waiting = {each.name: each for each in names}, list(names)
    while waiting:
        name = waiting.pop()
        for part in (name, *name.members):
            for word in re.findall(r"\b[A-Z][a-z]\w+", part.declaration):
                if word not in seen and (found := find(part.module, word)):
                    seen[word] = found
                    waiting.append(found)
    return sorted(each for each in seen.values() if each not in names)


def sections() -> dict[str, list[Name]]:
    hooks = declared("munshi.plugins.hookspecs", MODULES["munshi.plugins.hookspecs"].body)
    public = {
        module.__name__: [find(module.__name__, name) for name in sorted(module.__all__)]
        for module in (munshi, munshi.testing)
    }
    return {
        "Hooks": [each for each in hooks if each.name.startswith("munshi_")],
        **public,
        "Other types": reached([*public["munshi"], *public["munshi.testing"]]),
    }


def chapters() -> dict[str, list[Name]]:
    """The public names by what they are for. A program that only uses memory needs the first."""
    named = sections()
    found = {title: [] for title in ("Using Memory", *FOR_PLUGINS)}
    for name in sorted(named["munshi"], key=lambda name: name.name != "Memory"):
        titles = (title for title, names in FOR_PLUGINS.items() if name.name in names.split())
        found[next(titles, "Using Memory")].append(name)
    found["Hooks for plugins"] += named["Hooks"]
    return found | {"Testing a plugin": named["munshi.testing"] + named["Other types"]}


def commands(group=main, path="munshi", parent=None) -> Iterator[tuple[str, click.Context]]:
    with parent or click.Context(group, info_name=path) as context:
        for name in group.list_commands(context):
            if not (command := group.get_command(context, name)).hidden:
                child = click.Context(command, context, name)
                yield f"{path} {name}", child
                if isinstance(command, click.Group):
                    yield from commands(command, f"{path} {name}", child)


def options(context) -> list[tuple[str, str]]:
    shared = {each.opts[0] for each in shared_options()}
    own = (each for each in context.command.params if each.opts[0] not in shared)
    return list(filter(None, (each.get_help_record(context) for each in own)))


def usage(path, context) -> str:
    return " ".join([path, *context.command.collect_usage_pieces(context)[1:]])


def _flat(text: str) -> str:
    return " ".join(text.replace("\b", "").split()).replace("|", "\\|")


def _listed(members) -> list[str]:
    rows = [f"- `{member.declaration}` {_flat(member.doc)}".rstrip() for member in members]
    return [""] * bool(rows) + rows


def api_page() -> str:
    lines = ["# API reference", "", f"What is listed here is promised for good. {GENERATED}"]
    for title, names in chapters().items():
        lines += ["", f"## {title}"]
        for name in names:
            lines += ["", f"**`{name.declaration}`** {_flat(name.doc)}".rstrip()]
            rows = [m for m in name.members if not m.declaration.startswith("test_")]
            apart = [m for m in rows if name.name == "Memory" and m.name in FOR_BUNDLED_PLUGINS]
            lines += _listed(m for m in rows if m not in apart)
            if apart:
                lines += ["", "These serve Munshi's own plugins, and most programs need none:"]
                lines += _listed(apart)
    return "\n".join(lines) + "\n"


def commands_page() -> str:
    lines = [
        "# Commands",
        "",
        "Each takes `--home DIR`, `--project DIR`, `--json` and `--yes`. Results go to stdout, and",
        "all else to stderr. The exit code is 0 for success, 1 for failure and 2 for usage. An id",
        f"may be shortened to any unique start. {GENERATED}",
        "",
        "```sh",
        'eval "$(munshi completion)"   # Tab then completes commands, options, ids and names',
        "```",
    ]
    firsts = {f"munshi {some[0].name}": title for title, some in main.sections.items()}
    for path, context in commands():
        lines += ["", f"## {firsts[path]}"] if path in firsts else []
        lines += ["", f"**`{usage(path, context)}`** {_flat(context.command.help or '')}"]
        listed = [f"- `{flag}` {_flat(text)}".rstrip() for flag, text in options(context)]
        examples = [f"`{path} {each}`" for each in EXAMPLES.get(path[7:], ()) if each]
        listed += [f"- For example: {', '.join(examples)}"] * bool(examples)
        lines += [""] * bool(listed) + listed
    return "\n".join(lines) + "\n"


def snapshot() -> str:
    lines = []
    for title, names in sections().items():
        for name in names:
            lines += [f"{title}: {name.declaration}"]
            lines += [f"{title}: {name.name}.{member.declaration}" for member in name.members]
    for path, context in commands():
        lines += [usage(path, context), *(f"{path} {flag}" for flag, _ in options(context))]
    plugins = munshi.Memory.open()._caller.engine.plugins
    for table, section in plugins.sections.items():
        lines += [f"setting {table}.{field}" for field in section.__struct_fields__]
    for toolset in plugins.toolsets.values():
        for tool in toolset.tools:
            lines.append(f"tool {toolset.name} {tool.name}({', '.join(tool.schema['properties'])})")
    return "\n".join(sorted(lines)) + "\n"


PAGES = {"docs/api.md": api_page, "docs/commands.md": commands_page, "tests/surface.txt": snapshot}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["MUNSHI_HOME"] = home
        for page, make in PAGES.items():
            (ROOT / page).write_text(make())
