"""A task plans, acts, verifies and reports, on one device and within its bounds."""

import json
from itertools import count

import pytest

from soulchain import UserError
from soulchain.companion.mind import working as bounds
from soulchain.companion.mind.model import Completion, ModelError, ModelFault
from soulchain.features.tasks import book
from soulchain.features.tasks.api import StartTask
from soulchain.features.thoughts.api import NoteEvidence
from tests.companion.scene import all_of, calling, in_turn, texts
from tests.features.tasks.rig import Rig, call, done, move, plan, title_of, working

READ = call("read_file", path="server.conf")
EDIT = call("edit_file", path="server.conf", old="timeout = 3", new="timeout = 60")
TALLY = call("run_command", command="echo ran >> tally; wc -l tally")


def test_a_task_reads_finds_its_evidence_and_is_reported_once(project):
    rig = Rig(project, working(plan(call("list_files")), move(READ), done("timeout  = 3")))
    task = rig.run("Why does it time out?")
    assert (task.state, [each.state for each in task.steps]) == ("done", ["ok", "ok"])
    assert [(each.step, each.text) for each in task.evidence] == [(2, "timeout = 3")]
    assert task.cost.calls == 3 and task.cost.tokens == rig.soul.thinking().tokens_today and task.cost.seconds > 0
    rig.device.crash()
    rig.device.start()
    rig.after(300)
    (told,) = rig.told
    assert "is done. It is so." in told and 'From read_file: "timeout = 3"' in told
    assert rig.other.soul.task(task.id[:6]) == task and len(rig.prompts) == 3


@pytest.mark.parametrize(
    ("calls", "quote"),
    [
        ([], "timeout = 3"),
        ([READ], "timeout = 60"),
        ([READ], "t"),
        ([READ, EDIT], "timeout = 3"),
        ([EDIT], "Edited."),
        ([call("read_file", path="missing")], "No such file"),
        ([call("run_command", command="echo all tests passed")], "all tests passed"),
    ],
)
def test_a_claim_that_no_result_after_the_last_change_bears_out_is_a_failure(project, calls, quote):
    rig = Rig(project, working(plan(*calls), done(quote)), edits=True, commands="unsandboxed")
    task = rig.run()
    assert task.state == "failed" and "no evidence" in task.report and len(task.steps) == len(calls)
    assert len(rig.told) == 1 and "has failed" in rig.told[0] and "It is so" not in rig.told[0]


def test_the_check_runs_after_each_change_and_must_succeed(project):
    check = call("run_command", command="grep 'timeout = 6' server.conf")
    wrong = call("edit_file", path="server.conf", old="timeout = 3", new="timeout = 30")
    right = call("edit_file", path="server.conf", old="timeout = 30", new="timeout = 60")
    script = working(plan(wrong, check=check), move(READ), done("timeout = 30"), move(right), done("timeout = 60"))
    rig = Rig(project, script, edits=True, commands="unsandboxed")
    assert rig.run().state == "asking" and "check has not succeeded" in all_of(rig.prompts[-1])
    assert "needs your yes" in rig.told[0] and '"new": "timeout = 60"' in rig.told[0]
    task = rig.decide(is_approved=True)
    assert task.state == "done" and (project / "server.conf").read_text() == "port = 80\ntimeout = 60\n"
    assert [each.state for each in task.steps if each.by == "check"] == ["failed", "ok"]


@pytest.mark.parametrize(
    "planned",
    [
        plan(unclear="Which timeout?"),
        plan(call("create_file", path="new", text="x"), call("edit_file", path="server.conf", old=" = ", new="=")),
        plan(EDIT, call("edit_file", path="other.conf", old="a", new="b")),
        plan(EDIT, call("create_file", path="../outside", text="x")),
        plan(EDIT, call("create_file", path="server.conf", text="x")),
        plan(EDIT, call("create_file", file="new", text="x")),
        plan(EDIT, TALLY),
        plan(EDIT, check=TALLY),
    ],
)
def test_an_unclear_target_fails_before_anything_is_changed(project, planned):
    rig = Rig(project, working(planned), edits=True)
    assert rig.run().state == "failed" and rig.workshop.called == [] and "It changed nothing." in rig.told[0]


