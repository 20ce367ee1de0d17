import pytest
import yaml


@pytest.fixture
def config(machine):
    return machine.folder("user/.hermes") / "config.yaml"


@pytest.mark.parametrize(
    "theirs",
    [
        "# Only a comment\n",
        "model: größer  # mine\n",
        "memory:\n    # On.\n    memory_enabled: true\nmodel: m\n",
        "memory:\n  memory_enabled: true\n  provider: ''  # none yet\n",
        "memory: {memory_enabled: true}\n",
        "\ufeffmodel: m\r\nmemory:\r\n  memory_enabled: true\r\n",
    ],
)
def test_the_provider_is_chosen_and_then_the_file_is_as_it_was(machine, config, theirs):
    config.write_bytes(theirs.encode())
    machine.cli("install", "hermes")
    assert yaml.safe_load(config.read_bytes())["memory"]["provider"] == "munshi"
    machine.cli("uninstall", "hermes")
    assert config.read_bytes() == theirs.encode()


@pytest.mark.parametrize(
    "theirs",
    ["memory:\n", "memory: {}\n", "memory:\n  provider:\n", "model: m", "---\na: 1\n...\n", "{}\n"],
)
@pytest.mark.parametrize("later", ["", "# Mine.\n"])
def test_other_shapes_of_the_section_are_understood(machine, config, theirs, later):
    config.write_text(theirs)
    machine.cli("install", "hermes")
    config.write_text(config.read_text() + later)
    assert yaml.safe_load(config.read_text())["memory"] == {"provider": "munshi"}
    machine.cli("uninstall", "hermes")
    assert "munshi" not in config.read_text()
    assert config.read_text().endswith(later)


def test_settings_that_come_after_ours_stay(machine, config):
    machine.cli("install", "hermes")
    config.write_text(config.read_text() + "  # Mine.\n  nudge_interval: 3\nskin: dark\n")
    machine.cli("uninstall", "hermes")
    memory = {"provider": "", "nudge_interval": 3}
    assert yaml.safe_load(config.read_text()) == {"memory": memory, "skin": "dark"}
    assert "# Mine." in config.read_text()


def test_another_provider_stays_and_the_user_is_told_how_to_switch(machine, config):
    config.write_text(theirs := "memory:\n  provider: other\n")
    assert "hermes config set memory.provider munshi" in machine.cli("install", "hermes").stdout
    machine.cli("uninstall", "hermes")
    assert config.read_text() == theirs


@pytest.mark.parametrize("theirs", ["- a list\n", "memory: 3\n", "a: [\n", "a:\n\tb: 1\n"])
def test_a_file_that_is_not_its_settings_is_refused_whole(machine, config, theirs):
    config.write_text(theirs)
    error = machine.cli("install", "hermes", code=1).stderr
    assert "left as it is" in error
    assert "attribute" not in error
    assert (config.read_text(), list(config.parent.iterdir())) == (theirs, [config])
