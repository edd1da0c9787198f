"""How a node is to run: the soul's settings file, under whatever the flags and the environment say.

The file is checked whole, even the keys that a flag overrides. A setting that is not understood is never skipped,
because a mistyped `discovery = "none"` would put the node on the public DHT.
"""

import tomllib
from collections.abc import Callable
from dataclasses import dataclass, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from soulchain.base.errors import UserError
from soulchain.base.formatting import parse_size
from soulchain.net.settings import DISCOVERY_METHODS, NetworkSettings
from soulchain.sync.home import Home

DEFAULT_DISCOVERY = "lan,dht"
PORT_MAX = 65535
RATE_BYTES_PER_S_MIN = 10_000


def discovery_methods(text: str) -> frozenset[str]:
    """Raises `ValueError` unless this is "none", or methods with commas between them."""
    methods = frozenset(method.strip() for method in text.split(","))
    if methods == {"none"}:
        return frozenset()
    if not methods <= DISCOVERY_METHODS:
        raise ValueError('is not one of "none", "lan", "dht" and "lan,dht"')
    return methods


def rate_bytes_per_s(text: str) -> int:
    """Raises `ValueError` unless this is a size, with or without "/s"."""
    size = text.strip().removesuffix("/s")
    if size.endswith("b") and not size.islower():  # as in Mb/s, which is eight times less
        raise ValueError("looks like bits, and must be bytes a second, such as 500kB")
    if (rate := parse_size(size)) is None or rate < RATE_BYTES_PER_S_MIN:
        raise ValueError("is not a rate of at least 10kB a second, such as 500kB")
    return rate


@dataclass(frozen=True)
class Options:
    """The fields are the keys of the settings file."""

    listen: tuple[str, ...] = ()
    peers: tuple[str, ...] = ()
    discovery: frozenset[str] = discovery_methods(DEFAULT_DISCOVERY)
    bootstrap: tuple[str, ...] = ()
    upnp: bool = False
    max_upload: int | None = None
    max_download: int | None = None
    health_port: int | None = None
    token_file: Path | None = None
    folder: Path | None = None
    name: str | None = None

    @property
    def network(self) -> NetworkSettings:
        return NetworkSettings(
            self.listen,
            self.peers,
            self.discovery,
            bootstrap=self.bootstrap,
            upnp=self.upnp,
            upload_bytes_per_s=self.max_upload,
            download_bytes_per_s=self.max_download,
        )


def settings_path(home: Home) -> Path:
    return home.directory / "settings.toml"


def load_options(home: Home, **chosen: Any) -> Options:
    """`chosen` comes from flags and the environment. None and () mean that the user did not say."""
    return replace(
        _read(settings_path(home)), **{key: value for key, value in chosen.items() if value not in (None, ())}
    )


def _read(path: Path) -> Options:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except FileNotFoundError:
        if path.is_symlink():
            raise UserError(f"{path} links to a file that is missing. Fix the link, or remove it.") from None
        return Options()
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Fix that, or remove it.") from None
    except UnicodeDecodeError:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except tomllib.TOMLDecodeError as error:
        raise UserError(f'{path} is not TOML: {error}. Write each setting once, like discovery = "lan".') from None
    return Options(**{key: _field(path, key, value) for key, value in table.items()})


def _field(path: Path, key: str, value: object) -> Any:
    if key not in _KEYS:
        if isinstance(value, dict):
            advice = f"The file has no sections: remove the line [{key}]."
        elif near := get_close_matches(key.lower(), _KEYS, n=1):
            advice = f'Did you mean "{near[0]}"?'
        else:
            advice = f"The settings are {', '.join(_KEYS)}."
        raise UserError(f'{path}: there is no setting "{key}". {advice}')
    parse, example = _KEYS[key]
    try:
        parsed = parse(value)
    except ValueError as error:
        raise UserError(f'{path}: "{key}" {error}. Write it like {key} = {example}') from None
    # A service has no working directory to speak of, so a relative path starts at the file.
    return path.parent / parsed if isinstance(parsed, Path) else parsed


def _text(value: object) -> str:
    if not (isinstance(value, str) and value.strip() and min(value) >= " "):
        raise ValueError("must be a line of text in quotes, and not empty")
    return value


def _path(value: object) -> Path:
    try:
        return Path(_text(value)).expanduser()
    except RuntimeError:
        raise ValueError("starts with the home of a user who does not exist") from None


def _switch(value: object) -> bool:
    if not isinstance(value, bool):
        raise ValueError("must be true or false, with no quotes")
    return value


def _port(value: object) -> int:
    if not (type(value) is int and 0 <= value <= PORT_MAX):
        raise ValueError(f"must be a number up to {PORT_MAX}, with no quotes")
    return value


def _addresses(check: Callable[[tuple[str, ...]], object]) -> Callable[[object], tuple[str, ...]]:
    def parse(value: object) -> tuple[str, ...]:
        if not (isinstance(value, list) and all(isinstance(each, str) for each in value)):
            raise ValueError("must be a list of addresses")
        try:
            check(tuple(value))
        except UserError as error:
            cause = str(error).partition(". ")[0].removeprefix("Cannot use ")  # its advice is about flags
            raise ValueError(f"cannot hold {cause.partition(' ')[2]}") from None
        return tuple(value)

    return parse


_KEYS: dict[str, tuple[Callable[[object], object], str]] = {
    "listen": (_addresses(lambda given: NetworkSettings(listen=given).listen_addresses()), '["/ip4/0.0.0.0/tcp/4001"]'),
    "peers": (_addresses(lambda given: NetworkSettings(peers=given).peer_addresses()), '["/dns/HOST/tcp/4001/p2p/ID"]'),
    "discovery": (lambda value: discovery_methods(_text(value)), '"lan"'),
    "bootstrap": (
        _addresses(lambda given: NetworkSettings(bootstrap=given).check()),
        '["/dns/HOST/tcp/4001/p2p/ID"]',
    ),
    "upnp": (_switch, "true"),
    "max_upload": (lambda value: rate_bytes_per_s(_text(value)), '"500kB"'),
    "max_download": (lambda value: rate_bytes_per_s(_text(value)), '"2MB"'),
    "health_port": (_port, "9464"),
    "token_file": (_path, '"/etc/soulchain/token"'),
    "folder": (_path, '"~/soul"'),
    "name": (_text, '"server"'),
}
