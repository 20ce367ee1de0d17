"""Escaping text for Markdown, and turning names into file names."""

import re
from unicodedata import normalize

from munshi import redact

_MARKUP = re.compile(r"[\\`*\[\]<>#|^$~&]|(?<!\w)_|_(?!\w)|%(?=%)|=(?==)|(?<=\w):(?=:|//)")
_LIST_START = re.compile(r"\A(\d*)([-+.)])(?=[\s-]|\Z)")
_ESCAPE = re.compile(r"\\([!-/:-@\[-`{-~])")  # A formatter may escape any punctuation.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_BREAKS_A_LINK = re.compile(r"[][<>|#^`*$%&~=\\]")
_RESERVED = re.compile(r"con|prn|aux|nul|(com|lpt)\d|index")  # By Windows, and by our contents.
_NAME_BYTES = 100


def escaped(text: str) -> str:
    """Return text as one line, with secrets masked and all Markdown markup escaped."""
    line = " ".join(_CONTROL.sub(" ", redact(text)).split())
    return _LIST_START.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", line))


def unescaped(line: str) -> str:
    return _ESCAPE.sub(r"\1", line).strip()


def file_name(name: str) -> str:
    """Return a file name that is safe on every system, and inside a wiki link."""
    words = "-".join(re.findall(r"[^\W_]+", normalize("NFC", name).casefold()))
    short = words.encode()[:_NAME_BYTES].decode(errors="ignore") or "unnamed"
    return f"{short}-" if _RESERVED.fullmatch(short) else short


def link(path: str, title: str) -> str:
    """Return a wiki link. A title cannot be escaped, so characters that would break it go."""
    words = _BREAKS_A_LINK.sub(" ", _CONTROL.sub(" ", title)).split()
    return f"[[{path}|{' '.join(words) or 'page'}]]"
