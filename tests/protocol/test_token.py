"""Tokens read back however they are written down, and every single slip is named."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain_protocol.errors import TokenError
from soulchain_protocol.token import Token
from tests.properties import examples

TOKEN = Token(bytes.fromhex("8d1f6b3c52e7904ab6c1d8f2037e95a4c9"))
WORDS = TOKEN.words.split()


def complaint(words):
    with pytest.raises(TokenError) as caught:
        Token.parse(" ".join(words))
    assert 'Run "soulchain token"' in str(caught.value)
    return str(caught.value)


@examples()
@given(
    st.binary(min_size=17, max_size=17), st.sampled_from([" ", ", ", "\r\n", "-", " 7) ", "\u3000"]), st.integers(4, 8)
)
def test_any_token_reads_back_with_any_separator_and_cut_short(secret, separator, letters):
    words = Token(secret).words.split()
    assert Token.parse(separator.join(word[:letters].title() for word in words)).secret == secret


@pytest.mark.parametrize("at", range(16))
@pytest.mark.slow
def test_a_wrong_misspelt_missing_or_extra_word_is_named(at):
    before, word, after = WORDS[:at], WORDS[at], WORDS[at + 1 :]
    assert f'Word {at + 1}, "zoo", does not fit: did you mean "{word}"?' in complaint([*before, "zoo", *after])
    assert f'Word {at + 1}, "qqq", is not a token word: did you mean "{word}"?' in complaint([*before, "qqq", *after])
    assert f'Word {at + 1} is missing, and is probably "{word}".' in complaint(before + after)
    assert f'Word {at + 1}, "zoo", is one too many.' in complaint([*before, "zoo", word, *after])


def test_an_extra_last_word_is_named():
    assert 'Word 17, "zoo", is one too many.' in complaint([*WORDS, "zoo"])


def test_every_swapped_pair_is_named():
    for first, second in combinations(range(16), 2):
        words = list(WORDS)
        words[first], words[second] = words[second], words[first]
        assert f'Words {first + 1} and {second + 1}, "{words[first]}" and "{words[second]}"' in complaint(words)


def test_two_slips_are_refused_without_a_guess_at_the_token():
    assert "more than one is wrong" in complaint(["zoo", *WORDS[1:-1], "zoo"])


def test_the_first_of_two_misspellings_gets_the_nearest_word():
    assert 'Word 1, "elefant", is not a token word: did you mean "ele' in complaint(["elefant", *WORDS[1:-1], "qqq"])


@pytest.mark.parametrize("count", [0, 12, 24])
def test_a_wallet_phrase_or_nothing_is_counted(count):
    assert f"A token has 16 words, and this has {count}." in complaint(["abandon"] * count)


def test_a_complaint_is_short_and_has_no_control_characters():
    said = complaint([*WORDS[:-1], "\x1b\x07" + "x" * 100_000])
    assert said.isprintable() and len(said) < 200


def test_the_secret_is_not_in_the_repr():
    assert repr(TOKEN) == "Token()"
