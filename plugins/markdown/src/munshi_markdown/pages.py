"""Rendering the pages. Nothing in them depends on when they are written, so they diff cleanly."""

import json
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from munshi import Belief, Part
from munshi_markdown.daily import days
from munshi_markdown.layout import TITLES, day_of, day_page, entity_page, folder_of, kind_page
from munshi_markdown.markup import escaped, link
from munshi_markdown.seals import sealed

_AUTHORS = {"user": "the user", "agent": "an agent", "outside": "outside text"}


class _Page(NamedTuple):
    path: str
    title: str
    sort: str
    """Its `page` property: a kind of belief, "entity", "day" or "index"."""
    lines: list[str]


def pages(parts: Sequence[Part]) -> dict[str, str]:
    """Return the text of every page, by its path within the folder."""
    texts, projects = dict[str, str](), list[_Page]()
    for part in parts:
        if own := _pages_of(part):
            projects.append(own[-1])
            texts |= {f"{page.path}.md": _text(page, part.name) for page in own}
    index = _Page("index", "Munshi", "index", _links(projects))
    return {"index.md": _text(index, None), **texts}


def _pages_of(part: Part) -> list[_Page]:
    """List one project's pages, with its index last."""
    kinds, entities = list(_kind_pages(part)), list(_entity_pages(part))
    daily = [_Page(day_page(part, day), day, "day", lines) for day, lines in days(part).items()]
    contents = [
        *_links(kinds),
        *_section("Entities", _links(entities)),
        *_section("Daily", _links(daily)),
    ]
    index = _Page(f"{folder_of(part)}/index", part.name, "index", contents)
    return [*kinds, *entities, *daily, index] if contents else []


def _kind_pages(part: Part) -> Iterator[_Page]:
    for kind, title in TITLES.items():
        if beliefs := [belief for belief in part.beliefs if belief.kind == kind]:
            yield _Page(kind_page(part, kind), title, kind, _listed(beliefs, part))


def _entity_pages(part: Part) -> Iterator[_Page]:
    beliefs, titles = defaultdict[str, list[Belief]](list), dict[str, str]()
    for belief in part.beliefs:
        for path, name in _entities(belief, part).items():
            beliefs[path].append(belief)
            titles.setdefault(path, name)
    for path in sorted(beliefs):
        yield _Page(path, titles[path], "entity", _listed(beliefs[path], part))


def _entities(belief: Belief, part: Part) -> dict[str, str]:
    """Return the names of a belief's entities, by the paths of their pages."""
    return {entity_page(part, name): name for name in (belief.entity, *belief.entities) if name}


def _listed(beliefs: Sequence[Belief], part: Part) -> list[str]:
    held, ended = list[str](), list[str]()
    for belief in beliefs:
        lines = ended if belief.ended else held
        lines.append(f"- {escaped(belief.text)} ^{belief.id}")
        lines.append(f"  - {' · '.join(_details(belief, part))}")
    return held + _section("No longer held", ended)


def _details(belief: Belief, part: Part) -> Iterator[str]:
    day = day_of(belief.at)
    yield link(day_page(part, day), day)
    teammate = belief.teammate and f"your teammate {escaped(belief.teammate)}"
    yield f"from {teammate or _AUTHORS[belief.author]}"
    if belief.pinned:
        yield "pinned"
    if belief.status != "active":
        yield belief.status
    yield from (f"when {escaped(topic)}" for topic in belief.when)
    yield from (f"not for {escaped(topic)}" for topic in belief.unless)
    yield from (link(path, name) for path, name in _entities(belief, part).items())


def _links(linked: list[_Page]) -> list[str]:
    return [f"- {link(page.path, page.title)}" for page in linked]


def _section(heading: str, lines: list[str]) -> list[str]:
    return ["", f"## {heading}", "", *lines] if lines else []


def _text(page: _Page, project: str | None) -> str:
    front = [f"project: {json.dumps(project, ensure_ascii=False)}"] if project else []
    front += [f'page: "{page.sort}"', "tags: [munshi]"]
    body = "\n".join(page.lines).strip("\n")
    text = "\n".join(["---", *front, "---", "", f"# {escaped(page.title)}", "", body, ""])
    return sealed(f"{page.path}.md", text)
