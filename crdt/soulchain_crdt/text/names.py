"""Short hashes, from which uids are made. Writers that hash alike give equal lines equal names."""

from binascii import b2a_base64
from hashlib import sha256

from soulchain_crdt.text.diff import is_blank
from soulchain_crdt.text.edits import BLANK, NAME_LENGTH

_NAME_BYTES = NAME_LENGTH * 6 // 8
_URL_SAFE = bytes.maketrans(b"+/", b"-_")


def digest(text: str) -> str:
    return _in_letters(sha256(text.encode()).digest()[:_NAME_BYTES])


def sentence_digest(sentence: str) -> str:
    """Never that of a line."""
    return digest("\n" + sentence)


def name_for(key: str, count: int) -> str:
    return names_for([key], count)[0]


def names_for(keys: list[str], count: int) -> list[str]:
    letters = _in_letters(b"".join([sha256(f"{key}\n{count}".encode()).digest()[:_NAME_BYTES] for key in keys]))
    return [
        BLANK + letters[at + 1 : at + NAME_LENGTH] if key[0] == BLANK else letters[at : at + NAME_LENGTH]
        for key, at in zip(keys, range(0, len(letters), NAME_LENGTH), strict=True)
    ]


def line_key(outline_key: str, line: str, is_split: bool) -> str:
    return (BLANK if is_blank(line) else "/" if is_split else "+") + outline_key


def sentence_key(line: str, sentence: str) -> str:
    return f" {line[:NAME_LENGTH]}{sentence}"


def _in_letters(data: bytes) -> str:
    return b2a_base64(data, newline=False).translate(_URL_SAFE).decode()
