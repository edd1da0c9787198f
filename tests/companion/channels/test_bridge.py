from itertools import count
from types import SimpleNamespace

import pytest

from soulchain.companion.channels.inbox import GREETING, NO_EDITS, NO_THINKER, UNREADABLE
from soulchain.companion.channels.outbox import NOT_SENT
from soulchain.companion.channels.port import ChannelError, Download, Trouble
from soulchain.companion.mind.model import ModelError, ModelFault
from soulchain.features.channels.api import CODE_LIFETIME_S
from tests.companion.channels.messenger import NAME, OWNER, STRANGER, Messenger
from tests.companion.scene import Tools, all_of, calling, in_turn, scene, texts

LONG = " ".join(f"word{number}" for number in range(100))


def unpaired(count=1, **options):
    simulation, devices, companions = scene(count, thinkers=count, **options)
    messenger = Messenger()
    codes = [messenger.join(companion) for companion in companions]
    for companion in companions:
        companion.model.word_s = 0.001
    simulation.run(10)
    return SimpleNamespace(
        simulation=simulation, run=simulation.run, devices=devices, device=devices[0], companions=companions,
        companion=companions[0], messenger=messenger, write=messenger.write, texts=messenger.texts, codes=codes,
        listener=lambda: next(each for each in companions if each.device.name == messenger.poller),
    )  # fmt: skip


def paired(count=1, **options):
    chat = unpaired(count, **options)
    chat.write(f"/start {chat.codes[-1]}")
    chat.run(5)
    assert chat.texts() == [GREETING]
    chat.messenger.sent.clear()
    return chat


def problems(device):
    return " ".join(problem.message for problem in device.soul.status().problems)


def paths(device, folder):
    return [path for path in device.soul.files() if path.startswith(folder)]


def file(content, media_type="image/jpeg", size_bytes=0):
    async def fetch():
        if isinstance(content, Exception):
            raise content
        return content

    return (Download(media_type, size_bytes, fetch),)


def failing(trouble, is_due, retry_after_s=0):
    def on_send(text):
        if is_due(text):
            raise ChannelError(trouble, "No luck.", retry_after_s)

    return on_send


def test_the_owner_is_answered_once_in_the_one_conversation():
    chat = paired(3)
    chat.write("tea")
    chat.write("cake", downloads=file(b"JFIF"))
    chat.run(60)
    assert chat.texts() == ["About tea", "About cake"] == texts(chat.devices[2])
    assert [chat.device.soul.read(path) for path in paths(chat.device, "media/")] == [b"JFIF"]


@pytest.mark.parametrize("start", [unpaired, paired])
def test_a_stranger_costs_nothing(start):
    chat = start()
    records = len(chat.device.process.core.store.ids)
    for text in ("Hello", "/start", "/start 00", *([f"/start {chat.codes[0]}"] if start is paired else [])):
        chat.write(text, STRANGER, downloads=file(AssertionError("downloaded")))
    chat.run(30)
    assert chat.messenger.sent == chat.messenger.typing == chat.messenger.unconfirmed == []
    assert (chat.companion.model.prompts, len(chat.device.process.core.store.ids)) == ([], records)


def test_a_device_that_expects_nobody_confirms_nothing():
    chat = unpaired()
    chat.run(CODE_LIFETIME_S + 60)
    chat.write(f"/start {chat.codes[0]}")
    chat.run(60)
    assert len(chat.messenger.unconfirmed) == 1 and "channel pair" in problems(chat.device)
    chat.write(f"/start {chat.device.soul.pair_channel(NAME)}")
    chat.run(10)
    assert (chat.texts(), problems(chat.device)) == ([GREETING], "")


def test_a_former_owner_is_neither_heard_nor_written_to():
    chat = paired()
    chat.companion.model.word_s = 2
    chat.write("tea")
    chat.run(2)
    chat.device.soul.pair_channel(NAME)
    chat.write("cake")
    chat.run(60)
    assert (chat.texts(), texts(chat.device, "user")) == ([], ["tea"])


def test_forwarded_words_are_a_quotation_and_are_not_learned():
    chat, fact = paired(), "My sister Ottilie moved to Lisbon last week, and I miss her terribly."
    chat.write(fact, is_forwarded=True)
    chat.run(10)
    assert f"[Forwarded from someone else]\n> {fact}" in all_of(chat.companion.model.prompts[0])
    assert not paths(chat.device, "memories/") and not chat.device.soul.recall("Ottilie")
    chat.write(fact)
    chat.run(10)
    assert paths(chat.device, "memories/")


@pytest.mark.parametrize(
    ("text", "fields", "runs"),
    [("Yes", {}, True), ("no", {}, False), ("yes", {"is_forwarded": True}, False), ("yes", {"is_edit": True}, False)],
)
def test_only_the_owners_own_yes_runs_a_tool(text, fields, runs):
    chat = paired(script=in_turn(calling("send")))
    chat.companion.toolbox = tools = Tools()
    chat.companion.crash()
    chat.write("post it")
    chat.run(15)
    assert chat.texts()[0].startswith("May I run this?")
    chat.write("yes", STRANGER)
    chat.write(text, **fields)
    chat.run(15)
    assert tools.called == ["send"] * runs


