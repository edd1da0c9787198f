"""A timestamp that both sides updated takes the later value, with no conflict."""

import pytest

from tests.crdt.devices import diverge, outcomes, sync

IN_FRONT, IN_BODY = "---\ntitle: Boat\n{}\n---\n# Boat\n", "# Boat\n\n{}\n\n- scrape\n"


@pytest.mark.parametrize("page", [IN_FRONT, IN_BODY])
@pytest.mark.parametrize(
    ("line", "earlier", "later"),
    [
        ("modified: {}", "2026-03-02T09:00", "2026-03-02T10:00"),
        ("updated_at: '{}'", "2026-03-02T11:00:00+02:00", "2026-03-02T10:00:00Z"),
        ("lastmod: {}", "1772000000", "1772000001"),
        ("Last updated: {}", "March 9, 2026 at 11:00 AM", "March 9, 2026 at 1:00 PM"),
        ("Zuletzt geändert: {}", "28.02.2026", "1.3.2026"),
        ("Last updated: {}", "2026-03-02", "2026-03-03"),
        ("**Last Updated:** {} UTC", "2026-03-02 09:00", "2026-03-02 10:00"),
    ],
)
def test_the_later_value_shows_whoever_saved_last(page, line, earlier, later):
    base, first, second = (page.format(line.format(value)) for value in ("0", earlier, later))
    assert outcomes(base, [first], [second]) == {(second,)}


def test_of_other_spellings_the_later_save_shows():
    texts = [IN_BODY.format(f"_Last updated: 03/{day}/2026_") for day in ("01", "09", "10")]
    result = sync(*diverge(*texts))
    assert (result.text, result.rivals) == (texts[-1], [])


@pytest.mark.parametrize("page", [IN_FRONT, IN_BODY])
@pytest.mark.parametrize("line", ["due: 2026-03-0{}", "last_page: {}", "updated: the boat's {} sails"])
def test_other_lines_are_still_a_conflict(page, line):
    assert len(sync(*diverge(*(page.format(line.format(n)) for n in (1, 2, 3)))).rivals) == 1


@pytest.mark.parametrize("page", [IN_FRONT, IN_BODY])
def test_devices_may_go_on_updating_it_while_they_hear_of_each_other_late(page):
    a, b = diverge(*[page.format("updated: 0")] * 3)
    for n in range(1, 40):
        device = (a, b)[n % 2]
        device.save(page.format(f"updated: 10:{n:02}"))
        if n % 3 == 0:
            device.document.apply((b, a)[n % 2].document.state())
            device.save(device.text + "\n")
    assert (sync(a, b).text.rstrip(), a.rivals) == (page.format("updated: 10:39").rstrip(), [])


def test_a_save_that_settles_two_timestamps_leaves_another_conflict_over_that_line_listed():
    stamped = IN_BODY.format("Last updated: 2026-03-0{}").format
    ours, theirs = diverge(stamped(1), stamped(2), IN_BODY.format("Nobody keeps this up"))
    twin = ours.clone()
    ours.save(stamped(3))
    twin.save(stamped(4))
    rivals = sync(ours, theirs, twin).rivals
    ours.save(ours.text + "- paint\n")
    assert ours.rivals and len(ours.rivals) == len(rivals)
