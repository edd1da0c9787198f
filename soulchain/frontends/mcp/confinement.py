"""What a server that is confined to one folder may ask and tell. Not even a name from another folder gets out."""

from dataclasses import replace

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.client.soul import Soul
from soulchain.features.forget.api import Forgetting
from soulchain.features.history.api import Change


def require_own(own: str, folder: str | None, path: str | None) -> None:
    inner = (path or "").removeprefix(soul_paths.whole(own))
    if folder not in (None, own) or soul_paths.SEPARATOR in inner:
        raise UserError(f'This server reaches only the folder "{own}". Name no other.')


def history(soul: Soul, own: str, path: str | None, limit: int) -> list[Change]:
    require_own(own, None, path)
    try:
        return soul.log(path or None, limit)
    except UserError:  # which suggests the nearest paths of all folders
        raise UserError(f'There is no history of {path or "any file"} in "{own}". Check the path.') from None


def forgetting(whole: Forgetting, own: str) -> Forgetting:
    """The owner, who decides, is shown the rest."""
    findings = [each for each in whole.findings if each.path and soul_paths.folder_of(each.path) == own]
    notice = f'Only what is in "{own}" is listed. A forget also erases the phrase from any other folder.'
    return replace(whole, findings=findings, notices=[notice])
