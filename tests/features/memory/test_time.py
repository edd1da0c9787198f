import time
from datetime import UTC, date, datetime, timedelta

import pytest

from soulchain import UserError
from soulchain.features.memory import dates, passages
from soulchain.features.memory.periods import named_time, spans_of

NOW = datetime(2026, 3, 5, 15, 0)  # a Thursday
DEEDS = "Tarred the hull", "Baked rye bread", "Visited the lighthouse", "Mended the net"


@pytest.fixture
def set_zone(monkeypatch):
    if not hasattr(time, "tzset"):
        pytest.skip("this system cannot change a process's zone")
    with monkeypatch.context() as patch:
        yield lambda name: (patch.setenv("TZ", name), time.tzset())
    time.tzset()


@pytest.fixture
def diary(house):
    days = (date.today() - timedelta(number) for number in range(len(DEEDS)))
    files = {f"memory/{day}.md": f"# {day}\n- {deed}\n" for day, deed in zip(days, DEEDS, strict=True)}
    files["memory/2020-01-01.md"] = "- Yesterday an accident happened, and we did nothing\n"
    return house.add("laptop", files).soul


def texts(soul, query, **options):
    return [hit.text for hit in soul.recall(query, **options)]


def days_named(query):
    """Each period's first and last day, in the year of NOW."""
    ends = ((each.local_start_s, each.local_end_s - 1) for each in named_time(query, NOW).periods)
    days = ([datetime.fromtimestamp(end, UTC) for end in pair] for pair in ends)
    return [f"{first:%m-%d} {last:%m-%d}" for first, last in days if first.year == NOW.year]


@pytest.mark.parametrize(
    ("queries", "day"),
    [
        ("What did we do yesterday?|yesterday's lunch|last night|Was war gestern?|gestern Morgen|1 day ago", "03-04"),
        ("the day before yesterday|vorgestern|two days ago|vor zwei Tagen|last Tuesday|letzten Dienstag", "03-03"),
        ("on Tuesday|am Dienstagabend|this Tuesday", "03-03"),
        ("today|this morning|heute Morgen|Guten Morgen, was ist heute?|on Thursday", "03-05"),
        ("tomorrow|Was ist morgen?|next Friday|this Friday", "03-06"),
        ("last Thursday", "02-26"),
        ("last Friday|on Friday|vergangenen Freitag", "02-27"),
        ("Tuesday last week|letzte Woche Dienstag|vorletzten Dienstag", "02-24"),
        ("next Tuesday|nächsten Dienstag", "03-10"),
        ("next Thursday", "03-12"),
        ("on 2 March, 2026|March 2nd 2026|am 2. März|2.3.2026|2026-03-02|the 2nd of March|Mar 2|am 2.3.", "03-02"),
        ("2026/03/02|20260302|02.03.26|2. März 2026|2. 3. 2026|the Friday before 2 March 2026|2-Mar-2026", "03-02"),
        ("13/02/2026|02/13/2026", "02-13"),
    ],
)
def test_ways_to_name_a_day(queries, day):
    assert [query for query in queries.split("|") if days_named(query) != [f"{day} {day}"]] == []


@pytest.mark.parametrize(
    ("queries", "days"),
    [
        ("last week|letzte Woche|in der vergangenen Woche", "02-23 03-01"),
        ("this week|diese Woche", "03-02 03-08"),
        ("last weekend|at the weekend|am Wochenende", "02-28 03-01"),
        ("last month|letzten Monat|in February|im Februar|Feb 2026|2026-02", "02-01 02-28"),
        ("in the last 3 days|in den letzten drei Tagen|since Monday|seit dem 2. März", "03-02 03-05"),
        ("between 2 March and 4 March|from 2026-03-02 to 2026-03-04|von Montag bis Mittwoch", "03-02 03-04"),
        ("two weeks ago|vor 2 Wochen", "02-15 02-22"),
    ],
)
def test_ways_to_name_several_days(queries, days):
    assert [query for query in queries.split("|") if days not in days_named(query)] == []


@pytest.mark.parametrize(
    "query",
    [
        "may we sit in the sun",
        "so do I",
        "Python 3.11",
        "on Tuesdays",
        "jeden Morgen",
        "the last day of the trip",
        "2026-13-02",
        "31.2.2026",
        "a photo of Jan",
        "10.1.12.4",
        "9999 years ago",
    ],
)
def test_what_only_looks_like_a_time(query):
    assert named_time(query, NOW).periods == ()


