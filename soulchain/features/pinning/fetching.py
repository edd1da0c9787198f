"""Gets a pinned bundle. All of it is checked, against its address and the token, before anyone sees it."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import gettempdir

from soulchain.base.errors import UserError
from soulchain.base.formatting import size_text
from soulchain.base.jobs import Progress
from soulchain.features.bundles import file as bundle_file
from soulchain.features.pinning.http_server import HttpServerError
from soulchain.features.pinning.ipfs import IpfsGateway, IpfsNode, node_url
from soulchain.features.pinning.unixfs import BlockError, Cid, IpfsFile
from soulchain.net.invitation import read_any
from soulchain.system.scratch import scratch_folder
from soulchain_protocol.errors import BundleError
from soulchain_protocol.keys import Access, SoulKeys
from soulchain_protocol.token import Token


@contextmanager
def fetched(address: str, words: str, node: str | None, gateway: str | None, tell: Progress | None) -> Iterator[Path]:
    cid, access, progress = Cid.parse(address), _access(words), tell or (lambda remaining: None)
    if node and gateway:
        raise UserError("Give --node or --gateway, and not both.")
    with scratch_folder() as scratch:
        path = scratch / "bundle"
        try:
            with IpfsGateway(gateway) if gateway else IpfsNode(node_url(node)) as source:
                _download(IpfsFile(cid, source.block), path, access, progress)
            bundle_file.check(path, access)
        except HttpServerError as error:
            raise UserError(f"{error} Check the address too: a mistyped one is found nowhere.") from None
        except BlockError as error:
            raise UserError(f"What is at {cid} {error}. Check the address, or try another --gateway.") from None
        except BundleError as error:
            raise UserError(f"What is at {cid} {error}. Check the address, and use the words of that time.") from None
        except OSError as error:
            raise UserError(
                f"Cannot write to {gettempdir()}: {error.strerror}. Set TMPDIR to another folder."
            ) from None
        finally:
            progress(0)
        yield path


def _access(words: str) -> Access:
    if not isinstance(key := read_any(words).key, Token):
        raise UserError("A keeper's credential opens nothing. Give the 16 words.")
    return SoulKeys(key).access


def _download(remote: IpfsFile, path: Path, access: Access, progress: Progress) -> None:
    if remote.size > shutil.disk_usage(path.parent).free:
        raise UserError(
            f"What is at that address takes {size_text(remote.size)}, more than {gettempdir()} has free. Check the "
            "address, or set TMPDIR to a folder with room."
        )
    with path.open("wb") as file:
        for data in remote:
            was_checked = file.tell() >= bundle_file.START_BYTES
            file.write(data)
            if not was_checked and file.tell() >= bundle_file.START_BYTES:
                file.flush()
                bundle_file.check_start(path, access)  # so that wrong words cost one block, and not all
            progress(remote.size - file.tell())
