"""Checking a request's types refuses nothing that has a plain meaning."""

from pathlib import PurePosixPath

from soulchain.testing import Simulation


class Name(str):
    pass


class Score(float):
    pass


def test_subclasses_and_paths_count_as_their_plain_values():
    soul = Simulation().add("laptop").soul
    soul.write(Name("notes/a.md"), "a\n")
    assert [change.path for change in soul.log(PurePosixPath("notes"))] == ["notes/a.md"]
    assert soul.snapshot(Name("one"), scores={"tact": Score(0.5)}).scores == {"tact": 0.5}


def test_none_turns_an_option_off():
    (soul := Simulation().add("laptop").soul).write("a.md", "zanzibar\n")
    soul.snapshot("one")
    assert soul.forget("zanzibar", confirm=None).id is None
    assert soul.restore(snapshot="one", preview=None).is_done
