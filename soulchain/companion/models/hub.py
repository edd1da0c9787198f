"""GGUF files from Hugging Face, kept in its client's cache."""

import re
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.features.companion.gguf import choose_file, is_projector, parts_of

DEFAULT = "unsloth/Qwen3-4B-Instruct-2507-GGUF"
DEFAULT_SUMMARY = "Qwen3 4B, a download of 2.5 GB"

_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?::(.+))?")


def is_on_hub(name: str) -> bool:
    """OWNER/REPOSITORY or OWNER/REPOSITORY:VARIANT, unless it is a path."""
    found = _NAME.fullmatch(name)
    return bool(found) and not Path(name).exists() and not name.partition(":")[0].endswith(".gguf")


def download(name: str) -> Path:
    """With a progress bar on a terminal. What is there already is not fetched again."""
    from huggingface_hub import hf_hub_download

    repository, _, variant = name.partition(":")
    try:
        offered, is_offline = _files_of(repository)
        first = choose_file(offered, variant, repository)
        projectors = sorted(filter(is_projector, offered), key=lambda each: ("-f16" not in each.lower(), each))
        wanted = (*parts_of(first, offered), *projectors[:1])
        paths = [hf_hub_download(repository, each, local_files_only=is_offline) for each in wanted]
    except UserError:
        raise
    except Exception as error:  # whatever the hub, the network or the disk does
        raise UserError(
            f"Cannot fetch {repository} ({_cause(error)}). Check the name and the connection, "
            'or give a file: "soulchain model use local:FILE.gguf".'
        ) from error
    return Path(paths[0])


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
