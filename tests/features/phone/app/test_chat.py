"""The chat screen in a real browser, with a real node and its companion, a real tool server and a scripted model."""

import base64
import io
import json
import os
import re
import subprocess
import sys
import threading
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from simulations.processes import Process, wait_until
from soulchain import Attachment, Soul
from soulchain.features.chat.api import Say, Tell
from tests.companion import tool_server
from tests.companion.fake_openai import KEY, FakeOpenAi, Reply
from tests.features.phone.app.test_app import MARKUP, go_offline, go_online
from tests.features.tasks.rig import call, done, move, plan

pytestmark = pytest.mark.slow

SCREENS = ["Chat", "Soul", "Notes", "Heartbeat", "Graph", "Devices"]
_HEAR_ANNOUNCEMENTS = """(region) => {
  window.announced = []
  new MutationObserver(() => announced.push(region.textContent))
    .observe(region, { childList: true, subtree: true, characterData: true })
}"""
_CRAMPED = """() => [...document.querySelectorAll("nav a, .composer :is(button, label, textarea), .remember")]
  .filter((each) => {
    const { left, right, bottom, width, height } = each.getBoundingClientRect()
    const isTiny = Math.min(width, height) < 44 || parseFloat(getComputedStyle(each).fontSize) < 11
    return each.checkVisibility() && (left < 0 || right > document.body.clientWidth || bottom > innerHeight || isTiny)
  })
  .map((each) => each.outerHTML)"""


class Model(FakeOpenAi):
    """Chores and tasks ask for JSON, and so take nothing from the conversation's script."""

    def __init__(self):
        super().__init__()
        self.moves = []

    def _next(self, body):
        if "response_format" not in body:
            return super()._next(body)
        is_task = any(name in json.dumps(body) for name in ("ProposedPlan", "ProposedMove"))
        return Reply(json.dumps(self.moves.pop(0)) if is_task else "{}")


@pytest.fixture(scope="module")
def thinking(household):
    laptop, *_ = household
    laptop.run("config", "quiet-hours", "off")
    laptop.run("tool", "add", "trial", "--", sys.executable, tool_server.__file__)
    with Model() as model:
        yield model


@pytest.fixture
def soul(laptop):
    with Soul.open(home=laptop.home) as soul:
        yield soul


@pytest.fixture
def model(thinking, soul):
    thinking.script.clear()
    if not soul.model_setup():
        soul.use_model("openai:scripted", url=thinking.url, key=KEY, context_tokens=32_768)
    wait_until(lambda: soul.thinking().thinker, "the companion has started")
    return thinking


@pytest.fixture
def tools(model, soul):
    """The companion does not wait long for a server that is starting."""

    def are_offered():
        soul.chat("Ready?")
        return "trial__write" in json.dumps(model.requests[-1])

    wait_until(are_offered, "the tool server has started")


@pytest.fixture
def chat(new_phone, laptop):
    """A phone that has just been paired, at the screen that it opens with."""
    new_phone.pair(laptop.words)
    new_phone.wait_in_step()
    return new_phone


def message_field(phone):
    return phone.page.get_by_role("textbox", name="Message")


def say(phone, text):
    message_field(phone).fill(text)
    phone.tap("Send")


def reads(phone, text):
    phone.page.get_by_role("region", name="Conversation").get_by_text(text).first.wait_for()


def is_answered(phone, text):
    """By the log, and not only by the words so far."""
    phone.page.get_by_role("article", name="Wren").get_by_text(text).wait_for()


def logged(laptop, text):
    with Soul.open(home=laptop.home) as soul:
        return [each for each in soul.conversation() if text in each.text]


