"""The json kind: objects merge by key, arrays of objects by id, and other arrays as sequences of whole elements.

Commas are put in when a file is rendered, so a merge always parses.
"""

from soulchain_crdt.json.fields import STATE_FILE_NAMES, apply_state_rules, apply_timestamp_rule
from soulchain_crdt.json.syntax import is_plain_json, member_name, parse
from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.tree import Piece, Step, TreeKind


class JsonKind(TreeKind):
    def parse(self, text: str) -> Piece:
        is_state = self.path.rpartition("/")[2] in STATE_FILE_NAMES
        return parse(text, apply_state_rules if is_state else apply_timestamp_rule)

    def unwrap(self, source: str) -> str:
        return source.removesuffix("\n")

    def where(self, steps: list[Step]) -> str:
        names = ((step.number, member_name(step.text)) for step in steps[1:])
        path = "".join(f"[{index}]" if name is None else f".{name}" for index, name in names)
        return path.removeprefix(".").encode(errors="backslashreplace").decode() or "top level"

    def check(self, text: str) -> None:
        self.parse(text)

    def looks_cut_short(self, text: str) -> bool:
        if is_plain_json(text):  # many times faster than our own parser, and enough for most files
            return False
        try:
            self.check(text)
        except UnparsableError:
            return text.count("{") + text.count("[") > text.count("}") + text.count("]") or not text.strip()
        return False