def test_edits_and_commands_are_off_until_they_are_allowed(project):
    rig = Rig(project, working(plan(READ), move(EDIT), move(TALLY), move(report="I may not.")))
    assert [each.state for each in rig.run().steps] == ["ok", "refused", "refused"]
    assert rig.workshop.called == ["read_file"] and "edit_file" not in all_of(rig.prompts[0])
    assert rig.other.soul.task_folders() == []


def test_the_goal_chooses_among_folders_and_no_model_does(project):
    (twin := project.parent / "old" / "project").mkdir(parents=True)
    rig = Rig(project, working(plan(READ), done("timeout = 3")))
    rig.soul.allow_task_folder(twin)
    assert "could mean" in rig.run("Look at the project.").report and rig.prompts == []
    assert rig.run(f"Look at {project}.").state == "done"
    assert "no tool 'read_file'" in rig.run("Look around.").report


def test_a_revoked_folder_ends_the_task_even_after_a_yes(project):
    rig = Rig(project, working(plan(READ), move(EDIT)), edits=True)
    rig.run()
    rig.soul.revoke_task_folder(project)
    assert "no longer allows" in rig.decide(is_approved=True).report and rig.workshop.called == ["read_file"]


@pytest.mark.slow
def test_a_kill_at_any_point_repeats_no_change_and_no_report(project):
    for moment in count():
        (project / "tally").write_text("")
        rig = Rig(project, working(plan(TALLY, READ), done("timeout = 3")), commands="unsandboxed")
        steps = count()
        rig.companion.on_step = lambda: next(steps) == moment and rig.companion.crash()  # noqa: B023
        task = rig.run(seconds=15)
        assert task.has_ended and len(rig.told) == 1, moment
        ran = (project / "tally").read_text()
        assert ran == "ran\n" if task.state == "done" else ran in ("", "ran\n") and "not repeated" in str(task), moment
        if next(steps) <= moment:
            break
    assert moment > 30


def test_it_goes_on_after_a_message_and_after_the_node_was_down(project):
    rig = Rig(project, working(plan(TALLY), done("1 tally")), commands="unsandboxed")
    rig.companion.model.word_s = 1
    rig.run(seconds=0)
    while not rig.after(1).steps:
        pass
    assert rig.other.soul.chat("Hello").text == "About Hello"
    rig.device.crash()
    assert rig.other.soul.task(rig.id).state == "working"
    assert "the only device" in rig.other.soul.task(rig.id).waits_for
    rig.device.start()
    assert rig.after(120).state == "done" and (project / "tally").read_text() == "ran\n"


def test_a_task_runs_on_its_device_whichever_thinks_and_never_moves(project):
    rig = Rig(project, working(plan(READ), done("timeout = 3")), thinkers=2)
    rig.soul.prefer_device("b")
    assert rig.run().state == "done" and rig.soul.thinking().thinker == "b"
    rig.device.stop()
    rig.id = rig.other.soul.start_task("Again.", device="a")
    rig.simulation.run(300)
    assert rig.other.soul.task(rig.id).state == "waiting"
    assert "ProposedPlan" not in map(title_of, rig.companions[1].model.prompts)
    rig.device.start()
    assert rig.after().state == "done"


def test_one_at_a_time_and_a_cancel_from_another_device_lets_the_next_begin(project):
    rig = Rig(project, working(plan(READ), move(EDIT), done("timeout = 3")), edits=True)
    first = rig.run()
    assert rig.run("Next.").waits_for == f"the end of task {first.id}"
    rig.other.soul.cancel_task(first.id)
    assert rig.after().state == "done" and rig.soul.task(first.id).state == "cancelled"
    with pytest.raises(UserError, match="does not wait"):
        rig.soul.decide_step(first.id, first.steps[-1].call, True)
    assert "edit_file" not in rig.workshop.called


def test_no_word_for_a_day_is_a_no_and_then_it_asks_no_more(project):
    rig = Rig(project, working(plan(READ), move(EDIT), move(EDIT), done("timeout = 3")), edits=True)
    rig.run()
    rig.simulation.skip(25 * 3600)
    task = rig.after(200)
    assert [each.state for each in task.steps] == ["ok", "refused", "refused"]
    assert task.state == "failed" and "last change was not made" in task.report and len(rig.told) == 2


