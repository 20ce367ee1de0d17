"""Noticing that prompts are in a language which the English embedding model cannot read."""

import re
from collections import deque
from collections.abc import Iterator

from munshi import Memory, Sign

_LATEST, _FEWEST = 200, 10
_READ_CHARS = 300  # What follows is more often pasted, and code and logs are in English.
_WORD = re.compile(r"[^\W\d_]+")
_CODE = re.compile(r"```.*?(?:```|$)|`[^`\n]*`|[!-~]*[/_=.][A-Za-z][!-~]*", re.DOTALL)

_ENGLISH = """the and that this these with what why how which when where should would could does
    it its of to for from you your are not have has can please be there"""
# Common words of languages that often go without accents. None is a word of English too.
_OTHER = """el los las una que por para con del como pero esta este hay
    uma nao isso essa esse voce mas em
    le les une est pas pour dans avec qui je nous vous sont cette du au
    der das und ist nicht ein eine ich wir mit auf den zu bitte wie warum sind wird
    il che di della sono questo gli anche perche
    het een niet ik voor dat zijn deze naar
    och att inte jag og ikke jeg det
    nie jest sie jak czy dla bir bu ve ile neden
    yang ini itu dengan untuk tidak saya tolong
    hai hain nahi kya karo mein yeh"""


def language(memory: Memory) -> Iterator[Sign]:
    """Suggest the multilingual embedder where it would help. Munshi still works, so it passes."""
    if not (memory.status().embedder or "").startswith("onnx-"):
        return
    turns = (event.body for event in memory.replay(types=["episode.recorded"]))
    prompts = deque((t["text"] for t in turns if t and t["role"] == "user"), _LATEST)
    judged = [lean for lean in map(_lean, prompts) if lean]
    other = sum(lean > 0 for lean in judged)
    if other >= _FEWEST and 2 * other > len(judged):
        yield Sign(
            f"{other} of {len(judged)} recent prompts seem not to be in English, which is all that "
            "the embedding model reads. For better recall, run "
            "`munshi config set embedder multilingual` and then `munshi rebuild vectors`"
        )


def _lean(prompt: str) -> int:
    """Count a prompt's signs of another language, less its signs of English."""
    words = _WORD.findall(_CODE.sub(" ", prompt[:_READ_CHARS]).lower())
    english, other = _ENGLISH.split(), _OTHER.split()
    return sum((word in other or not word.isascii()) - (word in english) for word in words)
