"""Which repository a directory is in, and a name for its remote that is the same in every clone."""

import os
import re
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote

from soulchain.system.processes import output_of

PATIENCE_S = 2.0

_URL = re.compile(r"(?P<scheme>[a-z][a-z0-9+.-]*)://(?:.*@)?(?P<host>\[.*?\]|[^/:]*)(?::\d*)?(?P<path>/[^?#]*)", re.I)
_SCP = re.compile(r"(?:[^/]*@)?(?P<host>\[.*?\]|[^/:\\]{2,}):(?P<path>(?!//).*)")
_DOMAIN = re.compile(r"[a-z0-9.-]+\.(?!local$|lan$)[a-z]+")


def repository_of(directory: Path) -> Path | None:
    """For a linked worktree, that is the main one, or else the bare repository."""
    top = next((above for above in (directory, *directory.parents) if os.path.exists(above / ".git")), None)
    if top is None:
        return None
    with suppress(OSError, ValueError):  # only a linked worktree has both files
        own = top / os.fsdecode((top / ".git").read_bytes()).removeprefix("gitdir:").strip()
        common = (own / os.fsdecode((own / "commondir").read_bytes()).strip()).resolve()
        return common.parent if common.name == ".git" else common
    return top


def remote_of(repository: Path) -> str:
    """That of `origin`, or else of the first by name. Empty if there is none."""
    lines = output_of(["git", "-C", str(repository), "remote", "-v"], PATIENCE_S)
    urls = dict(re.findall(r"^(\S+)\t(.*) \(fetch\)", lines, re.MULTILINE))
    return remote_name(urls.get("origin") or urls[min(urls)]) if urls else ""


def remote_name(url: str) -> str:
    """Such as "example.org/ada/api": no scheme, credentials, port or ".git". Empty if that cannot be told."""
    if found := _URL.match(url):
        is_ssh = "ssh" in found["scheme"].lower()
    elif found := _SCP.fullmatch(url):
        is_ssh = True
    else:
        return _trimmed(url) if os.path.isabs(url) else ""
    if ":" in found["path"] or "@" in found["path"]:
        return ""  # a form that we do not know, which may hold a password
    host = found["host"].lower()
    host = re.sub(r"^(www|ssh|altssh)\.(?=.*\.)", "", _behind_alias(host) if is_ssh else host)
    path = "/" + unquote(found["path"]).lower().lstrip("/")
    # Azure DevOps and Bitbucket Server give a repository other paths over HTTPS than over SSH.
    path = re.sub(r"^/v3/|/_git/" if host == "dev.azure.com" else r"^/scm/(?=.*/)", "/", path)
    return host + _trimmed(path)


def _trimmed(path: str) -> str:
    return path.rstrip("/").removesuffix(".git").rstrip("/")


def _behind_alias(host: str) -> str:
    """People with two accounts name a server "github-work" in SSH's settings. `ssh -G` prints those, and ends."""
    settings = Path.home() / ".ssh" / "config"
    if _DOMAIN.fullmatch(host) or not settings.exists():
        return host
    found = re.search(r"^hostname (.*)", output_of(["ssh", "-G", "-F", str(settings), "--", host], PATIENCE_S), re.M)
    return found[1] if found and _DOMAIN.fullmatch(found[1]) else host
