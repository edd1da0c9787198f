"""The companion's chores. Each comes after those whose results it reads."""

from soulchain.companion.mind.adapting import adapt
from soulchain.companion.mind.chores import Chore
from soulchain.companion.mind.evaluating import evaluate
from soulchain.companion.mind.learning import learn
from soulchain.companion.mind.musing import muse
from soulchain.companion.mind.upkeep import pass_the_night, renew_seed

ROUTINE: dict[str, Chore] = {
    "learning": learn,
    "adapting": adapt,
    "seed": renew_seed,
    "night": pass_the_night,
    "evaluate": evaluate,
    "musing": muse,
}
