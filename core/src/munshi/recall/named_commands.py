"""The commands that a belief names. A change here needs a new version of `Mentions`."""

import re
from collections.abc import Iterator
from itertools import takewhile

from munshi.text.shell import GROUPS, RUNNERS, Script, command_name, program_name, read_script
from munshi.text.words import STOPWORDS


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


# Programs whose names mean nothing else, and that do one job whatever follows them.
_SINGLE = _set(
    """pytest tox nox mypy pyright pylint flake8 isort eslint tsc jest vitest mocha webpack rspec
    rubocop phpunit rustfmt gofmt golangci-lint shellcheck cmake ctest gcc psql mysqldump pg_dump
    sqlite3 redis-cli mongosh curl wget ssh scp rsync sudo chmod chown rm grep rg sed awk jq npx
    uvx bunx pkill killall ffmpeg xcodebuild ansible-playbook"""
)
# Programs whose names mean nothing else, and that have subcommands.
_WITH_SUBCOMMANDS = _set(
    """git gh npm pnpm yarn bun deno pip pipx pipenv uv poetry pdm conda ruff cargo rustup mvn
    gradle gradlew dotnet docker docker-compose podman kubectl helm terraform pulumi gcloud apt
    apt-get dnf brew systemctl alembic prisma pre-commit bazel vercel flyctl"""
)
_KNOWN = _SINGLE | _WITH_SUBCOMMANDS
_SUBCOMMANDS = GROUPS | _set(
    """add apply audit build cache check ci clean clippy create delete deploy destroy dev down
    downgrade exec fmt format freeze generate get i import init install lint list lock login logs
    migrate plan prune publish pull push remove restart revision rollout start status stop sync
    system test uninstall up update upgrade venv vet"""
)
# Programs whose names are also words, or are as often said of a language or a service.
_EVERYDAY = _set(
    """make go just find kill cat cut head tail less more sort split join touch watch patch diff
    tree top open code black prettier bundle rake mix tar zip python node ruby java swift bash
    aws"""
)
# Alone, these are more often the name of a field or a branch, or are too common to mean anything.
_NEVER_ALONE = _set(
    """git test time date file id env set type true false yes read wait export echo cd source
    install command which link last users groups hostname script print local"""
)
_RUNS = _set("run runs running invoke execute")
_USES = _set("use uses using via with")
_CODE = re.compile(r"`+([^`]+)`+")
_WORD = re.compile(r"[A-Za-z0-9_./-]++(?::[\w-]++)*+|\S")


def commands_in(text: str) -> set[str]:
    """Return the commands that a text names, each as a program with any subcommands."""
    found = set(_in_prose(_CODE.sub(" ; ", text)))
    for code in _CODE.findall(text):
        found.update(
            name[:1] if name[0] in _SINGLE else name for name in read_script(code).commands
        )
    return {" ".join(name) for name in found} - _NEVER_ALONE


def names_of(script: Script) -> set[str]:
    """Return each name by which a belief could speak of what a script runs."""
    commands = (*script.commands, *script.runners)
    return {" ".join(name[: n + 1]) for name in commands for n in range(len(name))}


def _in_prose(text: str) -> Iterator[tuple[str, ...]]:
    words: list[str] = []
    for word in _WORD.findall(text):
        words += [word.rstrip("."), "."] if word.endswith(".") and word.strip(".") else [word]
    for place, word in enumerate(words):
        before = words[place - 1].lower() if place else ""
        if name := _name_at(before, word, words[place + 1 : place + 3]):
            yield name


def _name_at(before: str, word: str, after: list[str]) -> tuple[str, ...] | None:
    """Return the command that begins at a word of a sentence, if one does."""
    program = program_name(word.lower().removeprefix("./")) if "/" not in word[2:] else ""
    if not re.fullmatch(r"[a-z][\w-]+", program) or (program in STOPWORDS and program != "just"):
        return None
    following = list(takewhile(lambda each: each not in STOPWORDS, after))
    name = command_name(program, following)
    starts = following[1:] if " ".join(name[:2]) in RUNNERS else following
    if {program, " ".join(name[:2])} & RUNNERS and _KNOWN.intersection(starts[:1]):
        return None  # The sentence is about the command that this one starts.
    if program in _SINGLE:
        return name[:1]
    has_subcommand = len(name) > 1 and name[1] in _SUBCOMMANDS
    if program in _WITH_SUBCOMMANDS:
        return name if has_subcommand or program == "git" else name[:1]
    if not word.islower():
        return None
    has_option = bool(after and re.match(r"--?[A-Za-z]", after[0]))
    if has_option and after[0] == "-m" and program == "python":
        return None
    if program in _EVERYDAY:
        if before in _RUNS or (before in _USES and has_subcommand):
            return name if has_subcommand or program in ("make", "just") else name[:1]
        return name[:1] if has_option else None
    if has_option or before in _RUNS or before in _USES or before == "-m":
        return name if has_subcommand else name[:1]
    return None
