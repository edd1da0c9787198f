"""A device whose download is capped, with two peers that hold the same file."""

import pytest

from soulchain.testing import Simulation
from tests.features.skipping.rig import MB, Wire, media, rest

FILES = {"film.mp4": media(1, 6 * MB)}


def three_devices():
    simulation = Simulation()
    server, desktop = simulation.add("server", FILES), simulation.add("desktop")
    rest(simulation)
    laptop = simulation.add("laptop", peers=[])
    laptop.process.core.peers.is_download_capped = True
    wire = Wire(simulation, laptop)
    for link in (links := [simulation.connect(each, laptop) for each in (server, desktop)]):
        link.dial(laptop)
    return simulation, laptop, wire, links


def test_a_large_file_crosses_the_wire_once():
    simulation, laptop, wire, _ = three_devices()
    rest(simulation)
    assert (laptop.folder.files() == FILES, wire.bytes < 6.2 * MB) == (True, True)


@pytest.mark.parametrize("lost", [0, 1])
def test_the_other_peer_takes_over_from_one_that_falls_silent(lost):
    simulation, laptop, wire, links = three_devices()
    while wire.bytes < MB / 2:
        simulation.timeline.step()
    links[lost].cut(is_silent=True)
    rest(simulation)
    assert laptop.folder.files() == FILES
