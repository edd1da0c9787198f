"""What holds for a file of any kind: presence, mode, encodings, raw content, absorbing and purging."""

import codecs
import random

import pytest

from soulchain_crdt import MERGE_BYTES_MAX, Blob, File, is_blob, looks_cut_short
from tests.crdt.devices import Device, diverge, merge, sync

TEXT = "# Größe\n- one\n- two\n- three\n"
PHOTO, OTHER_PHOTO, THIRD_PHOTO = (Blob(bytes([n]) * 32, 1 << 20) for n in range(3))
ICON = b"\x89PNG\r\n\0\xff"

STYLES = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "mixed": lambda text: text.replace("\n", "\r\n", 1).encode(),
    "utf-16-le": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "latin-1": lambda text: text.encode("latin-1"),
    "damaged": lambda text: text.encode().replace(b"two", b"tw\xff"),
}
any_style = pytest.mark.parametrize("styled", STYLES.values(), ids=STYLES)


@any_style
def test_any_style_merges_like_the_clean_form(styled):
    left, right = TEXT.replace("- one\n", ""), TEXT + "- café\n"
    result = merge(styled(TEXT), styled(left), styled(right))
    assert (result.content, result.rivals) == (styled(left + "- café\n"), [])


@any_style
def test_converting_a_file_undoes_no_concurrent_edit(styled):
    edited = TEXT.replace("- one\n", "") + "- café\n"
    assert merge(TEXT, styled(TEXT), edited).content == styled(edited)


def test_latin_1_gives_way_to_characters_that_it_cannot_hold():
    assert merge(TEXT, TEXT.encode("latin-1"), TEXT + "- 日記\n").text == TEXT + "- 日記\n"


@pytest.mark.parametrize(("base", "edited"), [(TEXT, TEXT + "- new\n"), (ICON, ICON + b"!"), (PHOTO, OTHER_PHOTO)])
def test_a_deletion_holds_but_loses_to_a_concurrent_edit(base, edited):
    assert merge(base, None, base).content is None
    assert merge(base, None, None).content is None
    assert merge(base, None, edited, None).content == Device("note.md", edited).content


@pytest.mark.parametrize(("base", "edited"), [(b"echo\n", b"echo hi\n"), (PHOTO, OTHER_PHOTO)])
def test_the_executable_bit_merges_with_an_edit(base, edited):
    result = merge(base, edited, File(base, executable=True))
    assert (result.document.render(), result.rivals) == (File(edited, executable=True), [])


@pytest.mark.parametrize(
    ("earlier", "later"), [(PHOTO, OTHER_PHOTO), (ICON, PHOTO), (ICON, TEXT.encode()), (TEXT.encode(), ICON)]
)
@pytest.mark.parametrize("choice", [0, 1, None])
def test_of_whole_files_the_later_shows_and_the_other_is_a_conflict(earlier, later, choice):
    result = merge("old\n", earlier, later)
    assert (result.content, result.rivals) == (later, [[earlier, later]])
    assert result.document.conflicts()[0].where == "whole file"
    result.resolve(choice)
    assert (result.content, result.rivals) == (earlier if choice == 0 else later, [])


@pytest.mark.parametrize("content", [ICON, PHOTO])
def test_identical_raw_content_is_no_conflict(content):
    assert merge(None, content, content).rivals == []


def test_resolving_names_what_is_unknown():
    device = merge(None, PHOTO, OTHER_PHOTO)
    with pytest.raises(KeyError):
        device.document.resolve("00000000", 0, device.stamp())
    with pytest.raises(IndexError):
        device.resolve(-1)


def test_blobs_are_needed_while_they_show_or_are_rivals():
    device = merge(PHOTO, OTHER_PHOTO, THIRD_PHOTO)
    assert device.document.blobs() == {OTHER_PHOTO, THIRD_PHOTO}
    device.save(PHOTO)
    assert device.document.blobs() == {OTHER_PHOTO, PHOTO}
    device.resolve(None)
    assert (device.document.blobs(), device.rivals) == ({PHOTO}, [])
    device.save(None)
    assert device.document.blobs() == set()


@pytest.mark.parametrize("content", [TEXT, ICON, PHOTO])
def test_an_old_copy_does_not_revive_a_deleted_file(content):
    device = Device("note.md")
    assert device.absorb(content) is not None
    assert device.absorb(content) is None
    device.save(None)
    assert (device.absorb(content), device.content) == (None, None)


def test_a_copy_with_news_revives_a_deleted_file():
    device = Device("note.md", TEXT, None)
    device.absorb("# Größe\n- one\n- new\n")
    assert device.text == TEXT + "- new\n"


@pytest.mark.parametrize(("held", "copy"), [(PHOTO, OTHER_PHOTO), (TEXT.encode(), ICON), (ICON, TEXT.encode())])
def test_a_differing_raw_copy_becomes_a_rival(held, copy):
    device = Device("note.md", held)
    device.absorb(copy)
    assert (device.content, device.rivals) == (held, [[held, copy]])
    assert device.absorb(copy) is None


@pytest.mark.parametrize("after", [None, ICON], ids=["deleted", "raw"])
def test_a_purge_drops_the_text_that_was_kept_for_concurrent_edits(after):
    device = Device("note.md", "---\nsecret: 1\n---\nthe secret\n", after)
    other = device.clone()
    assert b"secret" in other.document.state()
    other.document.apply(device.document.purge(device.stamp()))
    assert b"secret" not in device.document.state() + other.document.state()
    assert (other.content, other.document.purge(other.stamp())) == (after, None)


def test_an_edit_that_races_a_purge_is_not_lost():
    purged, edited = diverge(TEXT, None, TEXT + "- new\n")
    purged.document.purge(purged.stamp())
    assert sync(purged, edited).text == "- new"


def test_a_caveat_is_given_only_where_merging_is_expected():
    assert Device("a.png", ICON).document.caveat() is None
    assert Device("a.md", TEXT).document.caveat() is None
    assert "not text" in Device("a.md", b"torn\0\0").document.caveat()
    assert "64 MiB" in Device("a.jsonl", Blob(bytes(32), MERGE_BYTES_MAX + 1)).document.caveat()


def test_only_large_binary_or_huge_content_is_a_blob():
    noise = random.Random(1).randbytes(8192)
    assert is_blob(20_000, noise) and is_blob(20_000, b"%PDF-1.7\n") and is_blob(MERGE_BYTES_MAX + 1, b"text")
    assert not is_blob(9000, noise)
    for styled in STYLES.values():
        assert not is_blob(50 << 20, styled(TEXT * 500)[:8191])


def test_a_log_that_ends_inside_a_row_looks_cut_short():
    assert looks_cut_short("log.jsonl", b'{"a":1}\n{"a":')
    assert not looks_cut_short("log.jsonl", b'{"a":1}\n{"a":2}')
    assert not looks_cut_short("note.md", b"{ half a thought")
