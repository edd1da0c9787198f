import pytest

from soulchain import ChannelOwner, UserError
from soulchain.features.channels.api import CODE_LIFETIME_S, Claim, EnterChannel, WatchChannel
from soulchain.testing import Simulation

MIRA, KIM = ChannelOwner("501", "Mira"), ChannelOwner("502", "Kim")


@pytest.fixture
def simulation():
    return Simulation()


@pytest.fixture
def pair(simulation):
    laptop, server = simulation.add("laptop"), simulation.add("server")
    simulation.connect(laptop, server)
    simulation.settle()
    return laptop, server


def enter(device):
    return device.soul._ask(EnterChannel("telegram", "@wren_bot"))


def claim(device, code, owner=MIRA):
    return device.soul._ask(Claim("telegram", code, owner))


def test_a_code_works_at_another_device_and_voids_every_code(simulation, pair):
    laptop, server = pair
    first, second = enter(laptop), enter(server)
    simulation.settle()
    assert not claim(server, "0" * len(first), KIM)
    assert claim(server, first.upper())
    simulation.settle()
    assert not any(claim(device, code, KIM) for device in pair for code in (first, second))
    (channel,) = laptop.soul.channels()
    assert (channel.owner, channel.accounts) == (MIRA, {"laptop": "@wren_bot", "server": "@wren_bot"})
    assert enter(laptop) is None


def test_a_code_made_without_knowing_of_the_owner_does_not_replace_them(simulation, pair):
    laptop, server = pair
    claim(laptop, enter(laptop))
    late = enter(server)
    simulation.settle()
    assert not claim(server, late, KIM)
    laptop.soul.pair_channel("telegram")
    assert not claim(laptop, late, KIM)


@pytest.mark.parametrize("skew_s", [-86400, 86400])
@pytest.mark.parametrize(("age_s", "works"), [(CODE_LIFETIME_S - 60, True), (CODE_LIFETIME_S + 60, False)])
def test_a_code_lasts_an_hour_whatever_the_clocks_say(simulation, pair, skew_s, age_s, works):
    laptop, server = pair
    laptop.clock_offset_s = skew_s
    code = enter(laptop)
    simulation.settle()
    server.soul._ask(WatchChannel("telegram"))
    server.crash()
    server.start()
    simulation.run(age_s)
    assert claim(server, code) == works


def test_the_owner_can_be_changed(pair):
    laptop, _ = pair
    claim(laptop, old := enter(laptop))
    new = laptop.soul.pair_channel("telegram")
    assert laptop.soul.channels()[0].owner is None
    assert not claim(laptop, old) and claim(laptop, new, KIM)


def test_the_owner_goes_with_the_last_device(simulation, pair):
    laptop, server = pair
    enter(server)
    claim(laptop, enter(laptop))
    simulation.settle()
    laptop.soul.remove_channel("telegram")
    simulation.settle()
    assert server.soul.channels()[0].owner == MIRA
    server.soul.remove_channel("telegram")
    assert server.soul.channels() == []
    for refused in (server.soul.remove_channel, server.soul.pair_channel):
        with pytest.raises(UserError, match="soulchain channel"):
            refused("telegram")
    assert enter(server)


def test_a_row_that_cannot_be_read_makes_nobody_the_owner(pair):
    laptop, _ = pair
    enter(laptop)
    laptop.process.core.replica.put("/channels", {"telegram.owner": '{"id": 5}'})
    assert laptop.soul.channels()[0].owner is None
