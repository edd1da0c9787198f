"""Answers that are still being written. They reach the other devices as broadcasts, and are never stored."""

from collections.abc import Callable

from msgspec import Struct

from soulchain.sync.broadcasts import Broadcasts, Sender

TOPIC = "draft"
PIECE_LETTERS_MAX = 2000
DRAFTS_KEPT_MAX = 8


class _Piece(Struct, array_like=True):
    message: str
    offset: int
    text: str


class Drafts:
    def __init__(self, broadcasts: Broadcasts, on_change: Callable[[], None]) -> None:
        self._broadcasts, self._on_change = broadcasts, on_change
        self._drafts: dict[str, tuple[Sender, str]] = {}
        broadcasts.listen(TOPIC, _Piece, self._take)

    def of(self, message: str) -> str:
        return self._drafts[message][1] if message in self._drafts else ""

    def write(self, message: str, offset: int, text: str) -> None:
        """The offset 0 begins the draft anew."""
        for start in range(0, len(text) or 1, PIECE_LETTERS_MAX):
            piece = _Piece(message, offset + start, text[start : start + PIECE_LETTERS_MAX])
            self._take(self._broadcasts.sender, piece)
            self._broadcasts.send(TOPIC, piece)

    def clear(self) -> None:
        self._drafts.clear()

    def _take(self, sender: Sender, piece: _Piece) -> None:
        """After a lost piece the draft stands still, until the stored answer comes."""
        writer, text = self._drafts.get(piece.message, (sender, "")) if piece.offset else (sender, "")
        if (writer, len(text)) == (sender, piece.offset):
            self._drafts[piece.message] = sender, text + piece.text
            if len(self._drafts) > DRAFTS_KEPT_MAX:
                del self._drafts[next(iter(self._drafts))]
            self._on_change()
