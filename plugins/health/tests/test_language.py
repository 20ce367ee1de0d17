"""`doctor` suggests the multilingual embedder to those whom it would help, and to no others."""

import pytest

from munshi import Memory

ENGLISH = ["Why does the café's page fail?", "fix `el.con` in die/das.py", "Rename it to 注文"]
OTHER = {
    "Spanish": "Arregla el error que sale con los pedidos",
    "German": "Warum ist der Test so langsam?\n```\nthe job failed with the error that it had\n```",
    "Indonesian": "Tolong perbaiki bug ini",
    "Russian": "Почему падает build?",
    "Chinese": "为什么 test 这么慢？",
    "Hindi": "टेस्ट इतने धीमे क्यों हैं?",
}


def advice(prompts):
    with Memory.open() as memory:
        for prompt in prompts:
            memory.log(prompt, "user")
        return [each for each in memory.check() if each.name == "language"]


@pytest.mark.parametrize("language", OTHER)
def test_it_is_suggested_when_most_prompts_are_in_another_language(embedder, language):
    (found,) = advice([OTHER[language]] * 10 + ENGLISH)
    assert found.ok
    assert "munshi config set embedder multilingual" in found.detail


def test_it_is_not_suggested_for_a_few_or_a_minority_or_once_chosen(machine, embedder):
    assert advice([OTHER["Russian"]] * 9) == []
    assert advice([OTHER["Russian"]] + ENGLISH * 10) == []
    assert advice([OTHER["Russian"]] * 25) != []
    folder = machine.json("config", "get", "onnx.folder")
    machine.configure(embedder="multilingual", onnx__multilingual=folder)
    assert advice([]) == []
