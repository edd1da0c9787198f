"""The real app under Textual's pilot, which needs asyncio."""

import asyncio
import io
import time
from dataclasses import replace
from datetime import UTC, date, datetime, timedelta
from functools import partial

import pytest
from click.testing import CliRunner
from filelock import FileLock

from simulations.processes import wait_until
from soulchain import Entity, Relation, Soul
from soulchain.base.errors import UserError
from soulchain.base.world import World
from soulchain.features.activity.anatomy import MEANINGS, REGIONS
from soulchain.features.companion.api import SetModel
from soulchain.frontends.cli import main
from soulchain.frontends.monitor import inner, panels
from soulchain.frontends.monitor.app import VIEWS, Monitor, Panel
from soulchain.frontends.monitor.brain import Brain
from soulchain.frontends.monitor.source import look
from soulchain.sync.home import Home
from tests.companion.fake_openai import FakeOpenAi
from tests.features.thoughts.thinking import CAUSE, QUESTION, Thinking

DAY_S = 86400
PATIENCE_S = 60


def seed(mood):
    blocks = f"@META{{\n  project:Wren\n}}\n\n@KERN{{\n  1:honesty\n}}\n\n@STATE{{\n  mood:{mood}\n}}\n"
    return f"#SEED v0.3\n#born:2026-01-05 #sessions:3\n\n{blocks}"


def text_of(app, name):
    widget = app.query_one(f"#{name}")
    return (widget.body if isinstance(widget, Panel) else widget).render().plain


async def shows(pilot, name, text):
    deadline_s = time.monotonic() + PATIENCE_S
    while text not in (shown := text_of(pilot.app, name)):
        assert time.monotonic() < deadline_s, f"{name} shows {shown!r}"
        await pilot.pause(0.05)


async def seen(pilot, key, name):
    await pilot.press(key)
    return text_of(pilot.app, name)


def watch(home, scenario, size=(80, 24)):
    async def run():
        async with Monitor(home, look(home)).run_test(size=size) as pilot:
            await scenario(pilot)

    asyncio.run(run())


def test_it_shows_the_soul_its_devices_and_conflicts_and_leaves_the_lock_free(house):
    laptop, server = house.pair({"SEED.md": seed("calm"), "plan.md": "Meet at noon.\n"})
    laptop.write("plan.md", "Meet at one.\n")
    server.write("plan.md", "Meet at two.\n")
    house.meet(laptop, server)
    laptop.soul.add_entities([Entity("Ada", "person", ["likes tea"])])
    laptop.soul.add_relations([Relation("Ada", "owns", "Puffin")])
    house.settle()
    lacks = next(device.lacks for device in laptop.soul.devices() if device.name == "server")
    laptop.stop()

    async def scenario(pilot):
        await shows(pilot, "banner", "No node is running")
        assert "5 Chain (1)" in text_of(pilot.app, "tabs")
        assert lacks and f"○ server  {lacks} changes behind" in await seen(pilot, "n", "devices")
        assert "server: Meet at two." in text_of(pilot.app, "conflicts")
        assert "bond" in (await seen(pilot, "c", "character")).lower()
        assert all(word in text_of(pilot.app, "soul") for word in ("Wren", "1 honesty", "mood calm"))
        assert await seen(pilot, "g", "entities") == "Ada  person, 1 observation\n └─ owns → Puffin"
        await pilot.press("left")
        await shows(pilot, "banner", "Replay")
        with FileLock(laptop.home.directory / "lock", timeout=0):
            await pilot.press("q")

    watch(laptop.home, scenario)


def test_the_card_names_one_mood_once_the_soul_has_talked(house):
    laptop = house.add("laptop", {"SEED.md": seed("restless")})
    laptop.soul.observe("I am so sad and miserable, my dog Biscuit died today.", "I am sorry.")
    house.settle()
    mood = laptop.soul.psyche().mood.label
    laptop.stop()

    async def scenario(pilot):
        assert f"Mood {mood}" in await seen(pilot, "c", "character")
        assert "Wren" in text_of(pilot.app, "soul") and "restless" not in text_of(pilot.app, "soul")

    watch(laptop.home, scenario)