@pytest.mark.parametrize(
    ("value", "start", "length"),
    [
        ("today", "03-05 00:00", timedelta(1)),
        ("Heute", "03-05 00:00", timedelta(1)),
        ("now", "03-05 15:00", timedelta(seconds=1)),
        ("9:30", "03-05 09:30", timedelta(seconds=1)),
        ("yesterday at 3pm", "03-04 15:00", timedelta(seconds=1)),
        ("gestern um 14 Uhr", "03-04 14:00", timedelta(seconds=1)),
        ("2 March 14:30", "03-02 14:30", timedelta(seconds=1)),
        ("2026-03-02T00:00", "03-02 00:00", timedelta(seconds=1)),
        ("02.03.2026", "03-02 00:00", timedelta(1)),
        ("vor 2 Stunden", "03-05 13:00", timedelta(seconds=1)),
        ("2 weeks ago", "02-19 00:00", timedelta(1)),
        ("February", "02-01 00:00", timedelta(28)),
    ],
)
def test_the_value_of_an_option(value, start, length):
    (span,) = spans_of(value, NOW)
    assert (f"{span.start:%Y-%m-%d %H:%M}", span.end - span.start) == (f"2026-{start}", length)


@pytest.mark.parametrize("value", ["", "soon", "yesterday-ish", "2026-02-30", "today 25:00", "0001-01-01", "14"])
def test_a_value_that_is_no_time_is_refused(diary, value):
    with pytest.raises(UserError, match="since cannot be"):
        diary.recall("hull", since=value)


def test_an_ambiguous_or_backward_filter_is_refused(diary):
    with pytest.raises(UserError, match="2026-02-03 or 2026-03-02"):
        diary.recall("hull", until="03/02/2026")
    with pytest.raises(UserError, match="later than"):
        diary.recall("hull", since="today", until="yesterday")


@pytest.mark.parametrize(
    "query", ["What did we do yesterday?", "yesterday", "What happened yesterday?", "Was war gestern?"]
)
def test_a_day_alone_finds_that_day_and_no_other(diary, query):
    assert texts(diary, query) == ["Baked rye bread", f"# {date.today() - timedelta(1)}"]


def test_context_brings_the_day_that_its_topic_names(diary):
    assert "Mended the net" not in diary.context("What did we do?")
    assert "Mended the net" in diary.context("What did we do three days ago?")


@pytest.mark.parametrize("query", ["", "*", "what happened"])
def test_a_filter_alone_lists_its_time(diary, query):
    assert texts(diary, query, since="2 days ago", until="yesterday")[:2] == [
        "Baked rye bread",
        "Visited the lighthouse",
    ]


def test_a_common_word_is_still_searched_for(house):
    soul = house.add("laptop", {"a.md": "Off to work", "b.md": "The Who", "c.md": "Tea"}).soul
    assert texts(soul, "work", since="today") == ["Off to work"]
    assert texts(soul, "the who", since="today") == ["The Who"]


def test_the_day_named_comes_before_the_days_after_it(house):
    files = {f"memory/2026-03-0{day}.md": f"We went camping at lake {day + 5}." for day in (1, 2, 3)}
    soul = house.add("laptop", files).soul
    assert [hit.day.day for hit in soul.recall("camping on 2 March 2026")] == [2, 3, 1]
    soul.write("memory/2026-03-03.md", files["memory/2026-03-02.md"])
    assert soul.recall("camping on 2 March 2026")[0].day == date(2026, 3, 2)


def test_each_entry_of_a_diary_counts_when_a_time_is_named(house):
    soul = house.add("laptop", {f"2026-03-0{day}.md": "Went swimming" for day in (1, 2, 3)}).soul
    assert {hit.day.day for hit in soul.recall("swimming", since="2026-03-02")} == {2, 3}
    assert len(soul.recall("swimming in March 2026")) == 3


def test_a_day_is_found_inside_a_file(house):
    day = date.today() - timedelta(1)
    files = {
        "log.md": f"## 2020-01-01\n- Dug\n## {day}\n- Sowed\n- Raked\n- Watered\n## Later\n- Slept\n",
        "SEED.md": f"@MEM{{\n  [active]{day}.garden:beans\n  [active]2020-01-01.shed:built\n}}\n",
        "page.md": f"---\nmodified: {day}\n---\nThe rent is due on 2 March 2031\n",
    }
    soul = house.add("laptop", files).soul
    assert set(texts(soul, "yesterday")) == {f"## {day}", "Sowed", "Raked", "Watered", f"[active]{day}.garden:beans"}
    assert texts(soul, "2 March 2031") == ["The rent is due on 2 March 2031"]


