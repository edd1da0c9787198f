"""`soulchain verify` as a user sees it."""

import json

import pytest
from click.testing import CliRunner

from soulchain.frontends.cli import main
from tests.features.verify.damage import flip, seqs_of


@pytest.fixture
def laptop(house):
    return house.add("laptop", {"plan.md": "- dig\n"})


def run(device, *arguments):
    device.stop()
    home = str(device.house.root / device.name / "home")
    done = CliRunner().invoke(main, ["verify", *arguments], env={"SOULCHAIN_HOME": home}, catch_exceptions=False)
    return done.exit_code, done.output


def test_it_fails_until_the_faults_are_repaired(laptop):
    seq = seqs_of(laptop, "plan.md")[0]
    assert run(laptop) == (0, "Checked 2 records, 0 parts and 1 file: no faults.\n")
    flip(laptop, "records", "data", "seq = ?", seq)
    status, output = run(laptop)
    assert status == 1
    assert "plan.md: Some of its changes are missing" in output
    assert '2 faults. Run "soulchain verify --repair".' in output
    status, output = run(laptop, "--repair", "--json")
    verdict = json.loads(output)
    assert (status, verdict["faults"], [fault["area"] for fault in verdict["mended"]]) == (0, [], ["record", "folder"])


def test_alone_without_repair_is_a_wrong_call(laptop):
    assert run(laptop, "--alone")[0] == 2
