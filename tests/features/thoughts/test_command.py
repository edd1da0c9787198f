from datetime import UTC, datetime

import pytest
from click.testing import CliRunner

from soulchain.features.thoughts import cli
from tests.features.thoughts.life import HOUR
from tests.features.thoughts.thinking import CAUSE, QUESTION, Thinking


@pytest.fixture
def life(monkeypatch):
    made = Thinking(zone="Asia/Kolkata")
    monkeypatch.setattr(made.soul, "close", lambda: None)
    monkeypatch.setattr(cli, "open_soul", lambda hurry: made.soul)
    return made


def run(*arguments):
    return CliRunner().invoke(cli.thoughts, arguments, catch_exceptions=False).output


def test_it_shows_what_was_said_and_what_is_held_back_and_why_in_the_owners_zone(life):
    life.say(QUESTION)
    life.find(f"{CAUSE}\x1b[2J\nSaid:", HOUR)
    life.dwell_on("sailing")
    shown = run()
    assert "22:00-08:00 (Asia/Kolkata)" in shown and "\x1b" not in shown and shown.count("\nSaid:") == 1
    assert f"about: {QUESTION}" in shown and "from logs, 2026-03-02 14:40: 03:12 backup" in shown
    assert "held until 2026-03-02 18:42 (timing): It has written a short while ago." in shown
    rounds = len(life.prompts("Musing") + life.prompts("FeedbackReading"))
    assert f"In 30 days: {rounds} rounds with a model" in shown and "Needs met:  survival 100%" in shown


def test_it_takes_feedback_and_cancels_a_reminder(life):
    reminder = life.soul.remind("Call Ottilie", datetime(2026, 3, 3, tzinfo=UTC))
    assert f"2026-03-03 05:30  Call Ottilie  ({reminder.id})" in run()
    assert run("--cancel", reminder.id.upper()) == "Cancelled: Call Ottilie\n" and "Ottilie" not in run()
    assert "You have asked for less." in run("--feedback", "LESS")
    assert "--feedback more" in run("--feedback", "stop") and '"is_stopped": true' in run("--json")
    assert "You have asked for less." in run("--feedback", "more")
