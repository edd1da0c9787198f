"""Showing the owner what the companion thinks."""

from datetime import timedelta

from soulchain.base.jobs import Job
from soulchain.features.thoughts import api, drives, gates, pool
from soulchain.features.thoughts.api import ThinkingCost, Thought, Thoughts
from soulchain.features.thoughts.journal import Idea, Said, ThoughtRound
from soulchain.features.thoughts.outlook import Lookout, Outlook
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route

COST_SPAN = timedelta(days=30)


class ThoughtService:
    def __init__(self, lookout: Lookout, ask: Requester) -> None:
        self._lookout, self._ask = lookout, ask

    def routes(self) -> list[Route]:
        return [route(api.GetThoughts).to(self.thoughts)]

    def thoughts(self) -> Job[Thoughts]:
        reminders, outlook = (yield from self._ask(api.ListReminders())), (yield from self._lookout.look())
        latest, premises = pool.latest(outlook), {each.id: each.text for each in outlook.beliefs}
        ideas = (
            each for each in outlook.known.of(Idea) if each is latest[each.premise] or outlook.known.find(Said, each.id)
        )
        obstacle = gates.obstacle(outlook)
        return Thoughts(
            pool=sorted(
                (_shown(outlook, each, premises.get(each.premise, "")) for each in ideas), key=lambda each: each.time
            ),
            needs={need: round(met, 2) for need, met in drives.needs(outlook).items()},
            desires=drives.desires(outlook),
            reminders=reminders,
            hours=outlook.presence.hours,
            daily_messages=outlook.daily_messages,
            eagerness=outlook.stance.eagerness,
            is_stopped=outlook.stance.is_stopped,
            obstacle=obstacle.reason if obstacle else "",
            cost=_cost(outlook),
        )


def _shown(outlook: Outlook, idea: Idea, premise: str) -> Thought:
    state, time = pool.state_of(outlook, idea), (outlook.known.find(Said, idea.id) or idea).time
    hold, reasons = gates.hold_of(outlook, idea) if state == "ripe" else None, [each.reason for each in idea.grounds]
    return Thought(
        idea.id, state, premise, idea.text, idea.message, idea.impulse, pool.maturity(idea), reasons, time, hold
    )


def _cost(outlook: Outlook) -> ThinkingCost:
    rounds = [each for each in outlook.known.of(ThoughtRound) if outlook.now - each.time < COST_SPAN]
    costs = [each.cost for each in rounds if each.cost]
    without_thought = sum(bool(each.premise and not each.has_thought) for each in rounds)
    return ThinkingCost(
        len(rounds),
        without_thought,
        sum(each.input_tokens for each in costs),
        sum(each.output_tokens for each in costs),
    )
