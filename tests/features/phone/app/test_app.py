"""The phone app in a real browser, against a real node, over HTTPS that the browser really trusts."""

import json
import re
from contextlib import suppress
from datetime import datetime, timedelta

import pytest

from simulations.processes import wait_until
from soulchain.features.memory import entry
from soulchain_protocol.bodies import decompress, open_body
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.records import Record
from soulchain_protocol.token import Token
from tests.features.phone.app.wren import DAILY, GARDEN, SECRET, WALKS

pytestmark = pytest.mark.slow

# Chromium on Linux has no QR detector. This one sees the app's address first, and then the words.
DETECTOR = """
const codes = [location.href, WORDS]
window.BarcodeDetector = class {
  detect = async (video) => video.videoWidth ? codes.splice(0, 1).map((rawValue) => ({ rawValue })) : []
}
"""

MARKUP = [
    "<script>window.hasRun = true</script>",
    '<img src="x" onerror="window.hasRun = true">',
    '<b style="color: red">bold</b>',
    "[tap](javascript:window.hasRun=true)",
    "![picture](/picture.png)",
]


def go_offline(phone, laptop):
    """The node stops too, so that only the service worker can be serving the app."""
    phone.wait_until_kept_for_offline_use()
    laptop.stop()
    phone.page.context.set_offline(True)
    phone.sees("Offline")


def go_online(phone, laptop):
    laptop.start()
    phone.page.context.set_offline(False)
    phone.wait_in_step()


def readable(phone, words):
    """All that someone with the token could read in the phone's storage."""
    keys, found = SoulKeys(Token.parse(words)), phone.stored()
    for value in list(found):
        with suppress(RecordError):
            body = open_body(Record.parse(value), keys)
            found += [body.path.encode(), decompress(body.update)]
    return b"\n".join(found)


def test_offline_edits_of_one_daily_note_end_up_on_both_sides(phone, laptop):
    go_offline(phone, laptop)
    phone.page.reload()
    phone.sees("Wren")
    phone.open_note("frost")
    phone.edit(lambda text: text + "\n- 12:00 — Seals at the lighthouse")
    phone.sees("1 file not sent")
    laptop.append(DAILY, "\n- 12:05 — Quince jam from Tomas")

    phone.page.reload()
    phone.sees("1 file not sent")
    phone.open_note("lighthouse")
    go_online(phone, laptop)

    phone.sees("Quince jam from Tomas")
    wait_until(lambda: "Seals" in (laptop.read(DAILY) or ""), "the laptop has the phone's edit")
    lines = laptop.read(DAILY).splitlines()
    assert sorted(lines[2:]) == [
        "- 08:10 — Frost on the allotment",
        "- 11:45 — The radio hums at last",
        "- 12:00 — Seals at the lighthouse",
        "- 12:05 — Quince jam from Tomas",
    ]
    shown = phone.page.get_by_role("dialog").get_by_role("listitem").all_inner_texts()
    assert [f"- {line}" for line in shown] == lines[2:]
    assert laptop.ask("conflicts") == {"conflicts": []}


def test_words_are_completed_and_corrected_and_never_leave_the_phone(new_phone, laptop):
    phone, words, sent = new_phone, laptop.words.split(), []
    phone.page.on("request", lambda request: sent.append(f"{request.url} {request.post_data}".encode()))
    phone.page.on("websocket", lambda socket: socket.on("framesent", lambda frame: sent.append(frame)))
    field = phone.page.get_by_label("Your words")

    field.fill(words[0][:4])
    phone.tap(words[0])
    assert field.input_value() == f"{words[0]} "
    phone.pair(" ".join([*words[:6], "qqq", *words[7:]]))
    phone.sees(f'did you mean "{words[6]}"?')
    phone.tap("Correct it")
    phone.tap("Pair")
    phone.sees("Wren")
    phone.wait_in_step()

    assert sent
    for traces in (b"".join(sent), b"".join(phone.stored())):
        assert Token.parse(laptop.words).secret not in traces
        assert not re.search(rb"\W+".join(word.encode() for word in words[:3]), traces)
        assert b"allotment" not in traces


def test_each_screen_shows_its_part_of_the_soul(phone):
    for text in ("honesty before comfort", "feels quietly curious", "since: 2026-01-05 · trusted", "shares seeds"):
        phone.sees(text)

    phone.open_note("mowe CAFE")
    assert phone.page.get_by_role("dialog").get_by_text("Ada takes").inner_text().endswith("Café Möwe")
    phone.page.keyboard.press("Escape")

    phone.go_to("Heartbeat")
    phone.sees("all well")
    day = phone.page.locator("section", has_text="Morning check")
    assert day.locator("time").all_inner_texts() == ["08:00", "03:00"]

    phone.go_to("Graph")
    phone.page.get_by_role("img", name="entities, with 1 link").get_by_text("Ada").tap()
    phone.sees("restores radios")
    phone.tap("feeds Puffin")
    phone.sees("sleeps on the amplifier")

    phone.go_to("Devices")
    phone.page.get_by_role("listitem").filter(has_text="laptop").get_by_text("connected").wait_for()


