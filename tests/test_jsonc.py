"""Edits to JSON with comments mean what the same edit to the data would, and lose no comment."""

import copy
import json
import re
from functools import reduce
from operator import getitem

from hypothesis import given, settings
from hypothesis import strategies as st

from munshi.agents.install import jsonc

WORDS = st.sampled_from(["a", "b", "", "//", "/* */", ",]", '"', "\\", "ë📦", "{", "\n"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(0, 1) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(WORDS, inner, max_size=3),
    max_leaves=6,
)
DOCUMENTS = st.dictionaries(WORDS, VALUES, max_size=3)
GAPS = st.sampled_from(["", "", " ", "\n", "\n\t", ' // NOTE, "}\n', "/* NOTE ] // \n*/"])


def spelt(data, value):
    """The value, as a person might type it."""

    def gap():
        return data.draw(GAPS)

    if isinstance(value, dict):
        members = [f"{json.dumps(k)}{gap()}:{gap()}{spelt(data, v)}" for k, v in value.items()]
    elif isinstance(value, list):
        members = [spelt(data, each) for each in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    body = ",".join(f"{gap()}{each}{gap()}" for each in members)
    body += "," if members and data.draw(st.booleans()) else ""
    return ("{%s}" if isinstance(value, dict) else "[%s]") % (body + gap())


def places(value, keys=()):
    yield keys, value
    members = enumerate(value) if isinstance(value, list) else ()
    for key, each in value.items() if isinstance(value, dict) else members:
        yield from places(each, (*keys, key))


def same(text, value):
    return json.dumps(jsonc.loads(text)) == json.dumps(value)


@settings(max_examples=300)
@given(st.data(), DOCUMENTS, VALUES)
def test_adding_a_value_and_removing_it_changes_nothing_but_spacing(data, document, value):
    text = data.draw(GAPS) + spelt(data, document) + data.draw(GAPS)
    expected = copy.deepcopy(document)
    containers = [each for each in places(expected) if isinstance(each[1], dict | list)]
    keys, container = data.draw(st.sampled_from(containers))
    if isinstance(container, list):
        keys = (*keys, len(container))
        container.append(value)
    else:
        keys, container["new"] = (*keys, "new"), value
    added = jsonc.put(text, keys, value)
    assert same(added, expected)
    assert jsonc.put(added, keys, value) == added
    restored = jsonc.remove(added, keys)
    assert same(restored, document)
    assert re.sub(r"\s", "", restored) == re.sub(r"\s", "", text)


@settings(max_examples=300)
@given(st.data(), DOCUMENTS.filter(bool), VALUES)
def test_any_value_can_be_replaced_or_removed(data, document, value):
    text = spelt(data, document)
    keys, _ = data.draw(st.sampled_from(list(places(document))[1:]))
    container = reduce(getitem, keys[:-1], document)
    container[keys[-1]] = value
    assert same(jsonc.put(text, keys, value), document)
    del container[keys[-1]]
    assert same(jsonc.remove(text, keys), document)


@given(DOCUMENTS, st.sampled_from([2, 4, "\t", None]))
def test_a_file_that_a_program_wrote_comes_back_exactly(document, indent):
    text = json.dumps(document, indent=indent) + "\n"
    assert jsonc.remove(jsonc.put(text, ("new", "inner"), [1]), ("new",)) == text
