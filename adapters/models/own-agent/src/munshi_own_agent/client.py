"""What the providers share: one headless run of a client, in a folder that is thrown away."""

import json
import os
import re
import select
import shutil
import subprocess
import sys
import tempfile
import time
from abc import abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any

from munshi import ChatReply, ChatRequest, Provider, ProviderError, ProviderSettings

Event = dict[str, Any]
ROOM_TO_THINK = 1000

# A daemon has the environment of whoever started it, so no key, address or option is passed on.
_INHERITED = re.compile(
    r"HOME|PATH|USER|LOGNAME|LANG|LC_\w+|XDG_\w+|DBUS_SESSION_BUS_ADDRESS|CLAUDE_CONFIG_DIR"
    r"|(HTTPS?|NO)_PROXY|SSL_CERT_(FILE|DIR)|NODE_EXTRA_CA_CERTS",
    re.IGNORECASE,
)
_LIMIT = re.compile(
    r"\b429\b|quota|(usage|rate|session|weekly|your)[ _]limit|exhausted|credit balance", re.I
)
_LOGIN = re.compile(r"\b40[13]\b|log ?in|logged|auth|api.key|expired", re.I)
# Neither is true once the client has been stopped and its folder removed.
_OUTDATED = re.compile(r"Reconnecting\.\.\. \d+/\d+|Full report available at: .*?\.json")


@dataclass(frozen=True)
class Launch:
    """The arguments and the environment variables with which a client is started."""

    arguments: list[str]
    variables: dict[str, str]


class Client(Provider):
    """A provider that asks an agent's command-line client. It has the name of that agent."""

    program: str
    overhead = 2000
    """The tokens to reserve for what the client adds to a request, and for the model's thought."""
    mentions = "@"
    """The characters with which a prompt can make the client attach a file."""

    @abstractmethod
    def prepare(self, folder: Path, request: ChatRequest, settings: ProviderSettings) -> Launch:
        """Write what the client needs into `folder`, and say how to start it."""

    @abstractmethod
    def read(self, events: Iterable[Event], request: ChatRequest) -> ChatReply | None:
        """Find the answer in the client's output. Raise at the first sign of a failure."""

    def complete(self, request: ChatRequest, settings: ProviderSettings) -> ChatReply:
        program = self.locate()
        with tempfile.TemporaryDirectory(prefix="munshi-", ignore_cleanup_errors=True) as name:
            folder = Path(name).resolve()
            for part in ("empty", "tmp"):
                (folder / part).mkdir()
            # The answer is JSON, so a quote that copies one of these escapes is still exact.
            escapes = {ord(sign): f"\\u{ord(sign):04x}" for sign in self.mentions}
            (folder / "prompt").write_text(request.prompt.translate(escapes), "utf-8")
            schema = json.dumps(request.schema, separators=(",", ":"))
            system = f"{request.system}\n\nAnswer with JSON alone, in this schema: {schema}"
            (folder / "system.md").write_text(system, "utf-8")
            launch = self.prepare(folder, request, settings)
            keeper = [sys.executable, "-I", "-S", str(Path(__file__).with_name("keeper.py"))]
            with subprocess.Popen(
                [*keeper, str(folder), program, *launch.arguments],
                env=environment(folder, launch.variables),
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                start_new_session=True,
            ) as process:
                assert process.stdout
                return self._answer(process.stdout, request, settings.timeout)

    def locate(self) -> str:
        """Return the path of the client's program, or raise if it cannot be run."""
        if sys.platform == "win32":
            detail, hint = "it cannot be run safely on Windows.", "Choose another `provider.name`."
        elif found := shutil.which(self.program):
            return str(Path(found).absolute())
        else:
            detail = f"`{self.program}` is not on the PATH."
            hint = "Install it, then run `munshi daemon stop` so that the daemon finds it."
        raise self.error(detail, hint, billable=False)

    def error(self, detail: str, hint: str, *, billable: bool) -> ProviderError:
        error = ProviderError(self.name, None, detail)
        error.hint, error.billable = hint, billable
        return error

    def failure(self, message: str) -> ProviderError:
        """Turn the client's own words into an error that names the remedy."""
        message = _OUTDATED.sub("", message)
        detail = " ".join(message.split())[:300] or "it ended without a word."
        if _LIMIT.search(message):
            error = ProviderError(self.name, 429, detail)
            error.hint = "A usage limit is reached. Munshi waits before it tries again."
            return error
        if _LOGIN.search(message):
            hint = f"Run `{self.program}` and log in, or set `provider.key`."
            return self.error(detail, hint, billable=False)
        hint = f"Check `provider.model`, and that `{self.program}` is up to date and works."
        return self.error(detail, hint, billable=True)

    def _answer(self, output: IO[bytes], request: ChatRequest, seconds: float) -> ChatReply:
        remarks: list[str] = []

        def events() -> Iterator[Event]:
            for line in _lines(output, seconds):
                try:
                    event = json.loads(line)
                except ValueError:
                    event = None
                if isinstance(event, dict):
                    yield event
                elif _LIMIT.search(line):
                    raise self.failure(line)
                elif line.strip():
                    remarks.append(line)

        try:
            reply = self.read(events(), request)
        except TimeoutError:
            hint = "Check the network, or raise `provider.timeout`."
            raise self.error(f"{seconds:g} seconds passed.", hint, billable=True) from None
        if reply is None:
            raise self.failure(" ".join(remarks)[-300:])
        return reply


def environment(folder: Path, variables: dict[str, str]) -> dict[str, str]:
    """Return a client's whole environment. Variables with no value are left out."""
    inherited = {name: value for name, value in os.environ.items() if _INHERITED.fullmatch(name)}
    ours = {"MUNSHI_DISABLED": "1", "TMPDIR": str(folder / "tmp"), "NO_COLOR": "1"}
    return inherited | ours | {name: value for name, value in variables.items() if value}


def lend(files: Iterable[str], source: Path, target: Path) -> None:
    """Link a client's login into a new settings folder, so that a renewed token is not lost."""
    target.mkdir(parents=True)
    for name in files:
        if (source / name).exists():
            (target / name).symlink_to((source / name).absolute())


def _lines(output: IO[bytes], seconds: float) -> Iterator[str]:
    """Yield lines as they are written, and raise `TimeoutError` once the time is up."""
    deadline, rest = time.monotonic() + seconds, b""
    waiting = select.poll()  # `select.select` refuses a descriptor past 1,023.
    waiting.register(output, select.POLLIN)
    while (left := deadline - time.monotonic()) > 0 and waiting.poll(1000 * left):
        chunk = os.read(output.fileno(), 65536)
        *whole, rest = (rest + (chunk or b"\n")).split(b"\n")
        yield from (line.decode(errors="replace") for line in whole)
        if not chunk:
            return
    raise TimeoutError
