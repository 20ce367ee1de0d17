"""How the time to read a text grows with its length, when it is written to be slow to read.

    python eval/hostile.py [--save]

The text is four times as long the second time, so linear growth is 4 and quadratic is 16.
"""

import argparse
from collections.abc import Callable
from functools import partial

from harness import open_store, report, scratch, timed
from munshi import Memory, Toolbox, Turn, own_words, redact, sentences, terms
from munshi.episodes.exchanges import remaining
from munshi.text.block import OPENING, one_line, without_blocks
from munshi.text.gist import best_span, title

SIZE = 40_000
PIECES = [
    *"a1 \n\t.=-_<>`'\"“(/:;,#|&密",
    *("a ", "A_", "aB", "1.", "a=", "a/", "a.b", "\n ", "a\n", ". A", '" a. B', "```", '"""'),
    *("password", "password: ", "token=", 'key="', "sk-", "eyJ", "ghp_", "://a:", "bearer "),
    *("-----BEGIN ", "-----BEGIN PRIVATE KEY", "PRIVATE KEY", "curl ", "mysql ", "A_KEY="),
    *(
        "password is ",
        "password a b c d e f g h i ",
        "key ",
        "pin ",
        "密码",
        'password="',
        "token(a",
    ),
    *("password: a1b2c3 ", "a1b2c3d is the password ", "password|\n", "a,pw\n", "value=", "pw=\\"),
    *(
        "login a ",
        "user a/",
        "use a / ",
        "admin / ",
        ":5432:a",
        "://a:b/",
        "cookie: a",
        "$2b$",
        "ask_",
    ),
    *(
        "echo a | ",
        "curl -u ",
        "login -",
        "-u a ",
        "\x1b[1",
        "kind: Secret\ndata:\n a: b\n",
        "sk-1",
    ),
    *(
        "`<private>` ",
        "```\n<private> a",
        "the <private> tag ",
        "</private>",
        "<pri<private>",
        "~~~",
    ),
    *("<private>", "<private ", "<abc>", "<abc ", "<system-reminder>", "<ide_a>", "<hook_context>"),
    *('<file name="', "<<A\n", "<<", "; a=b ", "run ", OPENING, "=== ", "says: ", "here is the "),
    *("always ", "Always use tabs. ", "never use a, ", "not ", "instead of ", "we decided to "),
    *("Always use tool{n}. ", "The limit is {n}. ", "remove rule {n}. "),
]


def readers(memory: Memory) -> dict[str, Callable[[str], object]]:
    from munshi_claude_code.turns import prompt_turn as claude_code
    from munshi_gemini_cli.turns import prompt_turn as gemini_cli
    from munshi_pi.turns import prompt_turn as pi

    return {
        "redaction": lambda text: redact(f"password <private> tag - / {text}"),
        "failures": lambda text: Toolbox(shells=(), writers=()).turn("sh", {}, error=text),
        "echoes": without_blocks,
        "quoting": lambda text: one_line(text, len(text)),
        "pasted text": own_words.__wrapped__,
        "sentences": lambda text: list(sentences(text)),
        "terms": terms,
        "excerpts": lambda text: (best_span(text, 300), title(text), remaining(text)),
        "commands": lambda text: Toolbox(shells=("sh",), writers=()).turn("sh", {"command": text}),
        "hosts": lambda text: (claude_code(text, None), gemini_cli(text), pi(text)),
        "extraction": lambda text: extract(memory, text),
    }


def extract(memory: Memory, text: str) -> None:
    memory = memory.named(f"project {memory.head()}", new=True)
    memory.import_turns([Turn(text=f"x {text}", role="user")])
    memory.dream(dry_run=True)


def growth(read: Callable[[str], object], piece: str) -> tuple[float, float]:
    whole = "".join(piece.replace("{n}", str(n)) for n in range(4 * SIZE // len(piece)))
    texts = [f"{whole[:size]}!" for size in (SIZE, 4 * SIZE)]
    short, long = (min(timed(partial(read, text)) for _ in range(2)) for text in texts)
    return long / max(short, 0.002), long  # Anything quicker is mostly noise.


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", action="store_true")
    figures = {}
    with scratch() as folder:
        for name, read in readers(open_store(folder, embedder="off")).items():
            found = {piece: growth(read, piece) for piece in PIECES}
            steepest, slowest = (max(found, key=lambda p, n=n: found[p][n]) for n in (0, 1))
            figures[name] = {
                "steepest": [steepest, round(found[steepest][0], 1)],
                "slowest, in ms": [slowest, round(1000 * found[slowest][1])],
            }
    report("hostile", figures, [], parser.parse_args().save)
