"""What passes between a model and any tool: the arguments that it wrote, and the result that it reads."""

from typing import Any

import msgspec

from soulchain.base.errors import UserError
from soulchain.companion.mind.model import ToolCall
from soulchain.features.tasks.work_api import FAILURE

RESULT_LETTERS_MAX = 8000


def arguments_of(call: ToolCall) -> dict[str, Any]:
    try:
        return msgspec.json.decode(call.arguments.strip() or "{}", type=dict[str, Any])
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise UserError(f"The arguments are not a JSON object ({error}). Nothing was done. Call again.") from None


def failure(reason: object) -> str:
    return bounded(f"{FAILURE}{reason}")


def unknown(call: ToolCall) -> str:
    return failure(f"There is no tool {call.name[:100]!r} now. Use one of those that you were given.")


def bounded(result: str) -> str:
    kept = result[:RESULT_LETTERS_MAX].encode(errors="replace").decode()
    left = len(result) - len(kept)
    return f"{kept}\n[{left:,} more characters were left out. Ask for less.]" if left else kept
