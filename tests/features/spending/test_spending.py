from collections import Counter

from soulchain.features.spending.api import DAYS, ListExpenses
from tests.companion.scene import scene
from tests.features.thoughts.life import DAY, HOUR
from tests.features.thoughts.thinking import CAUSE, QUESTION, Thinking


def test_this_devices_kinds_of_work_add_up_to_its_budget_and_leave_after_thirty_days():
    life = Thinking()
    life.say(QUESTION)
    life.find(CAUSE, HOUR)
    spent = life.device.call(ListExpenses())
    assert {each.purpose for each in spent.expenses} == {"conversation", "learning", "thought"}
    assert {(each.day, each.device, each.is_this_device) for each in spent.expenses} == {(spent.days[-1], "a", True)}
    assert sum(each.tokens for each in spent.expenses) == life.soul.thinking().tokens_today
    life.live(DAYS * DAY)
    assert [each for each in life.device.call(ListExpenses()).expenses if each.purpose == "conversation"] == []


def test_another_device_knows_what_the_answers_have_cost_whatever_else_is_in_the_log():
    simulation, (a, b), _ = scene()
    costs = [b.soul.chat(text).cost for text in ("Hello", "Again")]
    cost = '"cost":{"model":"m","input_tokens":5,"output_tokens":5}'
    b.soul.write(
        "conversations/2026-01-01.jsonl", f'torn\n{{"time":"0001-01-01T00:00:00+14:00","device":"x",{cost}}}\n'
    )
    simulation.settle()

    def known_to(device):
        return Counter({(it.device, it.purpose): it.tokens for it in device.call(ListExpenses()).expenses})

    paid = sum(each.input_tokens + each.output_tokens for each in costs)
    assert known_to(b) == {("a", "conversation"): paid} and known_to(a)["a", "conversation"] == paid
