"""The passages' vectors, by slot, at one byte for each dimension. They compare the same before and after a restart."""

from collections.abc import Iterable, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from soulchain.features.memory.postings import Slots

ROWS_PER_PRODUCT = 512  # few enough to stay in the processor's cache once they are floats

Vector = NDArray[np.float32]


class Vectors:
    """Those of one model. A packed one begins with the number of its text, by which it outlives an edit of its file."""

    def __init__(self, model: bytes = b"", dimensions: int = 0) -> None:
        self.model, self.dimensions = model, dimensions
        self._kind = np.dtype([("text", "<i8"), ("scale", "<f4"), ("values", "i1", (dimensions,))])
        self._rows = np.zeros(0, self._kind)

    def exist(self, size: int) -> NDArray[np.bool_]:
        is_there: NDArray[np.bool_] = self._up_to(size)["scale"] != 0
        return is_there

    def set(self, slot: int, text_number: int, vector: Vector) -> None:
        values = np.rint(vector * (np.iinfo(np.int8).max / (np.abs(vector).max() or 1)))
        self._up_to(slot + 1)[slot] = text_number, 1 / (np.linalg.norm(values) or 1), values

    def cosines(self, size: int, query: Vector) -> Vector:
        """0 where there is no vector."""
        rows, products = self._up_to(size), np.zeros(size, np.float32)
        for at in range(0, size, ROWS_PER_PRODUCT):
            some = slice(at, at + ROWS_PER_PRODUCT)
            products[some] = rows["values"][some].astype(np.float32) @ query
        products *= rows["scale"]
        return products

    def pack(self, slots: range) -> bytes:
        """Empty if none of them has a vector."""
        rows = self._up_to(slots.stop)[slots.start :]
        return rows.tobytes() if rows["scale"].any() else b""

    def unpack(self, slots: Slots, packed: bytes) -> None:
        if len(slots):
            self._whole(self._up_to(slots[-1] + 1))[slots] = self._whole(np.frombuffer(packed, self._kind))

    def by_text(self, packed: Iterable[bytes]) -> dict[int, np.void]:
        return {int(row["text"]): row for row in np.frombuffer(b"".join(packed), self._kind) if row["scale"]}

    def reuse(self, start: int, text_numbers: Sequence[int], known: Mapping[int, np.void]) -> None:
        for slot, number in enumerate(text_numbers, start):
            if number in known:
                self._up_to(slot + 1)[slot] = known[number]

    def remove(self, slots: range) -> None:
        self._rows[slots.start : slots.stop] = 0

    def keep(self, is_live: NDArray[np.bool_]) -> None:
        self._rows = self._whole(self._up_to(len(is_live)))[is_live].view(self._kind)

    def _up_to(self, size: int) -> NDArray[np.void]:
        if len(self._rows) < size:
            rows = np.zeros(2 * size, self._kind)
            self._whole(rows)[: len(self._rows)] = self._whole(self._rows)
            self._rows = rows
        return self._rows[:size]

    def _whole(self, rows: NDArray[np.void]) -> NDArray[np.void]:
        """numpy copies rows that have fields one value at a time."""
        return rows.view(np.dtype((np.void, self._kind.itemsize)))