@pytest.mark.parametrize(
    "head",
    [
        '---\ndate: 2026-03-02\ntitle: "Herons"\nupdated: 4 March 2026\ndue: 2026-04-01\nsource: web\n---',
        '+++\ndate = 2026-03-02\ntitle = "Herons"\nlastmod = "2026-03-04"\ndue = 2026-04-01\nsource = "web"\n+++',
    ],
)
def test_front_matter_dates_a_note_and_its_stamps_are_no_hits(house, head):
    soul = house.add("laptop", {"post.md": f"{head}\nTwo have nested\n"}).soul
    hits = {(hit.text, hit.line, str(hit.day), hit.source) for hit in soul.recall("2026-03-02")}
    lines = {'title: "Herons"': 3, "due: 2026-04-01": 5, "Two have nested": 8}
    assert hits == {(text, line, "2026-03-02", "web") for text, line in lines.items()}


def test_a_table_in_toml_front_matter_is_searched(house):
    soul = house.add("laptop", {"post.md": '+++\ndraft = true\n[taxonomies]\ntags = ["herons"]\n+++\nText\n'}).soul
    assert soul.recall("herons")[0].line == 3


def test_filters_go_by_the_hour(house):
    soul = house.add("laptop", {"undated.md": "A heron nests here"}).soul
    soul.remember("A heron at dawn", event="5 hours ago")
    soul.remember("A heron just now")
    assert set(texts(soul, "heron", since="2 hours ago", until="now")) == {"A heron just now", "A heron nests here"}
    assert texts(soul, "heron", until="90m ago") == ["A heron at dawn"]


@pytest.mark.parametrize(("zone", "day"), [("IST-5:30", 3), ("UTC0", 2), ("PST8PDT,M3.2.0,M11.1.0", 2)])
def test_a_day_is_the_users(house, set_zone, zone, day):
    files = {
        "instant.md": "---\nevent: 2026-03-02T22:00:00Z\n---\nheron",
        "clock.md": "---\nevent: 2026-03-02 23:30\n---\nheron",
        "midnight.md": "---\nevent: 2026-03-02T00:00:00+09:00\n---\nheron",
        "2026-03-02.md": "heron",
    }
    soul = house.add("laptop", {path: f"{text} {len(path)}{path[0]}" for path, text in files.items()}).soul
    set_zone(zone)

    def paths(query="heron", **options):
        return {hit.path for hit in soul.recall(query, **options)}

    expected = set(files) - ({"instant.md"} if day == 3 else set())
    assert paths(since="2026-03-02", until="2026-03-02") == paths("2 March 2026") == expected
    assert paths(since="2026-03-02T23:00", until="2026-03-02T23:59") == set(files) - {"instant.md"}
    assert paths(since="2026-03-03") == set(files) - expected
    assert [hit.day for hit in soul.recall("heron", path="instant.md")] == [date(2026, 3, day)]


def test_a_day_on_which_the_clocks_change_has_its_true_length(set_zone):
    set_zone("CET-1CEST,M3.5.0,M10.5.0/3")
    (period,) = named_time("yesterday", datetime(2026, 3, 30, 9)).periods
    assert period.end_s - period.start_s == 23 * 3600


@pytest.mark.parametrize(
    "path",
    [
        "journals/2026_03_02.md",
        "20260302.md",
        "202603021430 Herons.md",
        "20260302T143000--herons.md",
        "memory/2026/03/02.md",
        "2026/03-March/02.md",
        "2026/March/2.md",
        "2026-03/02.md",
        "2026.03.02.md",
        "2026-3-2.md",
        "02.03.2026.md",
        "Mar 2nd, 2026.md",
        "Monday, March 2, 2026.md",
        "2. März 2026.md",
        "2026-03-02-1430.md",
        "2026-03-02/notes.md",
        "2025-01-01 trip/2026-03-02.md",
    ],
)
def test_a_date_in_a_path(path):
    assert passages.read(path, b"heron", 0)[0].day == date(2026, 3, 2)


