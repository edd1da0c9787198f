from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

from soulchain.features.memory import index, passages, postings
from soulchain.features.memory.sections import PackedNote, Section

WORDS = ["tea", "pot", "boat", "houseboat", "boatyard"]
LINES = st.lists(st.lists(st.sampled_from(WORDS), min_size=1, max_size=4).map(" ".join), min_size=1, max_size=4)


@given(changes=st.lists(LINES | st.integers(0, 9), max_size=30))
@patch.object(postings, "RUN_POSTINGS_MAX", 16)
@patch.object(postings, "UNSORTED_POSTINGS_MAX", 4)
@patch.object(index, "VACANT_SLOTS_TOLERATED", 2)
def test_after_any_changes_the_postings_are_those_of_the_passages(changes):
    held = index.Index()
    analyzer = held.analyzers["en"]
    for change in changes:
        if isinstance(change, list):
            note, found = passages.read("a.md", "\n".join(change).encode(), 0)
            held.extend([PackedNote.of(note)], [Section.of(found, analyzer)])
        elif sections := list(held):
            held.remove(sections[change % len(sections)])
    terms = {slot: analyzer.terms(held.at(slot)[1].text) for section in held for slot in section.slots}
    for word in WORDS:
        slots = sorted(slot for slot, own in terms.items() for term in own if term == word)
        assert (held.slots_of(word).tolist(), held.holder_counts([word])) == (slots, {word: len(set(slots))})
        count, pieces = held.rare_holders([word], 3)[word]
        found = [slot for piece in pieces for slot in piece.tolist() if slot in terms]
        assert (count, found) == (len(set(slots)), slots if count <= 3 else [])
    present = {term for own in terms.values() for term in own}
    assert set(held._postings.relatives("boat")) == present & {"houseboat", "boatyard"}
    assert held._postings.terms == present
