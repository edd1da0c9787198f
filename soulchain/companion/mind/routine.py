"""The companion's chores. Each comes after those whose results it reads."""

from soulchain.companion.mind.chores import Chore

ROUTINE: dict[str, Chore] = {}
