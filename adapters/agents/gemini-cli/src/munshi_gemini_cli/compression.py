"""Recognition of a compression in a chat file, since no hook reports an automatic one.

Gemini CLI appends the summary as a prompt, then a fixed reply, then a copy of each message that it
keeps, and then a row that is no message.
"""

import mmap
from pathlib import Path

FIXED_REPLY = "Got it. Thanks for the additional context!"

# Quotes inside a message are escaped, so a message that cites such a row does not match.
_ROW_END = f'"type":"gemini","content":[{{"text":"{FIXED_REPLY}"}}]'.encode()


def latest_compression(chat: Path) -> str | None:
    """Return the id and time of the chat's latest compression, as its row has them, if any."""
    if not (chat.is_file() and chat.stat().st_size):
        return None
    with chat.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as rows:
        end = rows.rfind(_ROW_END)
        return None if end < 0 else rows[rows.rfind(b"\n", 0, end) + 1 : end].decode("latin-1")
