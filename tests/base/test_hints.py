import pytest

from soulchain.base.hints import for_soul


@pytest.mark.parametrize(
    "expected",
    [
        'Run "soulchain --soul wren start FOLDER" or "soulchain --soul wren join FOLDER".',
        "To undo that, run: soulchain --soul wren undo 12ab",
        "  soulchain --soul wren forget --path .env",
        'On another device, run "soulchain join FOLDER". Then run "soulchain --soul wren start" here.',
        'Check that it is on, and run "soulchain doctor" there.',
        '"soulchain --soul wren status" lists what there is.',
        'Run "soulchain start --soul fork".',
        "Upgrade soulchain here. It is not a soulchain store.",
    ],
)
def test_only_commands_for_this_device_name_the_soul(expected):
    written = expected.replace("--soul wren ", "")
    assert (for_soul(written, "wren"), for_soul(written, None)) == (expected, written)
