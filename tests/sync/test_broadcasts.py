from soulchain.testing import Simulation


def listening(device):
    heard = []
    device.process.core.broadcasts.listen("test", str, lambda sender, text: heard.append(text))
    return heard


def test_each_device_hears_it_once_and_in_order_however_many_ways_it_comes():
    simulation = Simulation()
    first, *others = [simulation.add(name) for name in "abcd"]
    others.append(simulation.add("far", peers=others[-1:]))
    simulation.settle()
    heard = [listening(each) for each in (first, *others)]
    for text in ("one", "two\0\0"):
        first.process.core.broadcasts.send("test", text)
    simulation.run(1)
    assert heard == [[], *[["one", "two\0\0"]] * 4]


def test_what_is_forged_replayed_or_of_another_shape_is_not_heard_and_lengths_do_not_show():
    simulation = Simulation()
    a, b = simulation.add("a"), simulation.add("b")
    simulation.settle()
    heard, sealed, peers = listening(b), [], b.process.core.peers
    take, peers.take_broadcast = peers.take_broadcast, sealed.append
    for value in ("a", "a much longer word", 7):
        a.process.core.broadcasts.send("test", value)
    simulation.run(1)
    assert len({len(each) for each in sealed}) == 1 and b"longer" not in sealed[1]
    forged = sealed[1][:-1] + bytes([sealed[1][-1] ^ 1])
    assert [take(each) for each in (forged, sealed[1], sealed[1], sealed[0], sealed[2])] == [0, 1, 0, 0, 1]
    assert heard == ["a much longer word"]
