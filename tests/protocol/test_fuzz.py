"""The fuzz targets hold for their examples, and for seeded damage to them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from simulations.fuzz.targets import TARGETS
from tests.properties import examples

splices = st.lists(st.tuples(st.integers(0, 4096), st.integers(0, 4), st.binary(max_size=4)), max_size=3)


@pytest.mark.parametrize("name", TARGETS)
@examples(150)
@given(st.integers(0, 99), splices)
def test_damaged_input_is_refused_or_handled(name, choice, splices):
    target = TARGETS[name]
    data = target.examples[choice % len(target.examples)]
    for place, cut_bytes, inserted in splices:
        at = place % (len(data) + 1)
        data = data[:at] + inserted + data[at + cut_bytes :]
    target.run(data)
