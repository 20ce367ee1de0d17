"""What the benchmarks share: throwaway stores, the data, and the results file."""

import hashlib
import json
import os
import shlex
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from munshi import Memory

RESULTS = Path(__file__).with_name("results.json")


def read_lines(path: Path) -> list[dict]:
    return [json.loads(line) for line in path.read_text("utf-8").splitlines() if line.strip()]


def write_lines(path: Path, rows) -> Path:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(json.dumps(row) + "\n" for row in rows)
    return path


def model_setting() -> dict[str, str]:
    return {key: value for key, value in os.environ.items() if key.startswith("MUNSHI_ONNX_")}


def open_store(folder: Path, plugins=(), **settings: str) -> Memory:
    """Default settings but for those given, which are named as their MUNSHI_* variables are."""
    (folder / "project").mkdir(parents=True, exist_ok=True)
    variables = {f"MUNSHI_{name.upper()}": value for name, value in settings.items()}
    environment = model_setting() | variables
    return Memory.open(
        folder / "home", folder / "project", plugins=plugins, environment=environment
    )


@contextmanager
def scratch(keep: Path | None = None) -> Iterator[Path]:
    """A folder for stores. One that is kept saves embedding them again on the next run."""
    if keep:
        keep.mkdir(parents=True, exist_ok=True)
        yield keep.resolve()
    else:
        with tempfile.TemporaryDirectory(prefix="munshi-eval-") as folder:
            yield Path(folder)


def load(memory: Memory, turns) -> None:
    memory.import_from(write_lines(memory.home.with_name("turns.jsonl"), turns), apply=True)
    memory.fetch_model()
    memory.index()


def timed(action) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def fingerprint(*folders: Path) -> str:
    digest = hashlib.sha256()
    for file in sorted(each for folder in folders for each in folder.glob("*.jsonl")):
        digest.update(file.read_bytes())
    return digest.hexdigest()[:12]


def report(name: str, figures: dict, data: list[Path], save: bool) -> None:
    """Print the figures and, if asked, put them in place of this benchmark's last ones."""
    print(json.dumps(figures, indent=2))
    if save:
        commit = subprocess.check_output(
            ["git", "rev-parse", "--short", "HEAD"], cwd=RESULTS.parent, text=True
        ).strip()
        results = json.loads(RESULTS.read_text()) if RESULTS.exists() else {}
        results[name] = {"commit": commit, "data": fingerprint(*data), **figures}
        RESULTS.write_text(json.dumps(dict(sorted(results.items())), indent=2) + "\n")


def ablations(folder: Path, everything: bool) -> dict[str, dict[str, str]]:
    """Settings by label: the defaults, and then each stage switched from its default."""
    variants = {"default": {}, "embedder off": {"embedder": "off"}}
    if everything:
        variants["fusion by RRF"] = {"ranking_fusion": "rrf"}
        for name, on in open_store(folder / "empty").stages().items():
            if name != "rerank" or "MUNSHI_ONNX_RERANKER" in os.environ:
                switch = "recall_stages_off" if on else "recall_stages_on"
                variants[f"{'without' if on else 'with'} {name}"] = {switch: name}
    return variants


def configure(home: Path, settings: dict[str, str]) -> None:
    """Put settings in the file, which is all that the daemon reads."""
    (home / "config.toml").unlink(missing_ok=True)
    for name, value in (model_setting() | settings).items():
        name = name.removeprefix("MUNSHI_").lower()
        dotted = name if name == "embedder" else name.replace("_", ".", 1)
        munshi(home, "config", "set", dotted, value)


def munshi(home: Path, *arguments) -> str:
    command = [Path(sys.executable).with_name("munshi"), *map(str, arguments), "--home", home]
    return subprocess.check_output(
        command, env=clean_environment(home), text=True, stderr=subprocess.DEVNULL
    )


def clean_environment(home: Path) -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("MUNSHI_", "CLAUDE"))}
    return kept | {"CLAUDE_CONFIG_DIR": str(home.with_name("claude"))}


class Hook:
    """The prompt hook as `munshi install` writes it, with a warm daemon behind it."""

    def __init__(self, folder: Path, **settings: str) -> None:
        self.home, self.project = folder / "home", folder / "project"
        # Capture is on, as it is for a user, but nothing else may change the store meanwhile.
        configure(self.home, {"dream_automatic": "false", "git_automatic": "false", **settings})
        munshi(self.home, "install", "claude-code")
        hooks = json.loads((folder / "claude" / "settings.json").read_text())["hooks"]
        self.command = shlex.split(hooks["UserPromptSubmit"][0]["hooks"][0]["command"])[:-2]
        self.environment = clean_environment(self.home)

    def __enter__(self) -> "Hook":
        self.pid = json.loads(munshi(self.home, "daemon", "start", "--json"))["pid"]
        return self

    def __exit__(self, *_) -> None:
        munshi(self.home, "daemon", "stop")
        (self.home / "config.toml").unlink()

    def prompt(self, text: str, session: str | None = None) -> str:
        """What the agent is told. With no session, it is the first prompt of a new one."""
        return self.send("UserPromptSubmit", session or os.urandom(8).hex(), prompt=text)

    def send(self, event: str, session: str, **fields: object) -> str:
        payload = {"hook_event_name": event, "session_id": session, "cwd": str(self.project)}
        payload |= fields
        output = subprocess.check_output(
            self.command, input=json.dumps(payload).encode(), env=self.environment
        )
        return json.loads(output or "{}").get("hookSpecificOutput", {}).get("additionalContext", "")
