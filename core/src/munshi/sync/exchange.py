"""One exchange with a remote, of either kind."""

import hashlib
import random
import shutil
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass

import msgspec

from munshi.base.errors import BusyError, InputError, MunshiError, RemoteError
from munshi.base.files import make_folder
from munshi.diagnostics import describe
from munshi.engine import Engine
from munshi.purge import erase
from munshi.store.log.header import FORMAT, require_format
from munshi.store.log.machine import machine_id
from munshi.sync.remotes import Remote
from munshi.sync.transport import Channel, Line, Transport

_MAX_TRIES = 12


class Offer(msgspec.Struct, frozen=True, kw_only=True):
    """A new or reworded belief, which goes to a team only once its author agrees."""

    id: str
    """The offer's id, which `Memory.sync` takes in `share`. It changes whenever the words do."""
    belief: str
    """The belief's id, which `Memory.sync` takes in `keep`."""
    project: str
    kind: str
    text: str
    details: tuple[str, ...] = ()
    """All other words that would go with it, such as its rationale, files and quotes."""


class Synced(msgspec.Struct, kw_only=True):
    """What an exchange did or, in a preview, would send."""

    remote: str
    kind: str
    applied: bool
    sent: int = 0
    received: int = 0
    """How many events arrived or, from a team, how many beliefs."""
    erased: int = 0
    """How many events and lines lost purged words, here and on the remote."""
    leaving: dict[str, int] = {}
    """How many events or beliefs are sent, by project."""
    kept_back: dict[str, int] = {}
    """How many new events stay here, for each project that is kept out of sync."""
    offers: list[Offer] = []
    """With a team: the beliefs that wait for their author to share them."""
    outstanding: list[str] = []
    """Where purged words may still be."""
    rewritable: bool = False
    """Whether the remote's history holds purged words, which rewriting it would remove."""


class _Heading(msgspec.Struct):
    kind: str
    format: int


@dataclass
class Exchange(ABC):
    """One sync with a remote. `Personal` and `Team` say what is exchanged."""

    engine: Engine
    remote: Remote
    result: Synced

    @abstractmethod
    def preview(self, channel: Channel) -> None:
        """Count what would leave, and change nothing."""

    @abstractmethod
    def run(self, channel: Channel, notes: dict[str, str]) -> None:
        """Receive, and then send with these notes. It is safe to cut short and to run again."""

    def advance_to(self, position: int) -> None:
        """Record that the log has been synced as far as this position."""
        self.remote.position = position
        self.remote.anchor = self.engine.store.log.get(position).id if position else ""

    def lines(self, channel: Channel, stream: str, after: int, head: int) -> Iterator[Line]:
        """Yield a stream's lines after `after` and up to `head`, checking their order."""
        last = after
        for line in channel.read(stream, after) if head > after else ():
            if line.number > head:
                return
            if line.number <= last:
                raise self.damaged(line, "it is out of order")
            last = line.number
            yield line

    def damaged(self, line: Line, cause: object) -> RemoteError:
        """Return the error for a line that cannot be used."""
        return RemoteError(
            f"{self.remote.name} is damaged, at line {line.number} of {line.stream}: {cause}",
            hint="Repair that, or sync to a new remote. If a newer Munshi wrote it, upgrade. "
            "This store is as it was.",
        )


def run_exchange(
    exchange: Exchange, transport: Transport, *, interactive: bool, rewrite: bool
) -> None:
    """Run one sync, retrying if another store wrote first.

    The caller holds the maintenance lock. No error shows the address's password.
    """
    engine, remote, result = exchange.engine, exchange.remote, exchange.result
    name = hashlib.sha256(ascii(remote.name).encode()).hexdigest()[:12]
    workspace = engine.home.workspaces / name
    _check_progress(engine, remote)
    try:
        for attempt in range(_MAX_TRIES):
            try:
                with transport.connect(
                    remote.address, make_folder(workspace), interactive=interactive
                ) as channel:
                    _run_once(exchange, channel, rewrite)
                return
            except BusyError:
                if attempt + 1 == _MAX_TRIES:
                    raise
                time.sleep(random.uniform(0, 0.1 * (attempt + 1)))
    except MunshiError as error:
        error.args = (remote.masked(str(error)),)
        raise error from None
    except Exception as error:
        cause = remote.masked(f"{type(error).__name__}: {error}")
        raise RemoteError(
            f"syncing with {remote.name} failed: {describe(cause)}",
            hint="Check the address, and that the disk has room. Syncing again is safe.",
        ) from None
    finally:
        if result.erased or not result.applied or rewrite:
            shutil.rmtree(workspace, ignore_errors=True)  # It may still hold erased lines.
        erase.finish(engine)


def _run_once(exchange: Exchange, channel: Channel, rewrite: bool) -> None:
    """Check the remote's kind and format, and then preview or run the exchange."""
    remote, result, notes = exchange.remote, exchange.result, dict[str, str]()
    if written := channel.notes().get("remote"):
        try:
            heading = msgspec.json.decode(written, type=_Heading)
        except msgspec.DecodeError as error:
            raise exchange.damaged(Line("its heading", 1, ""), error) from None
        require_format(heading.format)
        if heading.kind != remote.kind:
            raise InputError(
                f"{remote.name} is a {heading.kind} remote, so nothing was sent.",
                hint="Join it with --team."
                if heading.kind == "team"
                else "Use a separate remote for the team.",
            )
    else:
        notes["remote"] = msgspec.json.encode(_Heading(remote.kind, FORMAT)).decode()
    if not result.applied:
        exchange.preview(channel)
        return
    exchange.run(channel, notes)
    if rewrite and channel.history():
        channel.rewrite()
    if history := channel.history():
        result.outstanding.append(history)
        result.rewritable = True


def _check_progress(engine: Engine, remote: Remote) -> None:
    """Name this store as a member, and forget its progress if it was copied or restored."""
    log = engine.store.log
    member = log.digest("member", machine_id(), ascii(engine.home.path)).hex()[:12]
    at, copied = remote.position, remote.member != member
    remote.member = member
    if copied or at > log.head() or (at and log.get(at).id != remote.anchor):
        remote.position, remote.anchor, remote.purges = 0, "", 0
        remote.heads, remote.shared, remote.wordings, remote.withheld = {}, {}, None, ""
