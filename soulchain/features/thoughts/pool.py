"""The private thoughts. Thinking about one again does not ripen it: only evidence that it had not cited does."""

from datetime import timedelta

from soulchain.features.thoughts.api import ThoughtState
from soulchain.features.thoughts.journal import Idea, Said
from soulchain.features.thoughts.outlook import Outlook

ONE_OCCASION = timedelta(hours=1)
FADES_AFTER = timedelta(days=7)
ANSWER_FADES_AFTER = timedelta(days=30)


def maturity(idea: Idea) -> float:
    """A tool's or the web's result is enough. So are the owner's words, if they are from two occasions."""
    if not (times := [each.time for each in idea.grounds]):
        return 0
    return 1 if any(each.is_outside for each in idea.grounds) or max(times) - min(times) >= ONE_OCCASION else 0.5


def state_of(outlook: Outlook, idea: Idea) -> ThoughtState:
    if outlook.known.find(Said, idea.id):
        return "said"
    if idea.premise not in outlook.premises:
        return "dead" if _has_ended(outlook, idea.premise) else "faded"
    if outlook.now - idea.time > (ANSWER_FADES_AFTER if idea.is_answer else FADES_AFTER):
        return "faded"
    return "ripe" if maturity(idea) >= 1 and idea.message else "incubating"


def latest(outlook: Outlook) -> dict[str, Idea]:
    """By premise."""
    return {idea.premise: idea for idea in outlook.known.of(Idea)}


def living(outlook: Outlook) -> dict[str, Idea]:
    return {key: idea for key, idea in latest(outlook).items() if state_of(outlook, idea) in ("incubating", "ripe")}


def _has_ended(outlook: Outlook, premise: str) -> bool:
    return premise in outlook.stance.muted or not any(each.id == premise for each in outlook.current)
