"""QR codes as lines of text, two rows of modules to a line."""

from itertools import zip_longest

import segno

BORDER_MODULES = 2

_BLOCKS = {(0, 0): "█", (0, 1): "▀", (1, 0): "▄", (1, 1): " "}


def qr_modules(text: str) -> list[list[int]]:
    """By rows, with 1 for a dark one."""
    return list(map(list, segno.make_qr(text, error="l").matrix_iter(border=BORDER_MODULES)))


def qr_lines(text: str) -> list[str]:
    """The light modules are the ink, so this is to be shown white on black."""
    rows = qr_modules(text)
    pairs = zip_longest(rows[::2], rows[1::2], fillvalue=[1] * len(rows))
    return ["".join(_BLOCKS[pair] for pair in zip(upper, lower, strict=True)) for upper, lower in pairs]