def photo(size):
    """As a camera saves one: on its side, with a note to turn it, and with the place."""
    picture = Image.frombytes("RGB", (size[0] // 8, size[1] // 8), os.urandom(size[0] * size[1] * 3 // 64))
    exif, saved = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.Orientation] = 6
    exif[ExifTags.IFD.GPSInfo] = {ExifTags.GPS.GPSLatitude: (53.0, 33.0, 1.0), ExifTags.GPS.GPSMapDatum: "Harbour"}
    picture.resize(size).save(saved, "JPEG", exif=exif, quality=95)
    return {"name": "IMG_0001.JPG", "mimeType": "image/jpeg", "buffer": saved.getvalue()}


def test_a_message_says_what_it_waits_for_until_it_is_answered(chat, soul, thinking):
    soul.drop_model()
    say(chat, "Is anyone there?")
    reads(chat, "No device has a model yet")
    chat.check_accessibility()

    soul.use_model("openai:scripted", url=thinking.url, key=KEY, context_tokens=32_768, daily_tokens=10)
    reads(chat, "budget of 10 tokens has too little left")
    chat.no_longer_sees("No device has a model yet")
    say(chat, "And now?")
    reads(chat, "Waits its turn")

    thinking.script += ["Here at last.", "And still here."]
    soul.use_model("openai:scripted", url=thinking.url, key=KEY, daily_tokens="unlimited")
    is_answered(chat, "And still here.")
    shown = chat.page.locator(".bubble, .theirs .prose").all_inner_texts()
    assert shown[-4:] == ["Is anyone there?", "Here at last.", "And now?", "And still here."]
    chat.no_longer_sees("budget")


def test_an_answer_streams_is_announced_once_and_tells_why(chat, model):
    model.script += [Reply(["At the ", "**Café** ", rest := threading.Event(), "Möwe, ", "as ever."])]
    chat.page.locator(".announcer").evaluate(_HEAR_ANNOUNCEMENTS)
    say(chat, "Where does Ada take her tea?")
    reads(chat, "At the Café")
    assert (message_field(chat).input_value(), chat.page.evaluate("announced")) == ("", [])
    chat.check_accessibility()
    rest.set()
    chat.page.wait_for_function("() => announced.length")
    is_answered(chat, "At the Café Möwe, as ever.")

    chat.page.get_by_role("button", name="Why did you say that?").last.tap()
    why = chat.page.get_by_role("dialog")
    why.get_by_text("Written by openai:scripted on laptop").wait_for()
    memory = why.get_by_role("button", name="Ada takes her tea")
    memory.wait_for()
    chat.check_accessibility()
    memory.tap()
    chat.page.get_by_role("button", name="Edit").wait_for()
    assert chat.page.evaluate("announced") == ["Wren: At the **Café** Möwe, as ever."]


def test_the_card_names_the_mood_that_it_answers_in(chat, model, soul, laptop):
    model.script += ["Good morning."]
    say(chat, "Morning")
    is_answered(chat, "Good morning.")
    chat.page.get_by_role("button", name="Why did you say that?").last.tap()
    chat.sees(f"Its mood before your message: {(mood := soul.psyche().mood.label)}")
    chat.tap("Close")
    chat.go_to("Soul")
    chat.sees(f"feels {mood}")
    go_offline(chat, laptop)
    chat.sees(f"felt {mood} when it last answered")
    go_online(chat, laptop)


def test_stop_keeps_what_has_come(chat, model, laptop):
    model.script += [Reply(["Once upon", threading.Event(), " a time"])]
    say(chat, "Tell me a long story")
    reads(chat, "Once upon")
    chat.tap("Stop")
    reads(chat, "stopped")
    assert [(each.text, each.is_cut) for each in logged(laptop, "Once upon")] == [("Once upon", True)]


def test_offline_it_reads_and_writes_and_sends_once_from_two_tabs(chat, model, laptop):
    model.script += ["Frost, I fear.", "Seals! How many?"]
    say(chat, "What will the night bring?")
    is_answered(chat, "Frost, I fear.")
    chat.wait_in_step()
    go_offline(chat, laptop)
    say(chat, "Seals at the lighthouse")
    say(chat, "Written in haste")
    chat.sees("Offline · 2 messages not sent")
    chat.page.get_by_role("button", name="Take back").last.tap()
    chat.sees("Offline · 1 message not sent")
    chat.wait_until_idle()

    chat.page.reload()
    for text in ("Frost, I fear.", "Seals at the lighthouse", "Waits for a connection"):
        reads(chat, text)
    assert message_field(chat).input_value() == "Written in haste"
    assert not any(word in b"".join(chat.stored()) for word in (b"lighthouse", b"haste"))
    chat.check_accessibility()
    chat.page.get_by_role("button", name="Why did you say that?").last.tap()
    chat.sees("The seed and the core memories")
    chat.tap("Close")
    chat.go_to("Devices")
    chat.tap("Unpair this phone")
    chat.sees("1 message has not been sent")
    chat.tap("Close")
    chat.go_to("Chat")

    (tab := chat.page.context.new_page()).goto(chat.url)
    tab.get_by_text("Seals at the lighthouse").wait_for()
    go_online(chat, laptop)
    is_answered(chat, "Seals! How many?")
    tab.get_by_text("Seals! How many?").first.wait_for()
    assert [each.device for each in logged(laptop, "lighthouse")] == ["phone"]
    assert logged(laptop, "haste") == []


def test_a_tool_runs_after_a_yes_and_only_one_that_saw_the_question(chat, model, tools, tmp_path):
    def asks(name, *pieces):
        model.script += [Reply(list(pieces), calls=[("trial__write", {"path": str(tmp_path / name)})]), f"So, {name}."]
        say(chat, f"Write {name}")

    def question_shows(name):
        chat.page.get_by_role("group").filter(has_text=name).get_by_role("button", name="Yes, run it").wait_for()

    asks("tapped")
    question_shows("tapped")
    chat.check_accessibility()
    assert not (tmp_path / "tapped").exists()
    chat.tap("Yes, run it")
    is_answered(chat, "So, tapped.")

    asks("refused")
    chat.tap("No")
    is_answered(chat, "So, refused.")

    asks("typed")
    question_shows("typed")
    say(chat, "Yes")
    is_answered(chat, "So, typed.")
    assert chat.page.locator(".bubble, .theirs .prose").all_inner_texts()[-3:] == ["Write typed", "Yes", "So, typed."]

    asks("early", question := threading.Event())
    model.script += ["Yes to what?"]
    message_field(chat).fill("yes")
    question.set()
    question_shows("early")
    chat.tap("Send")
    is_answered(chat, "Yes to what?")
    assert sorted(each.name for each in tmp_path.iterdir() if each.is_file()) == ["tapped", "typed"]


def test_a_tasks_step_waits_for_a_yes(chat, model, tools, soul, tmp_path):
    writing = call("trial__write", path=str(tally := tmp_path / "tally"))
    model.moves[:] = [plan(writing), done("written"), move(report="No way.")]
    task = soul.start_task("Keep the tally")
    reads(chat, "May the task “Keep the tally” run this on laptop?")
    assert str(tally) in chat.page.get_by_role("group").last.inner_text() and not tally.exists()
    chat.tap("Yes, run it")
    wait_until(lambda: soul.task(task).has_ended, "the task has ended")
    assert tally.read_text() == "ran\n"
    chat.no_longer_sees("May the task")
    reads(chat, "It is so.")


def test_a_photo_loses_its_place_and_its_size_and_a_voice_note_plays(chat, model, laptop):
    model.script += ["A fine heron."]
    taken = photo((4000, 3000))
    assert b"Harbour" in taken["buffer"]
    attach = chat.page.get_by_label("Attach a picture or a recording")
    attach.set_input_files({"name": "plan.pdf", "mimeType": "application/pdf", "buffer": b"%PDF"})
    chat.sees("plan.pdf is no picture")
    attach.set_input_files({"name": "torn.png", "mimeType": "image/png", "buffer": b"\x89PNG"})
    chat.sees("cannot read torn.png")
    chat.tap("Record a voice note")
    chat.sees(re.compile("Recording (?!0:00)"))
    chat.check_accessibility()
    chat.tap("End the recording")
    chat.page.get_by_role("button", name="Remove voice note 1").wait_for()
    chat.page.get_by_label("Take a picture").set_input_files(taken)
    chat.page.get_by_role("button", name="Remove picture 2").wait_for()
    chat.wait_until_idle()
    chat.page.reload()
    chat.page.get_by_role("button", name="Remove picture 2").wait_for()
    say(chat, "What bird is this?")
    is_answered(chat, "A fine heron.")

    note, path = logged(laptop, "What bird")[0].media
    wait_until(lambda: {note, path} <= laptop.tree().keys(), "the folder has both")
    sent = laptop.tree()[path]
    assert (Image.open(io.BytesIO(sent)).size, dict(Image.open(io.BytesIO(sent)).getexif())) == ((1200, 1600), {})
    assert b"Harbour" not in sent and len(sent) <= 1_000_000
    assert any(base64.b64encode(sent).decode() in prompt for prompt in model.prompts)

    chat.page.reload()
    assert (
        chat.page.get_by_alt_text("What you attached").evaluate("(it) => it.decode().then(() => it.naturalWidth)")
        == 1200
    )
    chat.page.get_by_label("Voice note", exact=True).evaluate("(audio) => audio.play()")
    chat.page.wait_for_function("() => document.querySelector('audio').currentTime > 0.2")
    chat.check_accessibility()


def test_an_attached_recording_loses_its_place_and_plays(chat, model, laptop):
    script = [sys.executable, Path(__file__).parents[4] / "phone/test/recordings.py", "make", "mp4", "aac"]
    taken = subprocess.check_output(script)
    assert b"Harbour" in taken
    attach = chat.page.get_by_label("Attach a picture or a recording")
    attach.set_input_files({"name": "torn.mp3", "mimeType": "audio/mpeg", "buffer": b"ID3"})
    chat.sees("cannot read torn.mp3")
    attach.set_input_files({"name": "memo.m4a", "mimeType": "audio/x-m4a", "buffer": taken})
    player = chat.page.get_by_role("list", name="Attached").get_by_label("Voice note", exact=True)
    player.evaluate("(audio) => audio.play()")
    wait_until(lambda: player.evaluate("(audio) => audio.currentTime") > 0.2, "it plays")
    say(chat, "Listen")
    wait_until(lambda: any(path.endswith(".m4a") for path in laptop.tree()), "the folder has it")
    assert not any(b"Harbour" in content for path, content in laptop.tree().items() if path.endswith(".m4a"))


def test_what_others_say_shows_live_and_as_text(chat, model, soul):
    requests, large = [], photo((3000, 2000))["buffer"]
    chat.page.on("request", lambda request: requests.append(request.url))
    model.script += ["\n\n".join([*MARKUP, "[Read more](https://example.org/?tea)"]), "Noted."]
    soul._ask(Say(MARKUP[1], [], "telegram", "71", datetime.now(UTC), is_forwarded=False))
    for text in (*MARKUP, "via telegram"):
        reads(chat, text)
    assert chat.page.locator(".theirs").last.locator("script, img, b").count() == 0
    link = chat.page.get_by_role("link", name="Read more")
    assert "example.org/?tea" in link.evaluate("(it) => getComputedStyle(it, '::after').content")
    assert [url for url in requests if not url.startswith(("blob:", chat.url + "icon"))] == []

    soul.say("From the desk", [Attachment("image/jpeg", large)])
    reads(chat, "from laptop")
    chat.page.get_by_role("button", name="Fetch the picture").tap()
    chat.page.wait_for_function("() => [...document.images].some((it) => it.naturalHeight === 3000)")
    is_answered(chat, "Noted.")
    assert chat.page.evaluate("window.hasRun") is None


def test_a_secret_is_masked_and_a_forget_reaches_the_screen_and_the_field(chat, model, laptop):
    key = "sk-proj-" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z" * 2
    model.script += ["I shall not keep that.", "A marzipan badger it is."]
    say(chat, f"My key is {key}")
    reads(chat, "[secret] stands for a password or key")
    reads(chat, "I shall not keep that.")
    say(chat, "The present is a marzipan badger")
    is_answered(chat, "A marzipan badger it is.")
    assert key not in chat.page.content()

    message_field(chat).fill("Two things:\nwrap the marzipan badger")
    laptop.run("forget", "marzipan badger", "--yes")
    wait_until(lambda: message_field(chat).input_value() == "Two things:", "the field has lost that line")
    chat.wait_in_step()
    is_answered(chat, "I shall not keep that.")
    assert "marzipan" not in chat.page.content()


def test_an_unprompted_message_takes_feedback(chat, soul):
    reasons = ["you said: the radio hums"]
    soul._ask(Tell("hum", date.today(), "share_thought", "A capacitor may cause that hum.", [], reasons, cost=None))
    reads(chat, "A capacitor may cause that hum.")
    chat.page.get_by_role("button", name="Why did you say that?").last.tap()
    chat.sees("you said: the radio hums")
    chat.tap("Close")
    chat.tap("More or less of this")
    chat.check_accessibility()
    chat.page.get_by_role("button", name="Less like this").tap()
    chat.sees("Noted.")
    assert soul.thoughts().eagerness == -1


def test_earlier_days_come_on_demand_and_all_fits_with_large_text(chat, laptop):
    for day in (datetime(2020, 5, 1, 12, tzinfo=UTC) + timedelta(days=n) for n in range(2)):
        entry = {"role": "companion", "time": day.isoformat(), "device": "0" * 16}
        lines = (
            entry | {"id": f"{day:%d}{n:014}", "order": int(day.timestamp()) + n, "text": f"Day {day:%d}, line {n:02}"}
            for n in range(30)
        )
        laptop.write(f"conversations/{day.date()}.jsonl", "".join(json.dumps(each) + "\n" for each in lines))
    reads(chat, "Day 02, line 29")
    assert chat.page.get_by_text("Day 01, line").count() == 0
    while not chat.page.get_by_text("Day 01, line 00").count():
        chat.page.evaluate("document.querySelector('.earlier')?.click()")
    reads(chat, "1 May 2020")

    for width, text_size in ((320, "100%"), (390, "100%"), (390, "200%"), (320, "200%")):
        chat.page.set_viewport_size({"width": width, "height": 700})
        chat.page.evaluate("(size) => { document.documentElement.style.fontSize = size }", text_size)
        assert chat.page.evaluate(_CRAMPED) == []
        assert chat.page.get_by_role("navigation").inner_text().split() == SCREENS
        assert chat.page.locator(".scroller").evaluate("(it) => [it.scrollWidth, it.clientHeight > 300]") == [
            width,
            True,
        ]


def test_a_message_waits_while_the_only_device_with_a_model_is_away(chat, soul, thinking, laptop, tmp_path):
    soul.drop_model()
    with Process(tmp_path, "server") as server:
        server.join(laptop.words)
        server.start(laptop)
        with Soul.open(home=server.home) as there:
            there.use_model("openai:scripted", url=thinking.url, key=KEY, context_tokens=32_768)
        wait_until(lambda: soul.thinking().thinker == "server", "the server thinks")
        server.stop()
        say(chat, "Are you awake?")
        reads(chat, "No device that can think is in reach")

        thinking.script[:] = ["Awake now."]
        server.start(laptop)
        is_answered(chat, "Awake now.")
        chat.no_longer_sees("No device that can think")
    soul.retire_device("server")
