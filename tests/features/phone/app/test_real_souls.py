"""The app on folders as projectSoul and OpenClaw make them. tests/vectors/ has the finer cases."""

import json

import pytest

from simulations.processes import Folder, wait_until
from tests.test_reading import CARDS

pytestmark = pytest.mark.slow

FILES = {vector["case"]: vector["files"] for vector in CARDS}
GRAPH = [
    {"type": "entity", "name": "Eve", "entityType": "person", "observations": ["keeps geese ^0123456789ab"]},
    *({"type": "relation", "from": "Ada", "to": f"Evening class {n}", "relationType": "attends"} for n in range(45)),
]
CLAW = FILES["OpenClaw's state folder"] | {
    "workspace/memory/2020-12-27-vet-visit.md": "Salt &amp; pepper: `&amp;`, &lt;b&gt;\n",
    "memory.jsonl": "\n".join(map(json.dumps, GRAPH)),
    **{f"workspace/memory/2020-01-{day:02}.md": f"- Walked for {day} minutes\n" for day in range(1, 21)},
}
FOUNDED = FILES["a newly founded projectSoul"] | {
    "heartbeat/2020-03-02.md": "## 00:04 — soulchain (server)\n- Result: HEARTBEAT_OK\n\n"
    "## 22:00 — Autonomous Heartbeat\n\n## Self-Check\nFine\n\n## 08:00 — Morning\n",
}

BROKEN_WORDS = """() => {
  const [texts, broken] = [document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), []]
  while (texts.nextNode()) {
    for (const { 0: word, index } of texts.currentNode.data.matchAll(/\\p{L}+/gu)) {
      const range = new Range()
      range.setStart(texts.currentNode, index)
      range.setEnd(texts.currentNode, index + word.length)
      if (new Set([...range.getClientRects()].map(({ top }) => top)).size > 1) broken.push(word)
    }
  }
  return broken
}"""


@pytest.fixture(scope="module")
def folders(household, tmp_path_factory):
    laptop, *_ = household
    made = {name: Folder(tmp_path_factory.mktemp("souls") / name) for name in ("claw", "founded")}
    for folder, files in zip(made.values(), (CLAW, FOUNDED), strict=True):
        folder.write_all(files)
        laptop.ask("folder", "add", str(folder.folder))
    return made


def show(phone, tab, folder):
    phone.go_to(tab)
    phone.page.get_by_role("heading", level=1).wait_for()
    phone.page.get_by_role("combobox", name="Folder").select_option(folder)


def travel(phone, zone):
    phone.page.context.new_cdp_session(phone.page).send("Emulation.setTimezoneOverride", {"timezoneId": zone})


def test_openclaws_folder_has_a_card_notes_and_a_graph(folders, phone):
    main = phone.page.get_by_role("main")
    show(phone, "Soul", "claw")
    for text in ("a small bird", "Look before you ask.", "Ada Quill", "Vet visit · 27 December 2020"):
        phone.sees(text)
    phone.check_accessibility()

    phone.open_note("pepper")
    phone.page.get_by_role("dialog").get_by_text("Salt & pepper: &amp;, <b>").wait_for()
    phone.tap("Close")
    phone.search("walked")
    main.get_by_text("for 1 minutes").scroll_into_view_if_needed()
    assert main.evaluate("(main) => main.scrollTop") > 0
    phone.page.get_by_role("searchbox").press_sequentially(" minutes")
    phone.page.wait_for_function("() => document.querySelector('main').scrollTop === 0")
    phone.check_accessibility()

    phone.go_to("Graph")
    phone.tap("Ada")
    phone.tap("Show more (5 left)")
    phone.sees("attends Evening class 44")
    phone.check_accessibility()
    phone.page.get_by_role("searchbox").fill("eve")
    phone.sees("46 entities")
    main.get_by_role("button").first.tap()
    main.get_by_text("keeps geese", exact=True).wait_for()

    travel(phone, "Pacific/Kiritimati")
    today = phone.page.evaluate("new Date().toLocaleDateString('sv')")
    phone.capture("Seals", "Today")
    wait_until(lambda: "Seals" in (folders["claw"].read(f"workspace/memory/{today}.md") or ""), "it is in the note")


def test_a_founded_projectsoul_reads_well_west_of_utc_and_in_large_text(folders, phone):
    main = phone.page.get_by_role("main")
    travel(phone, "America/Los_Angeles")
    show(phone, "Soul", "founded")
    phone.sees("Slow growth")
    assert main.locator("section", has_text="Axioms").get_by_role("listitem").count() == 5

    phone.go_to("Heartbeat")
    phone.sees("Self-Check")
    days = [day.locator("h2, time").all_text_contents() for day in main.locator("section").all()]
    assert days == [["2 March 2020", "08:00"], ["1 March 2020", "22:00", "16:04"]]
    phone.check_accessibility()

    show(phone, "Heartbeat", "main")
    phone.page.evaluate("document.documentElement.style.fontSize = '200%'")
    for tab, text in {"Heartbeat": "Morning check", "Soul": "honesty", "Notes": "Frost", "Graph": "Puffin"}.items():
        phone.go_to(tab)
        phone.sees(text)
        assert phone.page.evaluate(BROKEN_WORDS) == [], tab
    phone.tap("Remember")
    phone.sees("Feeling")
    assert phone.page.evaluate(BROKEN_WORDS) == []
