"""Regular expressions that are compiled when first used. Most programs use few, and all take 30 ms to compile."""

import re
from typing import cast


class LazyPattern:
    def __init__(self, pattern: str, flags: int) -> None:
        self.pattern, self.flags = pattern, flags

    def __getattr__(self, name: str) -> object:
        found = vars(self)[name] = getattr(re.compile(self.pattern, self.flags), name)
        return found


def regex(pattern: str, flags: int = 0) -> re.Pattern[str]:
    """As `re.compile`. Call the methods of what it gives, for the functions of `re` do not take that."""
    return cast(re.Pattern[str], LazyPattern(pattern, flags))