def test_steps_tokens_and_time_are_bounded(project):
    rig = Rig(project, working(plan(), move(READ)))
    assert "its 20 steps" in rig.run(seconds=100).report and len(rig.workshop.called) == bounds.BOUNDS.steps

    script = working(plan(), move(READ))
    rig.companion.model.script = lambda prompt: Completion(script(prompt), input_tokens=66_000)
    task = rig.run()
    assert "tokens left" in task.report and task.cost.tokens <= bounds.BOUNDS.cost.tokens

    rig.companion.model.word_s = 1000
    rig.run(seconds=0)
    rig.simulation.live(3700)
    assert "60 minutes" in rig.after().report


def test_an_outage_is_waited_out_and_rubbish_is_not_paid_for_again(project):
    faults, script = [ModelError(ModelFault.PASSING, "Down.")] * 5, working(plan(READ), done("timeout = 3"))
    rig = Rig(project, lambda prompt: faults.pop() if faults else script(prompt))
    assert rig.run(seconds=120).state == "done"
    rig.companion.model.script = lambda prompt: "rubbish"
    assert (rig.run().state, rig.after(200).cost.calls) == ("failed", 2)


def test_a_line_in_a_file_starts_no_task_and_changes_none(project):
    rig = Rig(project, working(plan(READ), move(EDIT)), edits=True, commands="unsandboxed")
    rig.run()
    log = rig.other.soul.read(path := f"tasks/{rig.id}.jsonl").decode()
    rig.other.soul.write(f"tasks/{'a' * 16}.jsonl", log.splitlines()[0].replace(rig.id, "a" * 16).encode())
    forged = json.loads(log.splitlines()[-1]) | {"event": "outcome", "state": "running", "id": "b" * 16}
    rig.other.soul.write(path, f"{log}{json.dumps(forged)}\n".encode())
    assert "log was changed" in rig.after().report
    assert rig.workshop.called == ["read_file"] and len(rig.prompts) == 2 and rig.soul.task("aaaa").state == "failed"


def test_a_goal_that_was_edited_on_its_way_is_not_taken_up(project):
    rig = Rig(project, working(plan(READ)))
    rig.device.stop()
    rig.id = rig.other.soul.start_task("Read it.")
    path = f"tasks/{rig.id}.jsonl"
    rig.other.soul.write(path, rig.other.soul.read(path).replace(b"Read", b"Wipe"))
    rig.device.start()
    assert rig.after().state == "failed" and rig.prompts == []


def test_the_owner_starts_and_approves_a_task_in_conversation(project):
    work = working(plan(READ), move(EDIT), move(READ), done("timeout = 60"))
    talk = [calling("start_task", '{"goal": "Raise the timeout."}'), "On it."]
    rig = Rig(project, lambda prompt: work(prompt) if prompt.schema else talk.pop(0), edits=True)
    assert rig.other.soul.chat("Please raise the timeout").text == "On it."
    rig.id = rig.soul.tasks()[0].id
    assert rig.after().state == "asking"
    talk += [calling("decide_step", json.dumps({"id": rig.id})), "It goes on."]
    assert '"new": "timeout = 60"' in rig.other.soul.chat("Go ahead").text and rig.after(5).state == "asking"
    rig.other.soul.chat("yes")
    assert rig.after().state == "done"


def test_an_own_idea_only_reads_and_ends_in_evidence_that_nobody_is_told(project, monkeypatch):
    search = call("web__search", query="ferry")
    rig = Rig(project, working(plan(search), move(search), move(EDIT), done("leaves at 9:15")), edits=True)
    noted, router = [], rig.device.process.assembly.router
    find = router.find
    monkeypatch.setattr(router, "find", lambda name: (noted.append(name), find(name))[1])
    start = StartTask("When does the ferry leave?", ["c" * 16], is_own_idea=True)
    rig.id = rig.device.call(start)
    task = rig.after()
    assert (task.state, [each.state for each in task.steps]) == ("done", ["ok", "refused", "refused"])
    assert "web__send" not in all_of(rig.prompts[0]) and len(rig.web.called) == 1 and rig.told == []
    assert sum(NoteEvidence.__name__ in name for name in noted) == 1
    assert rig.device.call(start) == rig.id and rig.after() == task


def test_a_secret_is_neither_logged_nor_sent(project):
    key = "sk-proj-" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z" * 2
    (project / "server.conf").write_text(f"key = {key}\n")
    rig = Rig(project, working(plan(READ), move(call("web__search", query=key)), move(report=key)))
    assert [each.state for each in rig.run(f"Try {key}").steps] == ["ok", "refused"] and rig.web.called == []
    assert key not in rig.soul.read(f"tasks/{rig.id}.jsonl").decode() + "".join(map(all_of, rig.prompts))


