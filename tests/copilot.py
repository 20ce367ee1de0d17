"""What Copilot CLI sends its hooks, and the log that a hook reads beside it."""

import json
from itertools import count
from pathlib import Path

_TIMES = count(1_798_720_000_000)


def payload(folder, session, **fields):
    return {"sessionId": session, "timestamp": next(_TIMES), "cwd": str(folder), **fields}


def stop(folder, session, *events):
    """The end of a turn, whose log holds these events, each a type and its data."""
    log = Path.home() / ".copilot/session-state" / session / "events.jsonl"
    sent = payload(folder, session, transcriptPath=str(log), stopReason="end_turn")
    events += (("hook.start", {"hookType": "agentStop", "input": sent}),)
    log.parent.mkdir(parents=True, exist_ok=True)
    with log.open("a") as file:
        file.writelines(json.dumps({"type": kind, "data": data}) + "\n" for kind, data in events)
    return sent


def conversation(folder, session, prompt, reply):
    said = ("user.message", {"content": prompt}), ("assistant.message", {"content": reply})
    start = payload(folder, session, source="new")
    return [start, payload(folder, session, prompt=prompt), stop(folder, session, *said)]
