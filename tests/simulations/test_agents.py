"""The account that `python -m simulations agents` keeps, and a slice of its run."""

from datetime import UTC
from random import Random

from click.testing import CliRunner

from simulations.agents import account
from simulations.agents.command import main
from simulations.agents.edits import EDITS, FIRST_FILES, Mind


def test_the_account_tells_each_fate():
    mind = Mind("laptop-curate", UTC, Random(0))
    kept, lost, listed, doubled, back, gone, astray = (mind.word() for _ in range(7))
    mind.removed, mind.parents = {back, gone}, {kept: "- Mira", astray: "- Mira"}
    text = f"- Mira\n  - {kept}\n- Jonas\n  - {astray}\n- {doubled}\n- {doubled}\n- {back}\n"
    assert account.fates([mind], [text], f"- {listed}") == {
        "lost": [lost],
        "only in a listed conflict": [listed],
        "doubled": [doubled],
        "back after their removal": [back],
        "under another parent": [astray],
    }


def test_an_agent_alone_loses_nothing():
    for path, edit in EDITS.items():
        mind, text = Mind("laptop-edit", UTC, Random(0)), FIRST_FILES.get(path, "")
        for _ in range(50):
            text = edit(text, mind)
        assert len(mind.written) >= 50
        assert not any(account.fates([mind], [text], "").values())


def test_a_folder_of_no_known_layout_is_refused(tmp_path):
    result = CliRunner().invoke(main, [str(tmp_path)])
    assert result.exit_code == 2
    assert "no OpenClaw workspace" in result.output
