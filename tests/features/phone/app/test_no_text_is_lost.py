"""What is typed on the phone survives slips of the thumb, closed pages, cut connections and new words."""

import pytest

from simulations.processes import wait_until
from tests.features.phone.app.test_app import go_offline, go_online

pytestmark = pytest.mark.slow


def start_editing(phone, laptop, word, text):
    path = f"notes/{word}.md"
    laptop.write(path, text)
    phone.open_note(word)
    phone.tap("Edit")
    phone.field.press("Control+End")
    return path


def arrives(laptop, path, text):
    wait_until(lambda: laptop.tree().get(path) == text.encode(), f"the laptop shows {text!r}")


def test_typing_with_no_pause_is_saved_and_outlasts_the_page(phone, laptop):
    path = start_editing(phone, laptop, "otter", "otter\n10%\r50%\n")
    while "ha" not in (laptop.read(path) or ""):
        phone.field.press_sequentially("ha", delay=100)
        assert len(phone.field.input_value()) < 600, "nothing was saved while the typing went on"

    phone.page.evaluate("window.setTimeout = () => 0")  # no save is due before the page ends
    phone.field.press_sequentially(" and the rest")
    typed = phone.field.input_value().splitlines()[-1]
    phone.wait_until_idle()
    phone.page.evaluate("addEventListener('visibilitychange', (event) => event.stopPropagation(), true)")
    phone.page.reload()
    arrives(laptop, path, f"otter\n10%\r50%\n{typed}")


def test_closing_an_editor_offers_to_discard_what_was_saved(phone, laptop):
    path = start_editing(phone, laptop, "heron", "# Birds\n\n- heron\n")
    phone.field.fill("oops")
    arrives(laptop, path, "oops")
    phone.tap("Close")
    phone.tap("Close")
    phone.finish("Discard changes")
    arrives(laptop, path, "# Birds\n\n- heron\n")


def test_a_pasted_copy_keeps_what_was_written_since(phone, laptop):
    laptop.write("notes/walrus.md", "# Walrus\n- tusks\n")
    phone.open_note("walrus")
    phone.sees("tusks")
    laptop.append("notes/walrus.md", "- whiskers\n")
    phone.sees("whiskers")
    phone.tap("Edit")
    phone.paste_over_all("# Walrus\n- tusks\n- blubber\n")
    phone.sees("That looks like an old copy")
    arrives(laptop, "notes/walrus.md", "# Walrus\n- tusks\n- whiskers\n- blubber\n")
    phone.tap("Use only the copy")
    arrives(laptop, "notes/walrus.md", "# Walrus\n- tusks\n- blubber\n")


def test_remember_keeps_its_draft_and_says_where_no_file_would_appear(phone, laptop):
    def holds_the_draft():
        phone.tap("Remember")
        assert phone.page.get_by_label("What to remember").input_value() == "Glad of the thaw"
        assert phone.page.get_by_role("radio", name="Feeling").is_checked()
        assert phone.page.get_by_label("This is important").is_checked()
        phone.tap("Close")

    laptop.write(".soulignore", "memories/emotional/\n")
    phone.tap("Remember")
    phone.page.get_by_label("What to remember").fill("Glad of the thaw")
    phone.page.get_by_role("radio", name="Feeling").tap()
    phone.page.get_by_label("This is important").tap()
    phone.tap("Close")
    holds_the_draft()
    phone.wait_until_idle()
    phone.page.reload()
    holds_the_draft()
    phone.go_to("Devices")
    phone.tap("Unpair this phone")
    phone.tap("Unpair")
    phone.pair(laptop.words)
    phone.sees("Wren")
    phone.wait_in_step()
    holds_the_draft()

    phone.tap("Remember")
    phone.tap("Keep")
    phone.sees(".soulignore leaves this path out")
    phone.page.get_by_role("radio", name="Moment").tap()
    phone.tap("Keep")
    wait_until(lambda: any(b"Glad of the thaw" in content for content in laptop.tree().values()), "it has arrived")


def test_two_taps_on_keep_resolve_one_conflict_which_can_be_undone(phone, laptop):
    words = ("plum", "pear")
    laptop.write_all({f"fruit/{word}.md": f"# {word}\n\nPick in May.\n" for word in words})
    for word in words:
        phone.search(word)
        phone.sees(f"{word}.md")
    go_offline(phone, laptop)
    for word in words:
        phone.open_note(word)
        phone.edit(lambda text: text.replace("May", "June"))
        phone.tap("Close")
        laptop.write(f"fruit/{word}.md", f"# {word}\n\nPick in July.\n")
    go_online(phone, laptop)

    def has_conflicts(number):
        wait_until(lambda: len(laptop.ask("conflicts")["conflicts"]) == number, f"the laptop lists {number}")

    phone.go_to("Devices")
    buttons = phone.page.get_by_role("group", name="phone").get_by_role("button", name="Keep")
    buttons.nth(1).wait_for()
    buttons.first.scroll_into_view_if_needed()
    box = buttons.first.bounding_box()
    for _ in range(2):
        phone.page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        phone.page.get_by_role("button", name="Undo").wait_for()
        has_conflicts(1)
    assert buttons.first.bounding_box() == box
    assert [button.is_enabled() for button in buttons.all()] == [False, True]

    phone.tap("Undo")
    has_conflicts(2)
    buttons.first.tap(trial=True)
    assert buttons.count() == 2


def test_a_connection_cut_in_the_handshake_shows_as_offline(phone):
    cuts = []

    def cut(socket):
        socket.on_message(lambda _: (cuts.append(True), socket.close()))

    phone.page.route_web_socket("**/sync", cut)
    phone.page.reload()
    phone.sees("Offline")
    assert cuts
    assert phone.page.get_by_text("Refused").count() == 0


def test_after_a_rotation_the_new_words_merge_unsent_edits(phone, laptop):
    path = start_editing(phone, laptop, "badger", "# Sett\n\n- badger\n")
    go_offline(phone, laptop)
    phone.field.press_sequentially("- cubs\n")
    phone.finish("Done")
    phone.tap("Close")
    laptop.words = laptop.ask("rotate", "--yes")["token"]
    laptop.write(path, "# Sett\n\n- bracken\n- badger\n")
    laptop.start()
    phone.page.context.set_offline(False)

    phone.sees("Refused · 1 file not sent")
    phone.go_to("Devices")
    phone.tap("Enter new words")
    phone.page.get_by_label("Your words").fill(laptop.words)
    phone.tap("Join")
    phone.wait_in_step()
    arrives(laptop, path, "# Sett\n\n- bracken\n- badger\n- cubs\n")
    phone.page.reload()
    phone.wait_in_step()
