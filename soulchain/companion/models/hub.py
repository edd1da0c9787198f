"""GGUF files from Hugging Face, kept in its client's cache."""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from soulchain.base.errors import UserError
from soulchain.features.companion.gguf import choose_file, is_projector, parts_of

DEFAULT = "unsloth/Qwen3-4B-Instruct-2507-GGUF"
DEFAULT_SUMMARY = "Qwen3 4B, a download of 2.5 GB"

ByteProgress = Callable[[int, int], None]
"""Told how many bytes of a file have come, and how many it has."""

_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+))?")


def is_on_hub(name: str) -> bool:
    """OWNER/REPOSITORY or OWNER/REPOSITORY:VARIANT, unless it is a path."""
    found = _NAME.fullmatch(name)
    return bool(found) and not Path(name).exists() and not name.partition(":")[0].endswith(".gguf")


def download(name: str, progress: ByteProgress | None = None) -> Path:
    """With no `progress`, a terminal shows a bar. What is there already is not fetched again."""
    from huggingface_hub import hf_hub_download

    repository, _, variant = name.partition(":")
    try:
        offered, is_offline = _files_of(repository)
        first = choose_file(offered, variant, repository)
        projectors = sorted(filter(is_projector, offered), key=lambda each: ("-f16" not in each.lower(), each))
        wanted = (*parts_of(first, offered), *projectors[:1])
        paths = [
            hf_hub_download(repository, each, local_files_only=is_offline, tqdm_class=progress and _bar_for(progress))
            for each in wanted
        ]
    except UserError:
        raise
    except Exception as error:  # whatever the hub, the network or the disk does
        raise UserError(
            f"Cannot fetch {repository} ({_cause(error)}). Check the name and the connection, "
            'or give a file: "soulchain model use local:FILE.gguf".'
        ) from error
    return Path(paths[0])


def _bar_for(progress: ByteProgress) -> Any:
    from huggingface_hub.utils.tqdm import tqdm

    class _Bar(tqdm):
        """The hub may draw two for a file, of what is transferred and of what is written. The further one counts."""

        furthest = 0

        def __init__(self, **options: Any) -> None:
            super().__init__(**options | {"disable": True})  # type: ignore[no-untyped-call]
            self._done = options.get("initial") or 0

        def update(self, n: float | None = 1) -> None:
            self._done += int(n or 0)
            if self.total and self._done >= _Bar.furthest:
                _Bar.furthest = self._done
                progress(min(self._done, int(self.total)), int(self.total))

    return _Bar


def _files_of(repository: str) -> tuple[list[str], bool]:
    """And whether they are only those in the cache, for want of a connection."""
    import httpx2
    from huggingface_hub import constants, errors, list_repo_files

    try:
        return list_repo_files(repository), False
    except (httpx2.TransportError, errors.OfflineModeIsEnabled):
        snapshots = Path(constants.HF_HUB_CACHE, f"models--{repository.replace('/', '--')}", "snapshots")
        kept = {"/".join(path.relative_to(snapshots).parts[1:]) for path in snapshots.rglob("*.gguf")}
        if not kept:
            raise
        return sorted(kept), True


def _cause(error: Exception) -> str:
    if status := getattr(getattr(error, "response", None), "status_code", None):
        return f"the hub answered {status}"
    return getattr(error, "strerror", None) or type(error).__name__