def test_the_arrow_keys_replay_the_days_on_which_something_changed(house, monkeypatch):
    def nine_days_ago_ns():
        return time.time_ns() - 9 * DAY_S * 10**9

    with monkeypatch.context() as patch:
        patch.setattr("soulchain.node.open_store.World", partial(World, clock_ns=nine_days_ago_ns))
        laptop = house.add("laptop", {"SEED.md": seed("new")})
    for days_ago, mood in ((4, "restless"), (0, "content")):
        laptop.clock_offset_s = -days_ago * DAY_S
        laptop.soul.write("SEED.md", seed(mood))
        laptop.soul.add_entities([Entity(f"Friend when {mood}", "person")])
        house.settle()
    laptop.stop()

    async def scenario(pilot):
        await pilot.press("c", "left", "left")
        await shows(pilot, "past-soul", "mood restless")
        assert f"{date.today() - timedelta(days=4):%d %B}" in text_of(pilot.app, "banner")
        assert text_of(pilot.app, "past-entities") == "Friend when restless  person, 0 observations"
        assert "edited SEED.md · laptop +1 -1" in text_of(pilot.app, "changes")
        await pilot.press("left", "left", "left")
        await shows(pilot, "past-soul", "mood new")
        await pilot.press("right")
        await shows(pilot, "past-soul", "mood restless")
        await pilot.press("escape")
        await shows(pilot, "banner", "No node")
        assert "mood content" in text_of(pilot.app, "soul")

    watch(laptop.home, scenario)


def test_it_follows_a_node_that_starts_and_stops(process):
    laptop = process("laptop")
    laptop.write("SEED.md", seed("calm"))
    Soul.init(laptop.folder, home=laptop.home, device="laptop").close()

    async def scenario(pilot):
        await asyncio.to_thread(laptop.start)
        await shows(pilot, "banner", "Live")
        laptop.write("SEED.md", seed("bright"))
        await shows(pilot, "events", "Saved SEED.md")
        assert set(pilot.app.query_one(Brain).glows) == {"Self"}
        await pilot.press("4")
        await shows(pilot, "soul", "mood bright")
        assert await asyncio.to_thread(laptop.stop) == 0
        await shows(pilot, "banner", "No node is running")

    watch(Home.find(root=laptop.home), scenario)


@pytest.mark.parametrize("has_node", [True, False])
def test_a_forget_reaches_the_day_that_is_replayed(process, monkeypatch, has_node):
    monkeypatch.setattr("soulchain.frontends.monitor.app.CONTENTS_EVERY_S", 0.5)
    laptop = process("laptop")
    laptop.write("SOUL.md", "The code is zq4471\nOil the gate\n")
    Soul.init(laptop.folder, home=laptop.home, device="laptop").close()
    if has_node:
        laptop.start()

    async def scenario(pilot):
        await shows(pilot, "banner", "Live" if has_node else "No node is running")
        await pilot.press("r")
        await shows(pilot, "past-soul", "zq4471")
        await asyncio.to_thread(laptop.run, "forget", "zq4471", "--yes")
        await asyncio.to_thread(wait_until, lambda: "zq4471" not in text_of(pilot.app, "past-soul"), "it is gone")
        assert "Oil the gate" in text_of(pilot.app, "past-soul")

    watch(Home.find(root=laptop.home), scenario)


@pytest.mark.parametrize("had_node", [False, True])
def test_what_it_can_no_longer_read_leaves_the_screen(process, monkeypatch, had_node):
    monkeypatch.setattr("soulchain.frontends.monitor.app.CONTENTS_EVERY_S", 0.5)
    monkeypatch.setattr("sys.stdin", io.StringIO())  # as the command does
    laptop = process("laptop")
    laptop.write("SOUL.md", "The code is zq4471\nOil the gate\n")
    laptop.environment["SOULCHAIN_PASSPHRASE"] = "made-up"
    with Soul.init(laptop.folder, home=laptop.home, device="laptop", passphrase="made-up") as soul:
        soul.add_entities([Entity("zq4471", "code")])
    if had_node:
        laptop.start()
    monkeypatch.setenv("SOULCHAIN_PASSPHRASE", "made-up")

    async def scenario(pilot):
        monkeypatch.delenv("SOULCHAIN_PASSPHRASE")
        assert "zq4471" in await seen(pilot, "g", "entities") and "zq4471" in await seen(pilot, "c", "soul")
        if had_node:
            await shows(pilot, "banner", "Live")
            await asyncio.to_thread(laptop.stop)
        await asyncio.to_thread(laptop.run, "forget", "zq4471", "--yes")
        await shows(pilot, "banner", "passphrase")
        await shows(pilot, "soul", "Hidden")
        for key in "1234567":
            await pilot.press(key)
            assert "zq4471" not in pilot.app.export_screenshot()
        await asyncio.to_thread(laptop.start)
        await pilot.press("c")
        await shows(pilot, "soul", "Oil the gate")

    watch(Home.find(root=laptop.home), scenario)


def test_a_souls_text_is_never_markup_or_control_characters(house):
    markup = "[@click=app.quit][b]x[/nothing] :smile:"
    laptop = house.add("laptop", {"SEED.md": seed(f"{markup}\x1b]0;title\x07\x9b2J\u202e")})
    laptop.soul.add_entities([Entity(f"{markup}\x1b[2J\r\nfake line", "person")])
    house.settle()
    laptop.stop()

    async def scenario(pilot):
        for key, name in (("c", "soul"), ("g", "entities")):
            assert markup in await seen(pilot, key, name)
            assert text_of(pilot.app, name).replace("\n", "").isprintable()
        assert "\n" not in text_of(pilot.app, "entities")

    watch(laptop.home, scenario)


