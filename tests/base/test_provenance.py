import pytest

from soulchain.base.provenance import citations, citing, without_citations

MINE, OTHER = "0123456789ab", "ba9876543210fedc"


def test_a_citation_is_found_and_hidden_in_prose_seeds_and_json():
    text = f'- likes tea ^{MINE}\r\n  a:b ^{OTHER}|c:d\n{{"observations":["sails ^{MINE}"]}}'
    assert citations(text) == [MINE, OTHER, MINE]
    assert without_citations(text) == '- likes tea\r\n  a:b|c:d\n{"observations":["sails"]}'


@pytest.mark.parametrize("text", ["2 ^10", f"x^{MINE}", f"a ^{MINE}z", f"commit {MINE}"])
def test_other_text_cites_nothing(text):
    assert (citations(text), without_citations(text)) == ([], text)


def test_cited_text_stays_one_line_with_one_source():
    assert citing(f"^{OTHER} likes ^{OTHER}\n^{OTHER} tea", MINE) == f"likes tea ^{MINE}"
    with pytest.raises(ValueError, match="not an id"):
        citing("likes tea", "tea")
