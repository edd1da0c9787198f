from hypothesis import given
from hypothesis import strategies as st

from soulchain.companion.channels.parts import first_part


@given(st.text("ab .\n😀。", min_size=1), st.integers(2, 12))
def test_a_part_is_a_beginning_that_fits_and_is_not_tiny(text, units_max):
    part = first_part(text, units_max)
    assert part and text.startswith(part)
    assert len(part.encode("utf-16-le")) <= 2 * units_max
    assert part == text or len(part) >= units_max // 4


def test_a_part_ends_at_the_best_break():
    assert first_part("One two three.\n\nFour. Five six", 26) == "One two three.\n\n"
    assert first_part("One two three. Four five six", 24) == "One two three. "
    assert first_part("😀" * 3000, 4096) == "😀" * 2048
