"""The tools by which an agent checks itself, through a real server."""

import pytest

from tests.frontends.mcp.client import server_of

pytestmark = pytest.mark.slow


def test_an_agent_checks_a_draft_and_takes_the_suite(process, serve, tmp_path):
    laptop = process("laptop")
    laptop.write("USER.md", "- Lives in Lisbon\n")
    laptop.init()
    (work := tmp_path / "work").mkdir()
    laptop.ask("folder", "add", str(work))
    laptop.start()
    server = serve(*server_of(laptop))
    (doubt,) = server.call("check_draft", draft="You live in Porto.")["doubts"]
    assert [each["path"] for each in doubt["memories"]] == ["USER.md"]

    assert "eval init" in server.refusal("eval_questions", model="m")
    laptop.ask("eval", "init")
    found = server.call("eval_questions", model="m")
    assert "Lisbon" not in str(found)
    while "questions" in found:
        answers = [{"key": key, "answer": "In Lisbon."} for key in found["questions"]]
        criteria = server.call("eval_answers", model="m", answers=answers)["criteria"]
        found = server.call("eval_grades", model="m", grades=[{"key": key, "grade": 0} for key in criteria])
    assert (found["run"]["model"], found["run"]["scores"][-1]["score"]) == ("m", 1)

    confined = serve(*server_of(laptop, "--folder", "work", "--confined"))
    assert confined.call("check_draft", draft="You live in Porto.")["doubts"] == []
    assert not any(each["name"].startswith("eval_") for each in confined.ask("tools/list")["tools"])
