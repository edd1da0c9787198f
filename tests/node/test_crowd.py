"""Ten nodes at once."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from simulations.processes import wait_until
from soulchain import Soul

pytestmark = pytest.mark.slow

NODES = 10
ROUNDS = 5


def test_ten_nodes_that_know_one_address_all_meet_and_agree(process):
    first, *others = devices = [process(f"node{number}") for number in range(NODES)]
    first.write("log.md", "# Log\n")
    token = first.init()
    for device in others:
        Soul.join(token, device.folder, home=device.home, device=device.name).close()
    first.start()
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda device: device.start(first), others))
    wait_until(lambda: all(device.read("log.md") for device in others), "all have the log")
    assert first.stop() == 0  # so that the others must have found each other

    lines = [(device, f"- {device.name} says {number}") for number in range(ROUNDS) for device in others]
    for device, line in lines:
        device.append("log.md", f"{line}\n")
        device.write(f"{device.name}.md", f"{line}\n")
    expected = sorted(["# Log", *(line for _, line in lines)])

    def agree(some):
        trees = [device.tree() for device in some]
        has_all = sorted(trees[0].get("log.md", b"").decode().splitlines()) == expected
        last_saves = all(trees[0].get(f"{one.name}.md") == f"{line}\n".encode() for one, line in lines[-len(others) :])
        return has_all and last_saves and all(tree == trees[0] for tree in trees)

    wait_until(lambda: agree(others), "nine agree")
    first.start()
    wait_until(lambda: agree(devices), "all ten agree")
    for device in devices:
        with Soul.open(home=device.home) as soul:
            assert (soul.verify().faults, soul.conflicts(), len(soul.devices())) == ([], [], NODES)
        assert "Traceback" not in device.log.read_text()
    assert [device.stop() for device in devices] == [0] * NODES
