"""Reading a shell command: which programs it runs, and which files it writes. Nothing is run.

The commands in beliefs are read here too, so a change needs a new version of their index.
"""

import posixpath
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

# The body ends at a line that holds the delimiter alone, or before the close of a quote around it.
HEREDOC = re.compile(
    r"((?<!<)<<-?[ \t]*+['\"\\]?(\w[\w.-]*+)[^\n]*+)(?=\n).*?(?:\n[ \t]*+\2(?=[\r\n)'\"]|\Z)|\Z)",
    re.DOTALL,
)
RUNNERS = frozenset(
    ("sudo", "doas", "env", "time", "nice", "nohup", "timeout", "xargs", "exec")
) | {
    *("npx", "bunx", "uvx"),
    *(f"{name} run" for name in ("uv", "poetry", "pdm", "pipenv", "pipx", "hatch", "conda")),
    *(f"{name} exec" for name in ("bundle", "npm", "pnpm", "yarn")),
    *(f"{name} dlx" for name in ("pnpm", "yarn")),
}
"""The commands whose arguments are another command."""
GROUPS = frozenset(("run", "compose", "pip", "tool", "pr", "issue", "release", "repo", "mod"))
"""The subcommands that have subcommands of their own."""

_MAX_CHARS, _MAX_DEPTH = 20_000, 8
_TOKEN = re.compile(
    r"""(?P<comment>\#[^\n]*+)|(?P<redirect>[\d&]?(?:>[>|&]?|<+&?))|(?P<end>[;&|()`\n])"""
    r"""|(?P<word>(?:[^\s;&|()<>'"`\\]|\\.|'[^']*+'|"(?:[^"\\]|\\.)*+")++)""",
    re.DOTALL,
)
_QUOTING = re.compile(r"""'([^']*+)'|"((?:[^"\\]|\\.)*+)"|\\(.)""", re.DOTALL)
_KEYWORDS = frozenset(("if", "then", "elif", "else", "while", "until", "do", "!", "{"))
_ASSIGNMENT = re.compile(r"[A-Za-z_]\w*=")
_SUBCOMMAND = re.compile(r"[a-z][\w:-]*")
_SHELLS = ("sh", "bash", "zsh", "dash")
_INTERPRETERS = (*_SHELLS, "python", "node", "ruby", "perl", "source", ".")
_ALIASES = {"npm i": "npm install", "pnpm i": "pnpm install", "npm run test": "npm test"}
# The options that take the next word, which is therefore neither a subcommand nor a program.
_VALUED = {
    "git": "-C -c --git-dir --work-tree",
    "sudo": "-u -g",
    "doas": "-u",
    "env": "-u -C",
    "nice": "-n",
    "timeout": "-s -k",
    "xargs": "-n -I -P -L -d",
    "uv": "--with --project --directory --python -p --group --extra --package --env-file",
    "uvx": "--with --from --python -p",
    "npx": "-p --package",
    "npm": "--prefix -w --workspace",
    "pnpm": "-C --dir -F --filter",
    "yarn": "--cwd",
    "conda": "-n --name -p",
    "make": "-C -f",
    "docker": "-f --file -p --context --profile --env-file",
    "kubectl": "-n --namespace --context --kubeconfig",
    "helm": "-n --namespace",
    "gh": "-R --repo",
    "aws": "--profile --region",
    "python": "-W -X",
}


@dataclass
class Script:
    """What a command line does, as far as its words show."""

    commands: list[tuple[str, ...]] = field(default_factory=list)
    """Each program, with up to two words that may be its subcommands."""
    runners: list[tuple[str, ...]] = field(default_factory=list)
    """The commands that only start one of the others, such as `sudo` and `uv run`."""
    executed: list[str] = field(default_factory=list)
    """The files that are run as programs."""
    written: list[str] = field(default_factory=list)
    """The files that are redirected to, removed, moved or edited in place."""
    folder: str = ""
    """Where `cd` has led, from where the command began."""