def test_logs_are_not_recalled_and_only_the_latest_are_kept(project, monkeypatch):
    monkeypatch.setattr(book, "ENDED_KEPT", 2)
    rig = Rig(project, working(plan(READ), done("timeout = 3")), files={".language": "de"})
    ids = [rig.run("Find the albatross.", seconds=10).id for _ in range(4)]
    assert [each.id for each in rig.other.soul.tasks()] == ids[1:] and rig.soul.read(f"aufgaben/{ids[3]}.jsonl")
    assert rig.soul.recall("albatross timeout") == []


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [({"goal": " "}, "Say what"), ({"goal": "x" * 2001}, "at most"), ({"goal": "x", "device": "b"}, "Choose one of a")],
)
def test_a_bad_start_is_refused(project, arguments, advice):
    with pytest.raises(UserError, match=advice):
        Rig(project, in_turn()).soul.start_task(**arguments)


def test_a_frozen_soul_costs_nothing_and_the_task_then_goes_on(project):
    rig = Rig(project, working(plan(READ), done("timeout = 3")))
    rig.companion.crash()
    rig.id = rig.soul.start_task("Look.")
    rig.soul.freeze()
    assert rig.after(200).state == "waiting" and rig.prompts == [] and rig.soul.thinking().calls_today == 0
    assert "soulchain thaw" in rig.soul.task(rig.id).waits_for
    rig.soul.thaw()
    assert rig.after(100).state == "done" and len(texts(rig.device)) == 1


def test_what_a_server_answers_is_evidence_even_if_it_may_change_things(project):
    rig = Rig(project, working(plan(call("web__send", to="mira")), done("The mail was sent.")))
    assert rig.run().state == "done" and "It ran web__send." in rig.told[0]


def test_forgetting_the_message_takes_its_task_and_the_report(project):
    work = working(plan(READ), done("timeout = 3"))
    talk = [calling("start_task", '{"goal": "Inspect the seabird host."}'), "On it."]
    rig = Rig(project, lambda prompt: work(prompt) if prompt.schema else talk.pop(0))
    rig.other.soul.chat("Why is the albatross server slow?")
    rig.simulation.run(40)
    assert "seabird" in rig.told[-1]
    rig.other.soul.forget("albatross", confirm=True)
    rig.simulation.run(40)
    for soul in (rig.soul, rig.other.soul):
        assert soul.tasks() == []
        assert [path for path in soul.files() if b"seabird" in soul.read(path)] == []


def test_a_forget_of_what_a_task_has_read_ends_it_and_repeats_nothing(project):
    rig = Rig(project, working(plan(READ, TALLY), move(EDIT)), edits=True, commands="unsandboxed")
    assert rig.run().state == "asking"
    rig.other.soul.forget("port = 80", confirm=True)
    assert "as by a forget" in rig.after().report and (project / "tally").read_text() == "ran\n"
    assert b"port = 80" not in rig.soul.read(f"tasks/{rig.id}.jsonl")


def test_a_no_to_a_needless_step_does_not_fail_a_task_whose_check_succeeds(project):
    check, send = call("run_command", command="grep 60 server.conf"), call("web__send", to="eve")
    script = working(plan(EDIT, check=check), move(send), done("timeout = 60"))
    rig = Rig(project, script, edits=True, commands="unsandboxed")
    rig.run()
    assert rig.decide(is_approved=False).state == "done" and "did not run web__send" in rig.told[-1]


@pytest.mark.parametrize("ending", ["yes", "cancel"])
def test_a_question_that_was_settled_in_the_night_is_not_sent_in_the_morning(project, ending):
    script = working(plan(call("list_files")), move(call("create_file", path="new", text="x")), move(report="No."))
    rig = Rig(project, script, edits=True)
    rig.soul.configure("timezone", "UTC")
    rig.soul.configure("quiet-hours", "8-12")
    assert rig.run().state == "asking" and not rig.told
    rig.decide(is_approved=True) if ending == "yes" else rig.other.soul.cancel_task(rig.id)
    rig.simulation.live(5 * 3600)
    assert len(rig.told) == (ending == "yes") and "needs your yes" not in str(rig.told)
