"""`munshi plugins new`. What it writes is tested and installed in test_packaging.py."""

import tomllib

import pytest


def new(machine, name, code=0):
    return machine.cli("plugins", "new", name, "--kind", "stage", code=code)


@pytest.mark.parametrize("name", ["prefer-notes", "munshi-prefer-notes", "prefer_notes"])
def test_the_package_is_named_for_its_folder(machine, name):
    (folder := machine.project / name).mkdir()  # An empty one is not in the way.
    written = machine.json("plugins", "new", name, "--kind", "stage")
    assert written["folder"] == str(folder)
    assert all((folder / each).is_file() for each in written["files"])
    project = tomllib.loads((folder / "pyproject.toml").read_text())["project"]
    assert list(project["entry-points"]["munshi"].values()) == ["munshi_prefer_notes"]
    assert "munshi_api = 1" in (folder / "src/munshi_prefer_notes/__init__.py").read_text()
    assert not machine.home.exists()


@pytest.mark.parametrize("name", ["", "9lives", "../up", "My Plugin", "a--b", "é", "a" * 41, "a\n"])
def test_a_bad_name_is_refused(machine, name):
    assert "cannot name a plugin" in new(machine, name, code=1).output
    assert list(machine.project.iterdir()) == []


@pytest.mark.parametrize("name", ["git", "claude_code", "recency", "tasks", "recall", "belief"])
def test_a_name_that_would_replace_something_is_refused(machine, name):
    assert "already named" in new(machine, name, code=1).output


@pytest.mark.parametrize("obstacle", ["mine", "mine/README.md"])
def test_what_is_in_the_way_is_left_alone(machine, obstacle):
    (path := machine.project / obstacle).parent.mkdir(exist_ok=True)
    path.write_text("my own")
    assert "already exists" in new(machine, "mine", code=1).output
    assert [each.read_text() for each in machine.project.rglob("*") if each.is_file()] == ["my own"]
