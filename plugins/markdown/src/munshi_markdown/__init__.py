"""The memory as Markdown: an export, and a mirror that stays current."""

from collections.abc import Sequence
from pathlib import Path

from munshi import Export, Format, Mirror, Section, Settings, hookimpl

munshi_api = 1


class MirrorSettings(Section, frozen=True):
    """The `[mirror]` settings. The mirror is off until `folder` is set."""

    table = "mirror"

    folder: str = ""
    git_ignore: bool = True

    def __post_init__(self) -> None:
        if self.folder and not Path(self.folder).expanduser().is_absolute():
            raise ValueError("`folder` must be a whole path, such as ~/notes/munshi")


class Markdown(Format):
    """The export format that writes a folder of Markdown pages."""

    name, aliases = "markdown", ("md",)

    def write(self, export: Export) -> None:
        from munshi_markdown.folder import Folder
        from munshi_markdown.vault import Vault

        Vault(Folder(export.folder())).write(export)


@hookimpl
def munshi_settings() -> Sequence[type[Section]]:
    return [MirrorSettings]


@hookimpl
def munshi_formats() -> Sequence[Format]:
    return [Markdown()]


@hookimpl
def munshi_mirrors(settings: Settings) -> Sequence[Mirror]:
    chosen = settings.get(MirrorSettings)
    if not chosen.folder:
        return []
    from munshi_markdown.folder import Folder
    from munshi_markdown.vault import Vault

    folder = Folder(Path(chosen.folder).expanduser().resolve())
    vault = Vault(folder, is_mirror=True, git_ignore=chosen.git_ignore)
    return [
        Mirror(
            name="markdown",
            folder=folder.root,
            refresh=vault.write,
            erase=vault.erase,
            changed=folder.was_edited,
        )
    ]