def read_script(text: str) -> Script:
    """Read a command line, through pipes, lists, variables and runners."""
    start = text[:_MAX_CHARS].encode(errors="replace").decode()  # A host may send half an emoji.
    _read(start, script := Script(), 0)
    return script


def program_name(word: str) -> str:
    """Return a program's name without its folder or version, as "pip" for ".venv/bin/pip3"."""
    name = word.rpartition("/")[2].removesuffix(".exe")
    return versioned[1] if (versioned := re.fullmatch(r"(python|pip)[\d.]+", name)) else name


def command_name(program: str, words: Sequence[str]) -> tuple[str, ...]:
    """Return a program with those of the next words that can be subcommands, in their full form."""
    name = ["docker", "compose"] if program == "docker-compose" else [program]
    for word in words[:2]:
        if not _SUBCOMMAND.fullmatch(word) or (len(name) > 1 and name[-1] not in GROUPS):
            break
        name.append(word)
    return tuple(_ALIASES.get(spelt := " ".join(name[:3]), spelt).split())


def _read(text: str, script: Script, depth: int) -> None:
    words, redirect = list[str](), ""
    for token in _TOKEN.finditer(HEREDOC.sub(r"\1", text).replace("\\\n", " ") + "\n"):
        if token.lastgroup == "word":
            word = _QUOTING.sub(lambda quoted: quoted[1] or quoted[2] or quoted[3] or "", token[0])
            if not redirect:
                words.append(word)
            elif redirect.endswith((">", "|")):
                script.written.append(posixpath.join(script.folder, word))
        elif token.lastgroup == "end":
            _add(words, script, depth)
            words = []
        redirect = token[0] if token.lastgroup == "redirect" else ""


def _add(words: list[str], script: Script, depth: int) -> None:
    """Add one simple command to a script."""
    starts = (n for n, w in enumerate(words) if w not in _KEYWORDS and not _ASSIGNMENT.match(w))
    if (start := next(starts, None)) is None or depth > _MAX_DEPTH:
        return
    first, *rest = words[start:]
    if not (program := program_name(first)).strip():
        return
    places = list(_operands(program, rest))
    operands = [rest[place] for place in places]
    options = rest[: places[0]] if places else rest
    # How many operands come before the command that is started, if one is.
    before = None
    if program in RUNNERS or (program == "python" and "-m" in options):
        before = int(program == "timeout")
    elif operands and f"{program} {operands[0]}" in RUNNERS:
        before = 1
    if before is not None and len(places) > before:
        script.runners.append(command_name(program, operands[:before]))
        _add(rest[places[before] :], script, depth + 1)
    elif operands and program in _SHELLS and any(re.fullmatch(r"-\w*c", o) for o in options):
        _read(operands[0], script, depth + 1)
    else:
        script.commands.append(command_name(program, operands))
        executed = [first] if "/" in first else []
        executed += operands[:1] if program in _INTERPRETERS and "-c" not in options else []
        script.executed += [posixpath.join(script.folder, file) for file in executed]
        written = _written(program, rest, operands)
        script.written += [posixpath.join(script.folder, file) for file in written]
        if program == "cd" and operands:
            script.folder = posixpath.join(script.folder, operands[0])


def _operands(program: str, words: list[str]) -> Iterator[int]:
    """Yield the places of the words that are neither options nor their values."""
    valued, is_value = _VALUED.get(program.removesuffix("-compose"), "").split(), False
    for place, word in enumerate(words):
        if not (is_value or word.startswith(("-", "+"))):
            yield place
        is_value = word in valued


def _written(program: str, words: list[str], operands: list[str]) -> list[str]:
    if program == "sed" and any(re.match(r"-[A-Za-z]*i|--in-place", word) for word in words):
        return operands[1:]
    return operands if program in ("rm", "mv", "tee") else operands[-1:] if program == "cp" else []