def test_captures_and_a_choice_between_rivals_reach_the_laptop(phone, laptop):
    before = laptop.tree()
    go_offline(phone, laptop)
    phone.capture("Puffin came home", "Feeling")
    phone.capture("Buy a capacitor", "Today")
    phone.open_note("peas")
    phone.edit(lambda text: text.replace("February", "March"))
    phone.tap("Close")
    phone.sees("3 files not sent")
    laptop.write(GARDEN, laptop.read(GARDEN).replace("February", "April"))
    go_online(phone, laptop)

    phone.go_to("Devices")
    phone.page.get_by_role("group", name="phone").get_by_role("button", name="Keep").tap()
    phone.sees("All edits have merged")
    wait_until(lambda: laptop.ask("conflicts") == {"conflicts": []}, "the choice has arrived")
    wait_until(lambda: laptop.read(GARDEN) == "# Garden\n\nSow peas in March.\n", "the file shows it")

    wait_until(lambda: len(laptop.tree()) == len(before) + 2, "the captures have arrived")
    (path, content), (_, note) = sorted(item for item in laptop.tree().items() if item[0] not in before)
    memory = entry.parse(content, path)
    assert (memory.text, memory.tier, entry.render(memory)) == ("Puffin came home", "emotional", content)
    assert re.fullmatch(r"# Notes — [\d-]{10}\n\n- \d\d:\d\d — Buy a capacitor\n", note.decode())


def test_markup_in_a_soul_shows_as_text_and_does_not_run(phone, laptop):
    # The fixture also fails if the policy had to refuse anything, so this does not lean on the policy.
    requests = []
    phone.page.on("request", lambda request: requests.append(request.url))
    script = MARKUP[0]
    laptop.write("memory/2026-03-03.md", "\n\n".join(["Bait", *MARKUP]))
    laptop.write("heartbeat/2026-03-03.md", f"## 09:00 — {script}\n{MARKUP[1]}\n")
    laptop.append("knowledge-graph.jsonl", "\n" + json.dumps({"type": "entity", "name": script, "observations": []}))
    laptop.write("SEED.md", laptop.read("SEED.md").replace("shares_seeds", f"shares_seeds|{script}"))

    phone.sees(script)
    phone.go_to("Heartbeat")
    phone.sees(MARKUP[1])
    phone.go_to("Graph")
    phone.tap(script)
    phone.open_note("bait")
    note = phone.page.get_by_role("dialog")
    for line in MARKUP:
        note.get_by_text(line).wait_for()

    assert note.locator("script, img, b, a").count() == 0
    assert phone.page.evaluate("window.hasRun") is None
    assert set(requests) <= {phone.url + "icon.svg"}


def test_a_forget_empties_the_screen_and_indexeddb_of_it(phone, laptop):
    phone.capture("The surprise is on Friday", "Fact")
    phone.wait_in_step()
    phone.open_note("harbour")
    phone.tap("Edit")
    phone.field.press("Control+End")
    assert readable(phone, laptop.words).count(b"surprise") >= 2

    phone.page.clock.install()
    phone.page.clock.pause_at(datetime.now() + timedelta(seconds=1))  # so that no pause in the typing saves it
    phone.field.press_sequentially("- 11:00 — Gulls")

    laptop.run("forget", "surprise", "--yes")

    phone.sees("the lines that hold it are left out")
    assert phone.field.input_value() == "# Notes — 2026-02-27\n\n- 10:00 — Rain over the harbour\n- 11:00 — Gulls"
    phone.page.clock.resume()
    phone.tap("Done")
    wait_until(lambda: (laptop.read(SECRET) or "").endswith("harbour\n- 11:00 — Gulls"), "the typed line has arrived")
    phone.no_longer_sees("surprise")
    phone.sees("Rain over the harbour")
    wait_until(lambda: b"surprise" not in readable(phone, laptop.words), "the phone has erased it")
    assert b"Rain over the harbour" in readable(phone, laptop.words)


def test_pairing_again_by_camera_after_a_wipe_deletes_nothing(phone, laptop):
    phone.capture("Eleven seals", "Moment")
    wait_until(lambda: any(b"Eleven seals" in content for content in laptop.tree().values()), "it has arrived")
    before = laptop.tree()

    phone.wipe_storage()
    phone.page.add_init_script(DETECTOR.replace("WORDS", json.dumps(laptop.words)))
    phone.open()
    phone.tap("Scan")
    phone.sees("16 of 16")
    phone.tap("Pair")
    phone.go_to("Soul")
    phone.sees("Eleven seals")

    # Once a later edit has reached the folder, so would have any deletion.
    phone.open_note("canal")
    phone.edit(lambda text: text + "- Back again\n")
    wait_until(lambda: "Back again" in (laptop.read(WALKS) or ""), "the laptop has the new phone's edit")
    phone.wait_in_step()
    assert laptop.tree() == before | {WALKS: before[WALKS] + b"- Back again\n"}


def test_another_souls_words_are_refused_and_can_be_taken_back(new_phone, laptop):
    new_phone.pair(Token(bytes(17)).words)
    new_phone.sees("The computer does not know these words")
    new_phone.go_to("Devices")
    new_phone.tap("Unpair this phone")
    new_phone.tap("Unpair")
    new_phone.sees("Bring your soul along")
    assert new_phone.stored() == []

    new_phone.pair(laptop.words)
    new_phone.sees("Wren")


def test_large_media_comes_only_when_it_is_fetched(phone, laptop):
    laptop.write("videos/heron.mp4", b"\0" + bytes(range(256)) * 6000)
    phone.open_note("heron.mp4")
    phone.sees("stays off this device")
    phone.page.get_by_role("button", name="Fetch").tap()
    phone.sees("Save a copy")