def test_what_cannot_be_kept_is_told_and_blocks_nothing():
    chat = paired()
    chat.write("")
    chat.write("fixed", is_edit=True)
    chat.write("a", downloads=file(AssertionError("downloaded"), "application/pdf"))
    chat.write("b", downloads=file(AssertionError("downloaded"), size_bytes=21 << 20))
    chat.write("c", downloads=file(ChannelError(Trouble.PASSING, "No luck.")))
    chat.write("d", downloads=file(b""))
    chat.write("tea")
    chat.run(60)
    unreadable, edit, *notes, answer = chat.texts()
    assert (unreadable, edit, answer, chat.messenger.unconfirmed) == (UNREADABLE, NO_EDITS, "About tea", [])
    for note, cause in zip(notes, (UNREADABLE, "larger than 20 MB", "No luck", "empty"), strict=True):
        assert note.startswith("That message was not kept.") and cause in note


def test_a_message_is_not_dropped_while_the_owner_cannot_be_told():
    chat = paired()
    chat.messenger.on_send = failing(Trouble.PASSING, lambda text: True)
    chat.write("")
    chat.run(100)
    chat.messenger.on_send = lambda text: None
    chat.run(100)
    assert chat.texts() == [UNREADABLE]


@pytest.mark.parametrize("trouble", [Trouble.REFUSED, Trouble.PASSING])
def test_an_answer_that_cannot_be_sent_is_told_and_blocks_nothing(trouble):
    chat = paired()
    chat.messenger.on_send = failing(trouble, lambda text: "poison" in text)
    chat.write("poison")
    chat.write("tea")
    chat.run(30)
    assert chat.texts() == [NOT_SENT, "About tea"]


@pytest.mark.parametrize("trouble", list(Trouble))
def test_answers_wait_out_an_outage_in_order(trouble):
    chat = paired()
    chat.messenger.on_send = failing(trouble, lambda text: True)
    chat.write("tea")
    chat.write("cake")
    chat.run(300)
    assert "No luck" in problems(chat.device)
    chat.messenger.on_send = lambda text: None
    chat.run(400)
    assert (chat.texts(), problems(chat.device)) == (["About tea", "About cake"], "")


@pytest.mark.parametrize("pause_s", [20, 200])
def test_a_rate_limit_is_obeyed(pause_s):
    chat, tries_s = paired(), []
    is_due = lambda text: tries_s.append(chat.simulation.now_s) or len(tries_s) == 1  # noqa: E731
    chat.messenger.on_send = failing(Trouble.PASSING, is_due, pause_s)
    chat.write("tea")
    chat.run(300)
    assert chat.texts() == ["About tea"] and tries_s[1] - tries_s[0] >= pause_s


def test_a_broken_device_leaves_the_channel_to_another_and_says_so():
    chat = paired(2)
    first = chat.listener().device
    chat.messenger.broken[first.name] = ChannelError(Trouble.BROKEN, "The token is revoked.")
    chat.run(40)
    chat.write("tea")
    chat.run(10)
    assert chat.texts() == ["About tea"] and chat.listener().device is not first
    assert "revoked" in problems(first)
    chat.messenger.broken.clear()
    chat.run(70)
    assert problems(first) == ""


def test_another_device_goes_on_with_a_long_answer_where_it_stopped():
    chat = paired(2, script=in_turn(LONG))
    first = chat.listener().device

    def break_down(text):
        chat.messenger.broken[first.name] = ChannelError(Trouble.PASSING, "No internet.")

    chat.messenger.on_send = break_down
    chat.write("tea")
    chat.run(90)
    assert "".join(chat.texts()) == LONG and len({device for device, _, _ in chat.messenger.sent}) == 2


def test_a_send_is_not_repeated_when_the_lease_moves_in_the_middle_of_it():
    chat = paired(2, script=in_turn(LONG))
    other = next(each for each in chat.devices if each is not chat.listener().device)
    chat.messenger.on_send = lambda text: other.process.core.leases.set_preferred(True) or other.process.wake()
    chat.write("tea")
    chat.run(90)
    assert "".join(chat.texts()) == LONG and len({device for device, _, _ in chat.messenger.sent}) == 2


def test_typing_shows_until_the_answer_is_there():
    chat = paired()
    chat.companion.model.word_s = 5
    chat.write("tea")
    chat.run(120)
    assert chat.messenger.typing == [OWNER.id] * 4


def test_the_owner_learns_once_why_no_answer_comes():
    chat = paired(script=lambda prompt: ModelError(ModelFault.SETUP, "The key is wrong."))
    chat.write("tea")
    chat.run(120)
    assert len(chat.texts()) == 1 and "The key is wrong." in chat.texts()[0]


def test_the_owner_learns_once_that_no_model_is_in_reach():
    chat = paired()
    del chat.companion.parts[0]
    chat.companion.crash()
    for text in ("tea", "cake"):
        chat.write(text)
        chat.run(30)
    assert chat.texts() == [NO_THINKER]


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["companion", "node"])
def test_a_kill_at_any_step_loses_nothing_and_repeats_at_most_one_part(victim):
    answer, repeats = "\n".join(letter * 150 for letter in "ab"), 0
    for step in count():
        chat, steps = paired(2, script=lambda prompt: answer), count()
        companion, killed = chat.listener(), []

        def kill(companion=companion, killed=killed, steps=steps, step=step):
            if next(steps) == step:
                killed.append(True)
                companion.crash() if victim == "companion" else companion.device.crash()

        companion.on_step = kill
        chat.write("tea")
        chat.run(5)
        if not killed:
            break
        chat.run(30)
        parts = list(dict.fromkeys(chat.texts()))
        assert "".join(parts) == answer and len(chat.texts()) - len(parts) <= 1, step
        assert texts(next(each for each in chat.devices if each.is_running), "user") == ["tea"], step
        repeats += len(chat.texts()) - len(parts)
    assert step > 20 and repeats <= 2 * len(parts)  # just before a part's note is stored, and before it has synced
