"""Carry every package under plugins/ and adapters/ inside the munshi distribution.

Members land in a folder of their own, reached through a .pth file. A member that is also installed
separately therefore shadows its bundled copy without sharing a file with it, and can be removed.
"""

import tomllib
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from hatchling.metadata.plugin.interface import MetadataHookInterface

BUNDLE = "_munshi_bundled"


def manifests(root: str) -> list[Path]:
    return sorted(
        manifest
        for members in ("adapters/*/*", "plugins/*")
        for manifest in Path(root).glob(f"{members}/pyproject.toml")
    )


class RepublishEntryPoints(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        projects = [tomllib.loads(file.read_text("utf-8")) for file in manifests(self.root)]
        metadata["entry-points"] = {
            "munshi.bundled": {
                name: target
                for project in projects
                for name, target in project["project"]["entry-points"]["munshi"].items()
            }
        }


class BundleMembers(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        sources = [manifest.with_name("src") for manifest in manifests(self.root)]
        editable = version == "editable"
        self.scratch = TemporaryDirectory()
        pth = Path(self.scratch.name, f"{BUNDLE}.pth")
        pth.write_text(
            "".join(f"{line}\n" for line in (sources if editable else [BUNDLE])), "utf-8"
        )
        included = build_data["force_include"]
        included[str(pth)] = pth.name
        if not editable:
            # Hooks name this copy, whose path does not change with the version of Python.
            for name in ("client.py", "relay.py", "named_pipe.py"):
                script = Path(self.root, "core/src/munshi/hook", name)
                build_data["shared_data"][str(script)] = f"libexec/munshi/hook/{name}"
            for source in sources:
                for file in source.rglob("*"):
                    if file.is_file() and "__pycache__" not in file.parts:
                        included[str(file)] = f"{BUNDLE}/{file.relative_to(source).as_posix()}"

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self.scratch.cleanup()
