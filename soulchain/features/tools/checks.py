"""Refusing a tool server that could not work, would leak a secret, or would run what a peer can change."""

import re
from collections.abc import Sequence
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from soulchain.base.errors import UserError
from soulchain.features.companion.api import ToolServerSetup

_SERVER_NAME = re.compile(r"[a-z][a-z0-9-]{0,19}")
_VARIABLE = re.compile(r"[A-Za-z_][A-Za-z0-9_]*")
_HEADER = re.compile(r"[A-Za-z0-9_-]+")
_HEADER_VALUE = re.compile(r"[!-~]([ -~]*[!-~])?")
_LOCAL_HOST = re.compile(r"[^.]+|.*\.(local|localhost|lan|internal|home\.arpa)")


def check_name(name: str) -> None:
    if not _SERVER_NAME.fullmatch(name):
        raise UserError(f"A server cannot be called {name!r}. Use up to 20 of a-z, 0-9 and -, and begin with a letter.")


def check_server(server: ToolServerSetup, folders: Sequence[Path]) -> None:
    """`folders` are the directories that this device mirrors. No message repeats a value, which may be a secret."""
    if bool(server.command) == bool(server.url):
        raise UserError("A tool server has either a command or an address. Give one of the two.")
    if server.environment if server.url else server.headers:
        raise UserError("Variables go with a command, and headers with an address. Leave out the others.")
    for name, value in server.environment.items():
        if not _VARIABLE.fullmatch(name) or "\0" in value:
            raise UserError("A variable's name or value is not valid. Use letters, digits and _ in a name.")
    for name, value in server.headers.items():
        if not (_HEADER.fullmatch(name) and _HEADER_VALUE.fullmatch(value)):
            raise UserError("A header's name or value is not valid. Give one line of ASCII.")
    if server.url:
        _check_address(server.url)
    for word in server.command:
        if "\0" in word:
            raise UserError("The command holds a NUL character. Give it as text.")
        _check_not_synced(word.rpartition("=")[2] if word.startswith("-") else word, folders)


def _check_address(url: str) -> None:
    try:
        parts = urlsplit(url)
        is_valid = parts.scheme in ("http", "https") and parts.port != 0 and url.isprintable() and " " not in url
    except ValueError:
        is_valid = False
    if not is_valid or not parts.hostname:
        raise UserError("That is no server's address. Give one such as https://example.org/mcp.")
    if "@" in parts.netloc:
        raise UserError("The address holds a password. Leave it out, and give it as a secret header.")
    if parts.scheme == "http" and not _is_local(parts.hostname):
        raise UserError("Plain HTTP would show secrets and memories to the internet. Give an https:// address.")


def _is_local(host: str) -> bool:
    try:
        return not ip_address(host).is_global
    except ValueError:
        return bool(_LOCAL_HOST.fullmatch(host))


def _check_not_synced(word: str, folders: Sequence[Path]) -> None:
    try:
        path = Path.home() / word
        places = [path, path.resolve()] if path.is_file() else []
    except OSError:  # too long for a path
        return
    if any(place.is_relative_to(each) for place in places for folder in folders for each in (folder, folder.resolve())):
        raise UserError(f"{word} is a file of the soul, so any device can change it. Keep the server outside the soul.")
