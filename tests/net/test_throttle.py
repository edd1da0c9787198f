"""The bandwidth caps, on a clock that jumps."""

import pytest
import trio
from trio.testing import MockClock

from soulchain.base.errors import UserError
from soulchain.net.throttle import Throttle, ThrottledLink
from soulchain.node.config import load_options, settings_path
from soulchain.sync.home import Home

RATE = 10_000
DATA = bytes(range(250)) * 400


class Loop:
    """A link that receives what it has sent."""

    is_initiator, peer_id, remote_address = True, "", ""

    def __init__(self):
        self._sending, self._receiving = trio.open_memory_channel(float("inf"))
        self.send, self.receive = self._sending.send, self._receiving.receive

    def trust(self):
        pass


def arrivals(upload, download, *, is_trusted=True):
    """When bytes arrive on each of two links, after an idle hour."""
    times_s = [], []

    async def receive(link, times_s):
        received = b""
        while received != DATA:
            received += await link.receive()
            times_s.append(trio.current_time() - 3600)

    async def main():
        await trio.sleep(3600)
        async with trio.open_nursery() as nursery:
            for each in times_s:
                link = ThrottledLink(Loop(), upload, download)
                if is_trusted:
                    link.trust()
                nursery.start_soon(link.send, DATA)
                nursery.start_soon(receive, link, each)

    trio.run(main, clock=MockClock(autojump_threshold=0))
    return times_s


@pytest.mark.parametrize("is_upload", [True, False])
def test_links_share_one_cap_and_none_falls_silent(is_upload):
    for times_s in arrivals(*[Throttle(RATE), None][:: 1 if is_upload else -1]):
        assert times_s[-1] == pytest.approx(2 * len(DATA) / RATE, abs=0.5)
        assert max(later - earlier for earlier, later in zip([0, *times_s], times_s, strict=False)) < 0.5


def test_a_stranger_uses_up_nothing():
    assert arrivals(Throttle(RATE), Throttle(RATE), is_trusted=False) == ([0], [0])


@pytest.mark.parametrize(("text", "rate"), [("500kB", 500_000), ("1.5 MB/s", 1_500_000), ("10k", 10_000)])
def test_a_rate_is_in_bytes_a_second(tmp_path, text, rate):
    assert with_setting(tmp_path, f'max_upload = "{text}"').network.upload_bytes_per_s == rate


@pytest.mark.parametrize("value", ['"5kB"', '"8Mb/s"', '"8Mbps"', '"fast"', "500"])
def test_a_rate_that_is_too_low_or_unclear_is_refused(tmp_path, value):
    with pytest.raises(UserError, match='Write it like max_download = "2MB"'):
        with_setting(tmp_path, f"max_download = {value}")


def with_setting(root, line):
    (home := Home.find(root=root)).directory.mkdir(parents=True)
    settings_path(home).write_text(line)
    return load_options(home)
