"""The chat on a desktop. What it shares with the phone's is in tests/features/phone/app/test_chat.py."""

import io
import threading
import wave

import pytest

from soulchain import Soul
from tests.companion.fake_openai import KEY, Reply
from tests.features.phone.app.test_chat import Model, logged, message_field, reads

pytestmark = pytest.mark.slow


def test_enter_sends_and_a_message_that_no_node_takes_stays_in_the_field(desktop, laptop):
    keyboard, field = desktop.page.keyboard, message_field(desktop)
    with Model() as model:
        with Soul.open(home=laptop.home) as soul:
            soul.use_model("openai:scripted", url=model.url, key=KEY)
        model.script += [Reply(["Peas ", rest := threading.Event(), "first."]), "Then beans."]
        keyboard.type("What to sow?")
        keyboard.press("Shift+Enter")
        keyboard.type("It is March")
        keyboard.press("Enter")
        reads(desktop, "Peas")
        rest.set()
        reads(desktop, "Peas first.")
        desktop.check_accessibility()
        assert [each.text for each in logged(laptop, "sow")] == ["What to sow?\nIt is March"]

        laptop.stop()
        desktop.sees("Node stopped")
        field.fill("And after that?")
        field.press("Enter")
        desktop.sees("the message is still here")
        assert field.input_value() == "And after that?"
        laptop.start()
        desktop.wait_in_step()
        field.press("Enter")
        reads(desktop, "Then beans.")
        assert len(logged(laptop, "after that")) == 1


def test_a_recording_can_be_attached(desktop):
    with wave.open(saved := io.BytesIO(), "wb") as silence:
        silence.setparams((1, 2, 8000, 0, "NONE", ""))
        silence.writeframes(bytes(16_000))
    recording = {"name": "memo.wav", "mimeType": "audio/wav", "buffer": saved.getvalue()}
    desktop.page.get_by_label("Attach a picture or a recording").set_input_files(recording)
    desktop.tap("Remove voice note 1")
