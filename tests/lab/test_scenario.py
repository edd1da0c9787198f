import pytest

from soulchain import UserError
from soulchain.lab.scenario import BUILT_IN, find_scenario

CLEAN = """\
days = 5

[[event]]
day = 2
time = "9:30"
every = 1
until = 4
say = ["Grüß dich", "Hello"]
"""


@pytest.fixture
def read(tmp_path):
    def read(content):
        (path := tmp_path / "mine.toml").write_bytes(content if isinstance(content, bytes) else content.encode())
        return find_scenario(str(path))

    return read


def happenings(scenario):
    return [(each.day, f"{each.clock:%H:%M}", each.words) for each in scenario.unrolled()]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        CLEAN.replace("\n", "\r\n").encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.encode("cp1252"),
        CLEAN.replace('"9:30"', "09:30:00").replace("= 5", '= "5"') + 'means = "Fact"',
    ],
)
def test_a_repeat_takes_the_texts_in_turn_however_the_file_was_saved(read, content):
    assert happenings(read(content)) == [(2, "09:30", "Grüß dich"), (3, "09:30", "Hello"), (4, "09:30", "Grüß dich")]


def test_a_run_of_fewer_days_leaves_out_what_comes_later(read):
    assert [len(happenings(read(CLEAN).lasting(days))) for days in (1, 3, 50)] == [0, 2, 3]


@pytest.mark.parametrize("name", BUILT_IN)
def test_the_built_in_ones_are_valid(name):
    assert list(find_scenario(name.upper()).unrolled())


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        ("", 'missing required field "days"'),
        (b"\0\1\2", 'missing required field "days"'),
        ("days = 5\nabout = “Mine”", "not TOML.*line 2"),
        ("days = 9999", '<= 731 in "days"'),
        ("days = 5\n[event]\nsay = 'Hi'", "double brackets"),
        ("days = 5\n[[events]]\nsay = 'Hi'", 'unknown field "events"'),
        ("days = 700\n" + "[[event]]\nsay = 'Hi'\nevery = 1\n" * 15, "over 10,000 events"),
        ("#" * (2 << 20), "larger than 1 MB"),
    ],
    ids=range(8),
)
def test_a_bad_file_is_refused_with_the_cause(read, content, complaint):
    with pytest.raises(UserError, match=rf"mine\.toml: .*{complaint}"):
        read(content)


@pytest.mark.parametrize(
    ("event", "complaint"),
    [
        ("day = 2", "Nothing happens"),
        ("says = 'Hi'", 'unknown field "says"'),
        ("say = ' '", '"say"'),
        ("say = ['Hi', 'Ho']", 'Add "every"'),
        ("say = 'Hi'\nday = 6", "Day 6 is after the last"),
        ("say = 'Hi'\ntime = '6pm'", "no time of day"),
        ("say = 'Hi'\nmeans = 'joke'", "'joke' in \"means\".*interest"),
        ("say = 'Hi'\ntopic = 'tea'", '"topic" goes with "means"'),
        ("say = 'Hi'\nrestart = 'server'", 'both "say" and "restart"'),
        ("say = 'Hi'\ntool = 'a'\nweb = 'b'", 'both "tool" and "web"'),
        ("restart = 'phone'", "'phone' in \"restart\".*laptop"),
        ("restart = 'server'\nhours = nan", '"hours"'),
        ("tool = 'It is full.'\nanswers = 'Why?'", "says 'Why\\?'"),
    ],
)
def test_a_bad_event_is_refused_with_its_number(read, event, complaint):
    with pytest.raises(UserError, match=f"Event 2: .*{complaint}"):
        read(f"{CLEAN}[[event]]\n{event}")


def test_a_missing_file_leads_to_the_built_in_ones(tmp_path):
    for name in ("mnoth", str(tmp_path), "a\0b"):
        with pytest.raises(UserError, match=r"Cannot read .* one of month"):
            find_scenario(name)
