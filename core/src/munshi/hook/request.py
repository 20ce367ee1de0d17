"""A hook's call, as the client describes it."""

import os
from dataclasses import dataclass

from munshi.base.errors import InputError
from munshi.hook.client import PROTOCOL

PROBE = b'{"munshi": "probe"}'
"""The input with which `munshi doctor` runs a hook."""


@dataclass(frozen=True)
class Request:
    """One call of a hook, parsed from what `client.message` sent."""

    release: tuple[int, ...]
    agent: str
    nonce: str
    started: float
    folder: str
    variables: dict[str, str]
    payload: bytes

    @classmethod
    def parse(cls, message: bytes) -> "Request":
        header, _, payload = message.partition(b"\0\0")
        fields = os.fsdecode(header).split("\0")
        if fields[0] != PROTOCOL or len(fields) < 6:
            raise InputError(
                "the hook client speaks another protocol.", hint="Run `munshi install` again."
            )
        _, release, agent, nonce, started, folder, *assignments = fields
        variables = dict(pair.partition("=")[::2] for pair in assignments)
        return cls(release_of(release), agent, nonce, float(started), folder, variables, payload)


def release_of(version: str) -> tuple[int, ...]:
    return tuple(map(int, version.split(".")))
