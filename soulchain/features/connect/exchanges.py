"""What of an exchange is passed to `observe`: the start of its prose, without code or what looks like a secret."""

import hashlib
import os
import re
import time
from contextlib import suppress
from pathlib import Path

from soulchain.features.memory.masking import mask
from soulchain.features.memory.statements import is_filler
from soulchain.sync.home import Home

LETTERS_READ_MAX = 20_000
PROMPT_LETTERS_MAX = 1000
REPLY_LETTERS_MAX = 300
WAITING_MAX_S = 24 * 3600

_CODE = re.compile(r"(```|~~~).*?(?:\1|\Z)|-----BEGIN .*?(?:-----END [\w ]*-*|\Z)", re.DOTALL)


def of_prompt(prompt: str) -> str:
    """Empty for a command, a message of the agent's own machinery, or a mere "go on"."""
    said = "" if prompt.lstrip().startswith(("/", "!", "<")) else _prose(prompt, PROMPT_LETTERS_MAX)
    return "" if is_filler(said) else said


def of_reply(reply: str) -> str:
    return _prose(reply, REPLY_LETTERS_MAX)


def hold(home: Home, turn: str, said: str) -> None:
    """Claude Code tells one hook the prompt and another the reply, so the prompt waits in the state directory."""
    (path := _path(home, turn)).parent.mkdir(mode=0o700, exist_ok=True)
    path.write_text(said, "utf-8")


def release(home: Home, turn: str) -> str:
    """Also drops the prompts of turns that were interrupted."""
    said, path = "", _path(home, turn)
    with suppress(FileNotFoundError):
        said = path.read_text("utf-8")
        path.unlink()
    for other in path.parent.glob("*"):
        with suppress(FileNotFoundError):
            if time.time() - other.stat().st_mtime > WAITING_MAX_S:
                other.unlink()
    return said


def _path(home: Home, turn: str) -> Path:
    return home.directory / "prompts" / hashlib.sha256(os.fsencode(turn)).hexdigest()[:32]


def _prose(text: str, letters_max: int) -> str:
    text = text[:LETTERS_READ_MAX].replace("\0", "").encode(errors="replace").decode()
    text = " ".join(mask(_CODE.sub(" ", text)).text.split())
    return text if len(text) <= letters_max else text[:letters_max] + "…"
