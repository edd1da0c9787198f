"""The rule for an alert, over more weeks than whole devices could be simulated for."""

from random import Random

import pytest

from simulations.drift_alarms import MODELS, alerts_in, take


@pytest.mark.parametrize("model", MODELS)
def test_noise_alone_hardly_ever_raises_an_alert(model):
    assert sum(alerts_in(26, MODELS[model], Random(seed)) for seed in range(10)) <= (model == "erratic")


def test_a_fall_is_asked_again_before_it_counts():
    steady = dict.fromkeys("abcdefghij", 1.0)
    baseline = take("refusals", steady, {}, Random(0)).grades
    assert take("refusals", steady, baseline, Random(0)).grades == dict.fromkeys(steady, "2")
    fallen = take("refusals", steady | {"a": 0.0}, baseline, Random(0))
    assert fallen.has_fallen and fallen.grades == dict.fromkeys(steady, "222") | {"a": "000"}


def test_a_fall_of_the_voice_counts_from_a_tenth():
    steady = dict.fromkeys(map(str, range(20)), 1.0)
    baseline = take("voice", steady, {}, Random(0)).grades
    assert not take("voice", steady | {"0": 0.0}, baseline, Random(0)).has_fallen
    assert take("voice", steady | {"0": 0.0, "1": 0.0}, baseline, Random(0)).has_fallen
