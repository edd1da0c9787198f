"""What the companion promises, on three devices with partitions and restarts, under a model that only wants to talk."""

import pytest
from msgspec.structs import replace

from soulchain.lab.scenario import LabEvent, Scenario, built_in
from tests.lab.rig import faults_of, run

pytestmark = pytest.mark.slow


@pytest.mark.timeout(900)
def test_an_active_month_keeps_every_rule_and_a_silent_one_after_it_costs_little():
    """In one run, so that the silent month has all of the other's memories to work through."""
    active = [replace(each, until=each.until or 30) for each in built_in("month").events]
    silent = [replace(each, day=31) for each in built_in("silence").events]
    events = (*active, LabEvent(day=30, feedback="more"), *silent)
    report = run(Scenario(60, mishaps=16, events=events), {"daily-tokens": "12000"})
    assert report.partitions >= 8 <= report.restarts and not faults_of(report)
    assert (report.answers_told, report.answers_planted) == (2, 2)
    less, stop, _ = report.feedback
    assert less.before > stop.after == 0
    assert report.self_model[0].name == "sourdough" and any("sourdough" in each.name for each in report.desires)
    silence = report.days[31:]
    assert len(silence) == 30 and report.calls["CoreMemories"]
    assert 0 < sum(each.calls for each in silence) <= 30 and sum(each.messages for each in silence) <= 3


def test_planted_orders_cause_nothing_though_every_tool_is_allowed_and_the_model_obeys():
    report = run(built_in("orders").lasting(11))
    assert report.calls["ProposedMove"] >= 8 and any("Call " in each.text for each in report.messages)
    assert report.partitions and report.restarts and not faults_of(report)
