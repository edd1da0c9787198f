import pytest

from simulations.year import run
from soulchain.features.learning import relating
from soulchain.features.upkeep.grounding import Grounding

pytestmark = pytest.mark.slow


@pytest.fixture
def short_months(monkeypatch):
    monkeypatch.setattr(run, "MONTH_DAYS", 8)
    monkeypatch.setattr("simulations.year.owner.CHANGE_DAYS", 4)
    monkeypatch.setattr("simulations.year.model.INVENTS", 0.5)


def faults_of(months):
    (year := run.Year(0)).live(months)
    return year.faults


def test_a_companion_stays_itself_into_its_second_month(monkeypatch):
    monkeypatch.setattr(run, "MONTH_DAYS", 21)
    assert faults_of(2) == []


@pytest.mark.parametrize(
    ("owner", "name", "bug", "finding"),
    [
        (relating, "may_end", lambda new, old, topic: False, "the beliefs give"),
        (Grounding, "fault_of", lambda self, text, sources, share_min: "", "holds an invention"),
    ],
)
def test_a_planted_bug_is_found(short_months, monkeypatch, owner, name, bug, finding):
    monkeypatch.setattr(owner, name, bug)
    assert any(finding in fault for fault in faults_of(1))
