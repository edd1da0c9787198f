import pytest

from tests.companion.scene import in_turn, scene, texts

TOLD = "My colleague Priya is expecting twins. The surprise party is in the boathouse."


@pytest.mark.parametrize(
    ("later", "goes"),
    [
        ("You could take Priya along.", True),
        ("Something calm, with a colleague expecting a child.", True),
        ("Somewhere near the boathouse, before the party.", True),
        ("A walk would be a nice surprise.", False),
        ("A walk, if it stays dry.", False),
    ],
)
def test_a_later_answer_is_forgotten_with_a_message_that_it_repeats(later, goes):
    simulation, devices, _ = scene(script=in_turn("Lovely.", later))
    devices[0].soul.chat(TOLD)
    devices[0].soul.chat("What now?")
    devices[0].soul.forget("twins", confirm=True)
    simulation.settle()
    for device in devices:
        assert (texts(device, "user"), texts(device)) == (["What now?"], [] if goes else [later])
