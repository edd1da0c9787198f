"""Comparing words, whatever their case, spacing and Unicode form."""

import re
import unicodedata


def holds(text: str, words: str) -> bool:
    """As whole words, where the script has such."""
    return bool(re.search(rf"(?<![a-z0-9]){re.escape(plainly(words))}(?![a-z0-9])", plainly(text)))


def plainly(text: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())
