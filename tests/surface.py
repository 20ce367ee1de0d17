"""The public surface, read from the source. `python tests/surface.py` writes it out again.

docs/api*.md and docs/commands.md describe it, each below its opening in tests/openings/.
tests/surface.txt pins it without the prose.
"""

import ast
import inspect
import os
import re
import tempfile
from collections.abc import Iterator
from itertools import groupby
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
PROMISE = (
    "What a release documents keeps working, unless the changelog gives an upgrade step.\n"
    "`python tests/surface.py` generates this page."
)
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

FOR_BUNDLED_PLUGINS = "For the bundled plugins"
"""The heading, in memory.py, of the methods that go on the page for plugins."""

RETITLED = {"Recall": "Recall and search"}
"""The headings in memory.py whose link would otherwise be that of a class."""

FOR_PLUGINS = {
    "Hooks": "hookimpl",
    "Commands and settings": "Console Section Settings",
    "Agents and apps": "Action Agent App Connection HostSession Moment Setup Toolbox",
    "Tools": "Reply Tool Toolset",
    "Providers and embedders": "ChatReply ChatRequest Embedder Provider ProviderError "
    "ProviderSettings http_client",
    "Extractors": "Amendment Extractor Finding Relation",
    "Retrieval stages": "Columns Keywords Mask Meaning Numbers Passage Phase Query Ranking Scores "
    "Stage",
    "Events and projections": "Entry Erased Event Key Projection Record Rows Table Upcaster",
    "Formats and mirrors": "Export Format Item Mirror Part Retelling Skip SourceBelief "
    "SourceDeletion SourceTask Stamp Transcripts json_lines",
    "Transports": "Channel Line Transport",
    "Checks and reports": "BeliefVersion Check Chronicle Effect Gate Milestone ProjectionHealth "
    "Report Sign Vitals",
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


def memory_by_topic(memory: Name) -> dict[str, list[Name]]:
    """The members of `Memory`, under the comments that divide its source."""
    source = (ROOT / "core/src/munshi/memory.py").read_text()
    topic, topic_of = "Opening a store", {}
    for heading, name in re.findall(r"(?m)^    (?:# (.+)\n$|def (\w+))", source):
        topic = topic_of[name] = heading or topic
    runs = groupby(memory.members, lambda member: topic_of[member.name])
    return {RETITLED.get(title, title): list(members) for title, members in runs}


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


def _link(heading: str) -> str:
    return f"[{heading}](#{re.sub(r'[^a-zA-Z -]', '', heading).replace(' ', '-').lower()})"


def _page(name: str, chapters: dict[str, list[str]]) -> str:
    """Join a page's opening, its contents and its chapters, each of which is some paragraphs."""
    opening = (ROOT / "tests/openings" / f"{name}.md.in").read_text().strip()
    paragraphs = [opening, PROMISE, ", ".join(map(_link, chapters)) if len(chapters) > 2 else ""]
    for title, chapter in chapters.items():
        paragraphs += [f"## {title}", *chapter]
    return "\n\n".join(filter(None, paragraphs)) + "\n"


def _code(name: Name) -> str:
    """A declaration, less what tells a reader nothing."""
    return f"`{name.declaration.removesuffix(' -> None')}`"


def _listed(members) -> str:
    """List members in order. Neighbours that need no description share a line."""
    lines = []
    shown = (member for member in members if not member.name.startswith("test_"))
    for has_doc, run in groupby(shown, lambda member: bool(member.doc)):
        entries = [f"{_code(member)} {_flat(member.doc)}".rstrip() for member in run]
        lines += entries if has_doc else [", ".join(entries)]
    return "\n".join(f"- {line}" for line in lines)


def _entries(names) -> list[str]:
    paragraphs = []
    for name in names:
        declaration = "" if name.declaration == f"class {name.name}" else f"{_code(name)} "
        paragraphs += [f"### {name.name}", declaration + _flat(name.doc), _listed(name.members)]
    return paragraphs


def api_page() -> str:
    public = sections()["munshi"]
    for_plugins = " ".join(FOR_PLUGINS.values()).split()
    own = {each.name: each for each in public + reached(public) if each.name not in for_plugins}
    memory, conversation = own.pop("Memory"), own.pop("Conversation")
    methods = [_flat(memory.doc)]
    for topic, members in memory_by_topic(memory).items():
        methods += [f"### {topic}", _listed(members)] * (topic != FOR_BUNDLED_PLUGINS)
    errors = [own.pop(name) for name in sorted(own) if name.endswith("Error")]
    chapters = {
        "Memory": methods,
        "Conversation": [_flat(conversation.doc), _listed(conversation.members)],
        "Errors": _entries(errors),
        "Types": _entries(sorted(own.values())),
    }
    return _page("api", chapters)


def plugins_page() -> str:
    named = sections()
    public = {each.name: each for each in named["munshi"]}
    chapters = {
        title: _entries(public[name] for name in sorted(names.split()))
        for title, names in FOR_PLUGINS.items()
    }
    chapters["Hooks"].insert(0, _listed(named["Hooks"]))
    chapters["More methods of Memory"] = [
        "Munshi's own plugins use these methods, and most programs need none of them.",
        _listed(memory_by_topic(public["Memory"])[FOR_BUNDLED_PLUGINS]),
    ]
    return _page("api-plugins", chapters)


def testing_page() -> str:
    named = sections()
    elsewhere = reached(named["munshi"])
    own = [each for each in named["munshi.testing"] + named["Other types"] if each not in elsewhere]
    chapters = {
        "Helpers and fakes": _entries(x for x in own if not x.name.endswith("Contract")),
        "Contracts": _entries(x for x in own if x.name.endswith("Contract")),
    }
    return _page("api-testing", chapters)


def _option_lines(name, context, first_seen: dict) -> Iterator[str]:
    """Describe a command's options, and point back for a run of those that another one has."""
    own = [option for option in options(context) if option[0].startswith("-")]
    for owner, run in groupby(own, lambda option: first_seen.setdefault(option, name)):
        run = list(run)
        if owner == name or len(run) == 1:
            yield from (f"- `{flag}` {_flat(text)}" for flag, text in run)
        else:
            yield f"- {', '.join(f'`{flag.split()[0]}`' for flag, _ in run)}: see {_link(owner)}."


def commands_page() -> str:
    section_of = {each.name: title for title, some in main.sections.items() for each in some}
    chapters, first_seen = {title: [] for title in main.sections}, {}
    for path, context in commands():
        name = path.removeprefix("munshi ")
        has_arguments = any(isinstance(each, click.Argument) for each in context.command.params)
        call = f"`{usage(path, context)}` " if has_arguments else ""
        examples = [f"{path} {each}" for each in EXAMPLES.get(name, ()) if each]
        chapters[section_of[name.split()[0]]] += [
            f"{'#' * (3 + name.count(' '))} {name}",
            call + _flat(context.command.help or ""),
            "\n".join(_option_lines(name, context, first_seen)),
            "\n".join(["```sh", *examples, "```"]) if examples else "",
        ]
    return _page("commands", chapters)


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


PAGES = {
    "docs/api.md": api_page,
    "docs/api-plugins.md": plugins_page,
    "docs/api-testing.md": testing_page,
    "docs/commands.md": commands_page,
    "tests/surface.txt": snapshot,
}

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as home:
        os.environ["MUNSHI_HOME"] = home
        for page, make in PAGES.items():
            (ROOT / page).write_text(make())
