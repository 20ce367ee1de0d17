"""The events that plugins append are redacted."""

import dataclasses
import enum
import uuid
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

import msgspec
import pytest

from munshi import Event, InputError

SECRET = "ghp_" + "a1B2c3D4e5" * 4


class Level(enum.StrEnum):
    HIGH = "high"


@dataclasses.dataclass
class Step:
    lines: frozenset[str]


class Deployed(Event, frozen=True, tag="deploys.deployed.v1"):
    note: str
    steps: tuple[Step, ...]
    more: dict[str, Any]
    output: bytes
    password: str
    token: uuid.UUID
    credential: Literal["oauth"]
    level: Level
    at: datetime


class Keyed(Event, frozen=True, tag="deploys.keyed.v1"):
    name: Annotated[str, msgspec.Meta(pattern=r"^\w+$")]


def test_every_string_is_redacted_and_every_type_is_kept(machine, memory):
    def event(secret, private, password):
        more = {secret: [{"deep": (f"use {secret}", 3, None)}]}
        fixed = (uuid.UUID(int=7), "oauth", Level.HIGH, datetime(2024, 1, 1, tzinfo=UTC))
        steps = (Step(frozenset([secret])),)
        return Deployed(f"done{private}", steps, more, secret.encode(), password, *fixed)

    memory.append(event(SECRET, "<private>quince</private>", "Medlar-4-ever"))
    (logged,) = memory.replay(types=["deploys"])
    expected = msgspec.msgpack.decode(msgspec.msgpack.encode(event("[redacted]", "", "[redacted]")))
    assert logged.body | {"type": "deploys.deployed.v1"} == expected
    assert SECRET.encode() not in machine.bytes_on_disk()


def test_an_event_that_masking_would_make_unreadable_is_refused(memory):
    with pytest.raises(InputError, match="holds a secret"):
        memory.append(Keyed(SECRET))
    assert memory.head() == 0
