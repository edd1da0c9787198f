"""Finding a Whisper model in CTranslate2's format: in a folder, or on Hugging Face."""

import re
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.features.tools.methods import SPEECH_FILES

DEFAULT = "small"
SIZES = ("tiny", "base", "small", "medium", "large-v3")

_REPOSITORY = re.compile(r"\w[\w.-]*/\w[\w.-]*")


def fetch(model: str) -> Path:
    """`model` is a size, a folder, or a name on Hugging Face. The hub's client shows a progress bar on a terminal."""
    if model not in SIZES and located(model).is_dir():
        return located(model)
    name = f"Systran/faster-whisper-{model}" if model in SIZES else model
    if not _REPOSITORY.fullmatch(name):
        raise UserError(f"There is no folder {model}. Give one, a name on Hugging Face, or one of {', '.join(SIZES)}.")
    from huggingface_hub import list_repo_files, snapshot_download

    try:
        if set(SPEECH_FILES) <= set(list_repo_files(name)):
            wanted = [*SPEECH_FILES, "preprocessor_config.json", "vocabulary.*"]
            return Path(snapshot_download(name, allow_patterns=wanted))
    except Exception as error:  # whatever the hub, the network or the disk does
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"the hub answered {status}" if status else getattr(error, "strerror", None) or type(error).__name__
        raise UserError(
            f"Cannot fetch {name} ({reason}). Check the name and the connection, or give a folder."
        ) from error
    raise UserError(f"{name} is not made for faster-whisper. Choose one of {', '.join(SIZES)}.")
