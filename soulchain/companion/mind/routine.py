"""The companion's chores. Each comes after those whose results it reads."""

from soulchain.companion.mind.adapting import adapt
from soulchain.companion.mind.chores import Chore
from soulchain.companion.mind.learning import learn

ROUTINE: dict[str, Chore] = {
    "learning": learn,
    "adapting": adapt,
}