@pytest.mark.parametrize("path", ["a20260302f.md", "1.2.10.md", "120260302.md", "2026-13-02.md", "03-02-2026.md"])
def test_no_sure_date_in_a_path(path):
    assert passages.read(path, b"heron", 0)[0].day is None


@pytest.mark.parametrize(
    ("line", "meant"),
    [
        ("date: 2026-03-02", "00:00"),
        ('Date: "[[Mar 2nd, 2026]]"', "00:00"),
        ("datum: 2.3.26", "00:00"),
        ("event: 02.03.2026 14:30", "14:30"),
        ("event: Montag, 2. März 2026 um 14.30 Uhr", "14:30"),
        ("created: 2026/03/02 2:30 PM", "14:30"),
        ("created: 1772461800000", "14:30"),
        ("created_at: 2026-03-02 15:30:00 +0100", "14:30"),
        ("date created: Monday, March 2nd 2026, 2:30:00 pm", "14:30"),
        ("date: Mon Mar 02 2026 15:30:00 GMT+0100 (Central European Standard Time)", "14:30"),
        ("date: Mon, 02 Mar 2026 15:30:00 CET", "14:30"),
        ("created: 2020-01-01\ndate: 2026-03-02T14:30Z", "14:30"),
    ],
)
def test_a_date_in_front_matter(line, meant):
    note, _ = passages.read("a.md", f"---\n{line}\n---\nheron".encode(), 0)
    assert note.time_s == datetime.fromisoformat(f"2026-03-02T{meant}Z").timestamp()


@pytest.mark.parametrize("text", ["March 2026", "2 March", "14:30", "Monday", "1" * 30, "2026-03-02 14:30 +99:99"])
def test_part_of_a_date_is_not_filled_in(text):
    assert dates.readings(text) == []


def test_the_command_lists_a_day_and_points_out_an_ambiguous_date(shell, tmp_path):
    shell = shell("laptop")
    shell.run("init", tmp_path / "soul")
    shell.run("remember", "Saw a heron", "--event", "2.3.2026")
    shell.run("remember", "Saw a stork", "--event", "today")
    assert shell.ask("recall", "--since", "today")["hits"][0]["text"] == "Saw a stork"
    done = shell.attempt("recall", "03/02/2026")
    assert "Saw a heron" in done.stdout
    assert "2026-02-03 or 2026-03-02" in done.stderr
    assert "2026-02-03 or 2026-03-02" in shell.refusal("remember", "Saw a crane", "--event", "03/02/2026")


@pytest.mark.parametrize(
    ("path", "text", "told"),
    [
        ("03-02-2026.md", "heron", "'03-02-2026' can mean 2026-02-03 or 2026-03-02"),
        ("a.md", "---\ndate: 3/2/26\n---\nheron", "'3/2/26' can mean 2026-02-03 or 2026-03-02"),
        ("a.md", "---\ndate: 2026-02-30\n---\nheron", "'2026-02-30' is not understood"),
        ("memories/episodic/a.md", "---\nevent: last week\n---\nheron", "'last week' is not understood"),
    ],
)
def test_status_names_a_date_that_is_passed_over_until_it_is_mended(house, path, text, told):
    others = {"party.md": "---\nevent: Birthday\ndate: {{date}}\n---\ncake", "13-02-2026.md": "cake"}
    laptop, server = house.pair({path: text, **others})
    server.stop()
    server.start()
    (notice,) = server.soul.status().notices
    assert (notice.path, told in notice.message) == (path, True)
    assert server.soul.recall("heron")[0].day is None
    laptop.write(path, "---\nevent: 2026-03-02\n---\nheron")
    house.meet(laptop, server)
    assert server.soul.status().notices == []


def test_many_ambiguous_dates_are_counted(house):
    laptop = house.add("laptop", {f"0{day}-{month}-2026.md": "tea" for day in range(1, 10) for month in (10, 11, 12)})
    *named, rest = laptop.soul.status().notices
    assert (len(named), rest.message) == (20, "There are such notices for 7 more files.")


@pytest.mark.parametrize("topic", ["", "kettle"])
def test_context_dates_a_memory_by_the_callers_day(house, set_zone, topic):
    set_zone("Asia/Kolkata")
    files = {"memories/episodic/a.md": "---\nevent: 2026-03-02T18:40:00Z\n---\nThe kettle broke\n"}
    assert "The kettle broke (2026-03-03," in house.add("laptop", files).soul.context(topic)
