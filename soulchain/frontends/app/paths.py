"""Paths as they are typed into a page."""

import os
from pathlib import Path

from soulchain.base.paths import located


def in_full(typed: str) -> Path:
    """A page has no working directory, so a relative path begins at home. A file manager copies one in quotes."""
    return located(Path.home() / os.path.expanduser(typed.strip().strip("'\"")))