@pytest.mark.parametrize(("count", "last"), [(panels.LINES_MAX, "x…"), (10**9, "… and more")])
def test_a_panel_is_bounded(count, last):
    lines = panels.page(panels.line("x" * 10**4) for _ in range(count)).plain.splitlines()
    assert len(lines) <= panels.LINES_MAX + 1
    assert lines[-1].endswith(last)


def test_it_refuses_a_keeper(house, tmp_path):
    Soul.join(house.add("laptop").soul.keeper_credential(), home=tmp_path / "keeper").close()
    with pytest.raises(UserError, match="keeper"):
        look(Home.find(root=tmp_path / "keeper"))


def test_it_refuses_a_pipe():
    result = CliRunner().invoke(main, ["monitor"])
    assert (result.exit_code, "needs a terminal" in result.stderr) == (1, True)


def test_a_key_steps_through_the_folders(house):
    laptop = house.add("laptop", {"SEED.md": seed("calm")})
    (work := house.root / "work").mkdir()
    (work / "SEED.md").write_text(seed("busy"))
    laptop.soul.add_folder(work, "work")
    house.settle()
    laptop.stop()

    async def scenario(pilot):
        await pilot.press("c")
        for mood, folder in (("calm", "main"), ("busy", "work"), ("calm", "main")):
            await shows(pilot, "soul", f"mood {mood}")
            assert pilot.app.query_one("#soul").border_subtitle == folder
            await pilot.press("f")

    watch(laptop.home, scenario)


@pytest.mark.parametrize("size", [(80, 24), (200, 60)])
def test_each_view_opens_by_number_and_by_letter_and_every_region_is_named(house, size):
    (laptop := house.add("laptop", {"SEED.md": seed("calm")})).stop()

    async def scenario(pilot):
        brain = pilot.app.query_one(Brain)
        assert [each.name for each in REGIONS if f" {each.name} " not in brain.render().plain] == []
        assert brain.glows == {}
        for keys in ("1234567", "bwrcnig"):
            for key, view in zip(keys, VIEWS, strict=True):
                await pilot.press(key)
                assert pilot.app.query_one("ContentSwitcher").current == view

    watch(laptop.home, scenario, size)


def test_a_region_fades_and_is_told_apart_without_colours(house):
    (laptop := house.add("laptop", {"SEED.md": seed("calm")})).stop()
    quiet, now = look(laptop.home).activity, datetime.now(UTC)
    ages_s = {"Voice": 0, "Mood": quiet.glow_s / 2, "Sync": quiet.glow_s}
    lit = [replace(it, lit_at=now - timedelta(seconds=ages_s.get(it.name, DAY_S))) for it in quiet.regions]

    async def scenario(pilot):
        dark = (brain := pilot.app.query_one(Brain)).render().plain
        brain.show(replace(quiet, regions=lit))
        assert set(brain.glows) == {"Voice", "Mood"} and brain.glows["Voice"] > brain.glows["Mood"]
        assert brain.render().plain != dark

    watch(laptop.home, scenario)


def test_it_shows_the_thinking_device_from_another_and_calls_no_model(process):
    server, laptop = process("server"), process("laptop")
    server.write("notes/boat.md", "The boat is called Puffin.\n")
    laptop.join(server.init())
    server.start()
    laptop.start(server)

    async def scenario(pilot):
        await shows(pilot, "events", "● Answered")
        assert " · server\n" in text_of(pilot.app, "events")
        await shows(pilot, "banner", "thinks on server")
        assert {"Hearing", "Recall", "Voice"} <= {each.name for each in soul.activity().regions if each.lit_at}
        assert "I have answered." in await seen(pilot, "w", "monologue")
        assert "Needs met" in await seen(pilot, "i", "drives")

    with FakeOpenAi() as model, Soul.open(home=server.home) as thinker, Soul.open(home=laptop.home) as soul:
        thinker._ask(SetModel(model.setup()))
        soul.chat("What is the boat called?")
        watch(Home.find(root=laptop.home), scenario)
        assert len([each for each in model.requests if "response_format" not in each]) == 1


def test_a_thought_is_whispered_and_its_message_listed():
    life = Thinking()
    life.say(QUESTION)
    life.find(CAUSE, 3600)
    (thought,) = (thoughts := life.soul.thoughts()).pool
    whispered = [each.plain for each in inner.whisper(life.soul.activity(), thoughts)]
    assert any(each.endswith(f"{thought.text} I have told you.") for each in whispered)
    assert [each.plain for each in inner.impulses(thoughts)][1] == CAUSE


def test_all_that_the_companion_does_has_a_whisper():
    assert {name for name in MEANINGS if "." in name} <= set(inner.WHISPERS) <= set(MEANINGS)
