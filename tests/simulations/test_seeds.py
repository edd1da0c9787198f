"""A slice of the simulator's seeds, and its command."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from simulations.seeded.command import main
from simulations.seeded.run import run_seed
from soulchain_protocol.session import Session

pytestmark = pytest.mark.slow


def simulate(*arguments, **environment):
    command = [sys.executable, "-m", "simulations", *arguments]
    return subprocess.run(
        command, cwd=Path(__file__).parents[2], env=os.environ | environment, capture_output=True, text=True
    )


@pytest.mark.parametrize("seed", range(30))
def test_a_seed_keeps_every_promise(seed):
    outcome = run_seed(seed)
    assert not outcome.failure, outcome.report


def test_a_seed_gives_the_same_trace_in_any_process():
    trace = run_seed(0).trace
    assert len(trace) > 50
    assert run_seed(0).trace == trace != run_seed(1).trace
    for hash_seed in "12":
        assert simulate("--replay", "0", PYTHONHASHSEED=hash_seed).stdout.splitlines()[: len(trace)] == trace


def test_several_jobs_share_the_seeds():
    result = simulate("seeded", "--first", "3", "--seeds", "2", "--jobs", "2")
    assert result.returncode == 0
    assert "2 seeds" in result.stdout
    assert "0 failed" in result.stdout


def test_a_run_stops_when_its_time_is_up():
    result = CliRunner().invoke(main, ["--first", "3", "--seeds", "10000", "--minutes", "0"])
    assert result.output.splitlines()[-1].startswith("1 seeds")


def test_a_failure_says_how_to_replay_it(monkeypatch):
    monkeypatch.setattr(Session, "drain", lambda session: b"")
    result = CliRunner().invoke(main, ["--first", "7", "--seeds", "1"])
    assert result.exit_code == 1
    assert "still busy" in result.output
    assert "python -m simulations --replay 7" in result.output


def test_an_unknown_simulation_lists_the_known_ones():
    result = simulate("seedd")
    assert result.returncode == 1
    assert "seeded" in result.stderr
