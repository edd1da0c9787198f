"""The brain, in Braille dots. A region is bright only for as long as a real event makes it so."""

from datetime import UTC, datetime
from functools import lru_cache
from itertools import groupby, product
from math import dist, sin
from typing import NamedTuple

from rich.text import Text
from textual.widget import Widget

from soulchain.features.activity.api import Activity, Region
from soulchain.frontends.monitor.panels import colour

WIDTH, HEIGHT = 100, 80  # of the space in which the regions lie
COLUMNS_MAX = 110
SHADES = 12
FRAME_S = 0.5

_LOBES = (  # ellipses: the middle, and the two radii
    (50, 25, 40, 23), (22, 33, 20, 18), (80, 35, 18, 17), (49, 46, 27, 13),
    (77, 59, 16, 9), (57, 63, 7, 10), (60, 72, 4.5, 7),
)  # fmt: skip
_BRAILLE = 0x2800
_DOTS = {(0, 0): 1, (0, 1): 2, (0, 2): 4, (1, 0): 8, (1, 1): 16, (1, 2): 32, (0, 3): 64, (1, 3): 128}


class _Cell(NamedTuple):
    region: str
    dark: str
    lit: str
    """It has more dots, so that it shows without colours too."""
    is_label: bool = False


class Brain(Widget):
    def __init__(self, activity: Activity) -> None:
        super().__init__(id="regions")
        self.border_title = "Brain"
        self._activity = activity
        self.glows: dict[str, float] = {}

    def on_mount(self) -> None:
        self.set_interval(FRAME_S, lambda: self.show(self._activity))

    def show(self, activity: Activity) -> None:
        self._activity, now = activity, datetime.now(UTC)
        glows = {each.name: glow for each in activity.regions if (glow := _glow(each, activity.glow_s, now))}
        if glows != self.glows:
            self.glows = glows
            self.refresh()

    def render(self) -> Text:
        regions, (columns, rows) = self._activity.regions, self.content_size
        hues = {each.name: each.hue for each in regions}
        text = Text(no_wrap=True, overflow="crop")
        for row in _cells(tuple((each.name, each.x, each.y) for each in regions), columns, rows):
            for (name, is_label), run in groupby(row, lambda cell: (cell.region, cell.is_label)):
                glow = self.glows.get(name, 0)
                style = _style(hues[name], glow, is_label=is_label) if name else ""
                text.append("".join(cell.lit if glow else cell.dark for cell in run), style)
            text.append("\n")
        return text


def _glow(region: Region, glow_s: float, now: datetime) -> float:
    left = 1 - (now - region.lit_at).total_seconds() / glow_s if region.lit_at else 0
    return round(SHADES * min(1, max(0, left))) / SHADES


def _style(hue: int, glow: float, *, is_label: bool) -> str:
    if not glow:
        return colour(hue, 0.66, 0.12) if is_label else colour(hue, 0.36, 0.14)
    shade = colour(hue, 0.42 + 0.26 * glow, 0.35 + 0.65 * glow)
    return f"bold reverse {colour(hue, 0.56 + 0.16 * glow, 0.35 + 0.65 * glow)}" if is_label else shade


@lru_cache(2)
def _cells(places: tuple[tuple[str, int, int], ...], columns: int, rows: int) -> list[list[_Cell]]:
    """A cell is two dots wide and four high, so dots are about square."""
    unit = max(WIDTH / (2 * max(1, min(columns, COLUMNS_MAX))), HEIGHT / (4 * max(1, rows)))
    left, top = round(columns / 2 - WIDTH / unit / 4), round(rows / 2 - HEIGHT / unit / 8)

    def cell(column: int, row: int) -> _Cell:
        x, y = 2 * (column - left), 4 * (row - top)
        dots = {bit: ((x + across) * unit, (y + down) * unit) for (across, down), bit in _DOTS.items()}
        if not (inside := {bit: dot for bit, dot in dots.items() if _is_inside(*dot)}):
            return _Cell("", " ", " ")
        name = min(places, key=lambda place: dist(place[1:], ((x + 0.5) * unit, (y + 1.5) * unit)))[0]
        edge = sum(bit for bit, dot in inside.items() if _is_edge(*dot, unit))
        heights = {bit: _fold(*dot, unit) for bit, dot in inside.items()}
        dark, lit = (sum(bit for bit, height in heights.items() if height < level) for level in (0.25, 1.2))
        return _Cell(name, chr(_BRAILLE | edge | dark), chr(_BRAILLE | edge | lit))

    cells = [[cell(column, row) for column in range(columns)] for row in range(rows)]
    for name, x, y in places:
        row, start = top + int(y / unit / 4), max(0, left + round(x / unit / 2 - len(name) / 2) - 1)
        for column, letter in enumerate(f" {name} ", start):
            if 0 <= row < rows and column < columns:
                cells[row][column] = _Cell(name, letter, letter, is_label=True)
    return cells


def _is_inside(x: float, y: float) -> bool:
    return any(((x - mid_x) / wide) ** 2 + ((y - mid_y) / high) ** 2 <= 1 for mid_x, mid_y, wide, high in _LOBES)


def _is_edge(x: float, y: float, unit: float) -> bool:
    return not all(_is_inside(x + across, y + down) for across, down in product((-unit, unit), repeat=2))


def _fold(x: float, y: float, unit: float) -> float:
    """Near 0 along winding lines, which pass for the brain's folds. A coarser picture gets fewer."""
    x, y = 1.6 * x / unit**0.7, 1.6 * y / unit**0.7
    return abs(sin(0.25 * x + 1.5 * sin(0.19 * y)) + sin(0.27 * y + 1.5 * sin(0.17 * x + 1)))
