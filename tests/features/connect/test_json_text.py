import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain.features.connect.json_text import parse, put, remove

STYLES = [
    "{}",
    '{"a": 1}',
    '{"a":1,}',
    '\ufeff{\r\n\t"a": [1, 2]\r\n}\r\n',
    '{\n  "a": 1 // the last, with a }\n}\n',
    "// top\n{\n  a: 'it\\'s', /* why */\n  url: 'http://x', // end\n}\n// bottom",
    "{\n  // nothing yet\n}",
    '{ "a": 0x1F, "b": .5, "c": +1. /* c */ }',
    '{\n    "a": 1}',
]
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers(-9, 9) | st.text(),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(), inner, max_size=3),
    max_leaves=8,
)


@pytest.mark.parametrize("text", STYLES)
@given(value=VALUES)
def test_a_value_is_added_and_removed_without_a_trace(text, value):
    edited = put(text, ["new"], value)
    assert parse(edited) == parse(text) | {"new": value}
    assert remove(edited, ["new"]) == text


@given(st.dictionaries(st.text(), VALUES, min_size=1), st.sampled_from([None, 2, "\t"]), st.data())
def test_strict_json_stays_strict(document, indent, data):
    text, key = json.dumps(document, indent=indent), data.draw(st.sampled_from(sorted(document)))
    assert json.loads(put(text, [key], ["x"])) == document | {key: ["x"]}
    assert json.loads(remove(text, [key])) == {each: value for each, value in document.items() if each != key}


def test_json5_is_read():
    text = "{a: 'x\\u00e9\\x41\\\n\\ud83d\\ude00', $b: [0x10, -.5, null,], /* c */ \"a/*\": '//',}"
    assert parse(text) == {"a": "xéA😀", "$b": [16, -0.5, None], "a/*": "//"}


def test_new_lines_are_indented_like_the_rest():
    assert put('{\r\n\t"a": {}\r\n}', ["a", "b"], [1]) == '{\r\n\t"a": {\r\n\t\t"b": [\r\n\t\t\t1\r\n\t\t]\r\n\t}\r\n}'


def test_a_bracket_does_not_slip_into_a_comment():
    assert parse(remove("[1, // one\n 2]", [1])) == [1]


def test_of_two_equal_keys_the_last_is_edited():
    assert put('{"a": 1, "a": 2}', ["a"], 3) == '{"a": 1, "a": 3}'


@pytest.mark.parametrize("text", ["", "{", '{"a" 1}', '{"a": 1 "b": 2}', "{,}", "[1,,]", "{} x", "{a: b}", "{/* }"])
def test_broken_text_is_refused(text):
    with pytest.raises(json.JSONDecodeError):
        parse(text)
