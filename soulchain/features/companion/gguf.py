"""Finding a model among GGUF files. One may be split into parts, and may have a projector, with which it sees."""

import os
import re
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

from soulchain.base.errors import UserError
from soulchain.base.formatting import some_of

MAGIC = b"GGUF"
USUAL_VARIANT = "Q4_K_M"

_PART = re.compile(r"-(\d{5})-of-\d{5}\.gguf$")


def model_file(given: str) -> Path:
    """From a file or its folder. Links stay as they are, since parts are found by their names."""
    path = Path(os.path.abspath(os.path.expanduser(given)))
    try:
        if path.is_dir():
            path /= choose_file([each.name for each in path.iterdir()], "", str(path))
        if path.exists() and not path.is_file():
            raise UserError(f"{path} is no file. Give a .gguf file, or its folder.")
        with path.open("rb") as file:
            magic = file.read(len(MAGIC))
    except (OSError, ValueError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise UserError(f"Cannot read {path}: {cause}. Give a .gguf file, or its folder.") from None
    if magic != MAGIC:
        raise UserError(f"{path} is not in the GGUF format. Give a .gguf file, or its folder.")
    return path


def name_of(path: Path) -> str:
    return _PART.sub("", path.name).removesuffix(".gguf")


def choose_file(names: Sequence[str], variant: str, place: str) -> str:
    if not (models := _models(names)):
        raise UserError(f"{place} has no model in the GGUF format. Choose one that has; its name often ends in -GGUF.")
    wanted = re.compile(rf"(^|[-_./]){re.escape(variant or USUAL_VARIANT)}($|\.gguf$|-\d{{5}}-of)", re.IGNORECASE)
    fitting = models if len(models) == 1 and not variant else list(filter(wanted.search, models))
    if len(fitting) != 1:
        raise UserError(f"Say which file of {place} to use: {some_of(fitting or models)}.")
    return fitting[0]


def parts_of(first: str, names: Sequence[str]) -> list[str]:
    return sorted(name for name in names if _PART.sub("", name) == _PART.sub("", first))


def is_projector(name: str) -> bool:
    return name.endswith(".gguf") and "mmproj" in PurePosixPath(name).name.lower()


def projector_of(model: Path) -> Path | None:
    """Only where the folder leaves no doubt that the two belong together."""
    names = [each.name for each in model.parent.glob("*.gguf")]
    projectors = sorted(filter(is_projector, names))
    return model.with_name(projectors[0]) if projectors and len(_models(names)) == 1 else None


def _models(names: Sequence[str]) -> list[str]:
    files = (name for name in names if name.endswith(".gguf") and not is_projector(name))
    return sorted(name for name in files if not (part := _PART.search(name)) or int(part[1]) == 1)
