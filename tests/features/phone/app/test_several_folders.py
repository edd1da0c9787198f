"""The phone app with a soul of two folders."""

import json

import pytest

from simulations.processes import Folder, wait_until

pytestmark = pytest.mark.slow

ENTITY = {"type": "entity", "name": "Billing", "entityType": "service", "observations": []}


def choose(place, folder):
    place.get_by_role("combobox", name="Folder").select_option(folder)


def test_every_folder_is_shown_searched_and_written_to(phone, laptop, tmp_path):
    assert phone.page.get_by_role("combobox").count() == 0
    work = Folder(tmp_path / "work")
    work.write_all({"IDENTITY.md": "- **Name:** Kite\n", "knowledge-graph.jsonl": json.dumps(ENTITY)})
    work.write("MEMORY.md", "- the gateway is at work\n")
    laptop.write("MEMORY.md", "- the gateway is at home\n")
    laptop.ask("folder", "add", str(work.folder))

    phone.search("gateway")
    for text in ("2 results", "in main", "in work"):
        phone.sees(text)
    choose(phone.page, "work")
    phone.open_note("gateway")
    phone.sees("MEMORY.md in work")
    phone.edit(lambda text: text + "- on port 8443\n")
    phone.tap("Close")
    wait_until(lambda: "8443" in work.read("MEMORY.md"), "the edit reaches its folder")

    phone.go_to("Soul")
    phone.sees("Wren")
    choose(phone.page, "work")
    phone.sees("Kite")
    phone.page.reload()
    phone.go_to("Graph")
    phone.sees("Billing")
    phone.capture("Deploys are on Fridays", "Fact")
    wait_until(lambda: b"Fridays" in b"".join(work.tree().values()), "the memory is in the chosen folder")

    phone.tap("Remember")
    phone.page.get_by_label("What to remember").fill("The quinces are ripe")
    choose(phone.page.get_by_role("dialog"), "main")
    phone.tap("Keep")
    wait_until(lambda: b"quinces are ripe" in b"".join(laptop.tree().values()), "the memory is in the first folder")
    assert b"Fridays" not in b"".join(laptop.tree().values()) and b"quinces" not in b"".join(work.tree().values())
    assert laptop.read("MEMORY.md") == "- the gateway is at home\n"
