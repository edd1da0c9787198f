import pytest

from soulchain.features.memory.statements import is_filler


@pytest.mark.parametrize(
    "line", ["Noted.", "Agent: Okay, got it.", "Alles klar", "User: thanks a lot! 👍", "Gut, das merke ich mir."]
)
def test_courtesies_are_filler(line):
    assert is_filler(line)


@pytest.mark.parametrize(
    "line", ["Okay, Tuesday.", "Agent: 42", "Tom got it", "No milk", "done: yes", "Morgen", "Nicht gut", "Tom: yes"]
)
def test_a_line_that_tells_something_is_no_filler(line):
    assert not is_filler(line)
