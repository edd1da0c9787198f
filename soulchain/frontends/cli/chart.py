"""Values over time, as bars in a terminal or as lines in an SVG file."""

import shutil
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from itertools import cycle
from pathlib import Path
from statistics import fmean
from xml.etree.ElementTree import Element, SubElement, tostring

import click

from soulchain.base.errors import UserError
from soulchain.frontends.cli.output import printable, say_text

ROWS = 4
BAR_COLUMNS_MAX = 3
MARGIN_COLUMNS = 10
BLOCKS, PLAIN_BLOCKS = " ▁▂▃▄▅▆▇█", " ..::++##"

WIDTH, HEIGHT = 720, 360
LEFT, RIGHT, TOP, BOTTOM = 60, 580, 50, 320
GRID_LINES = 4
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")  # Okabe and Ito's, for the colour-blind
DASHES = ("none", "8 4", "2 4")  # so that lines which coincide all show

chart_option = click.option(
    "--chart",
    "chart_file",
    metavar="FILE",
    type=click.Path(path_type=Path),
    help="Also draw the chart into an SVG file.",
)


@dataclass(frozen=True)
class Series:
    name: str
    points: Sequence[tuple[datetime, float]]
    """At least one, oldest first."""


@dataclass(frozen=True)
class Chart:
    title: str
    series: Sequence[Series]
    low: float
    high: float
    form: str = "{:g}"
    """How a value is written."""

    def say(self) -> None:
        blocks = BLOCKS if (sys.stdout.encoding or "").lower().startswith("utf") else PLAIN_BLOCKS
        for line in self.lines(shutil.get_terminal_size().columns, blocks):
            say_text(line.rstrip())

    def lines(self, columns: int, blocks: str = BLOCKS) -> Iterator[str]:
        """A bar for each point. Where they do not fit, a bar is the mean of several."""
        steps, room = len(blocks) - 1, max(1, columns - MARGIN_COLUMNS)
        for each in self.series:
            values = _at_most(room, [value for _, value in each.points])
            heights = [max(1, round(self._share(value) * ROWS * steps)) for value in values]
            width = min(BAR_COLUMNS_MAX, room // len(values))
            yield f"{each.name}: {self.form.format(each.points[-1][1])}"
            for row in reversed(range(ROWS)):
                label = {ROWS - 1: self.form.format(self.high), 0: self.form.format(self.low)}.get(row, "")
                cells = (blocks[max(0, min(steps, height - row * steps))] for height in heights)
                yield f"{label:>6} |" + "".join((cell * max(1, width - 1)).ljust(width) for cell in cells)
        if self.series:
            yield " " * 8 + " to ".join(dict.fromkeys(map(_day, self._span)))

    @staticmethod
    def check_path(path: Path) -> None:
        """A chart replaces only an SVG file, so that a slip of the hand costs no other."""
        if path.suffix.lower() != ".svg":
            raise UserError(f'A chart is an SVG file, and {path} is not named so. End its name in ".svg".')

    def save(self, path: Path) -> None:
        self.check_path(path := path.expanduser())
        try:
            path.write_text(self.svg(), encoding="utf-8")
        except OSError as error:
            raise UserError(f"Cannot write {path} ({error.strerror}). Choose another place.") from None

    def svg(self) -> str:
        look = {"viewBox": f"0 0 {WIDTH} {HEIGHT}", "font-family": "sans-serif", "font-size": "13"}
        root = Element("svg", look, xmlns="http://www.w3.org/2000/svg")
        SubElement(root, "title").text = printable(self.title)
        SubElement(root, "rect", width="100%", height="100%", fill="white")
        _label(root, LEFT, TOP / 2, self.title)
        for step in range(GRID_LINES + 1):
            y = self._y(value := self.low + (self.high - self.low) * step / GRID_LINES)
            SubElement(root, "path", d=f"M{LEFT} {y:.1f}H{RIGHT}", stroke="#ddd")
            _label(root, LEFT - 8, y + 4, self.form.format(value), anchor="end")
        for x, time, anchor in zip((LEFT, RIGHT), self._span, ("start", "end"), strict=True) if self.series else ():
            _label(root, x, BOTTOM + 22, _day(time), anchor=anchor)
        for number, (each, colour, dash) in enumerate(zip(self.series, cycle(COLOURS), cycle(DASHES))):
            places = [(f"{self._x(time):.1f}", f"{self._y(value):.1f}") for time, value in each.points]
            stroke = {"stroke": colour, "stroke-width": "2", "stroke-dasharray": dash, "fill": "none"}
            SubElement(root, "polyline", stroke, points=" ".join(map(",".join, places)))
            for across, down in places:
                SubElement(root, "circle", cx=across, cy=down, r="3", fill=colour)
            SubElement(root, "path", stroke, d=f"M{RIGHT + 14} {TOP + 20 * number}h24")
            _label(root, RIGHT + 44, TOP + 20 * number + 4, each.name)
        return tostring(root, encoding="unicode") + "\n"

    @cached_property
    def _span(self) -> tuple[datetime, datetime]:
        times = [time for each in self.series for time, _ in each.points]
        return min(times), max(times)

    def _share(self, value: float) -> float:
        return max(0, min(1, (value - self.low) / (self.high - self.low or 1)))

    def _x(self, time: datetime) -> float:
        first, last = self._span
        return LEFT + (RIGHT - LEFT) * ((time - first) / (last - first) if last > first else 0.5)

    def _y(self, value: float) -> float:
        return BOTTOM - (BOTTOM - TOP) * self._share(value)


def _at_most(limit: int, values: list[float]) -> list[float]:
    bars, size = min(limit, len(values)), len(values)
    return [fmean(values[bar * size // bars : (bar + 1) * size // bars]) for bar in range(bars)]


def _label(root: Element, x: float, y: float, text: str, anchor: str = "start") -> None:
    SubElement(root, "text", {"text-anchor": anchor}, x=f"{x:.1f}", y=f"{y:.1f}").text = printable(text)


def _day(time: datetime) -> str:
    return f"{time.astimezone():%Y-%m-%d}"
