"""The laws that every kind obeys. A kind's tests inherit from `Laws`, and say how its files are edited."""

import random
import re

from hypothesis import given
from hypothesis import strategies as st

from tests.crdt.devices import Device, assert_agree
from tests.properties import examples

seeded = examples(60)

_WORD = re.compile(rb"word[0-9]+[ab]")
_FRAGMENTS = [
    *(b"a", b" ", b"\n", b"\r\n", b"\r", b"\0", b"\xe9", b"\xef\xbb\xbf", b"\xff\xfe", b"---\n", b"k: v\n", b"```"),
    *(
        b"{",
        b"}",
        b'"',
        b"long words here. " * 6,
        *(text.encode() for text in ("😀", "漢字。", "\u2028", "\U0010fe41")),
    ),
]
any_bytes = st.lists(st.sampled_from(_FRAGMENTS), max_size=14).map(b"".join) | st.binary(max_size=20)


def words(device):
    """The marked words that a user can get at: in the file, or in a conflict."""
    return set(_WORD.findall(b" ".join([device.content or b"", *(side for sides in device.rivals for side in sides)])))


class History:
    """Devices that edit, resolve and delete at random, while updates reach them in some causal order."""

    def __init__(self, laws, rng, is_shared):
        self.rng, self.updates, self.needs = rng, [], []
        self.devices = [Device(laws.path) for _ in range(rng.randint(2, 4))]
        self.seen = {device: set() for device in self.devices}
        self.written, self.dropped = set(), set()
        if is_shared:
            self.publish(self.devices[0], self.devices[0].save(laws.start))
            self.settle()
        for step in range(50):
            device = rng.choice(self.devices)
            if rng.random() < 0.55:
                self.deliver(device)
            else:
                self.act(laws, device, step)
        self.settle()

    def act(self, laws, device, step):
        if device.content is None:
            # Making the file anew drops whatever it held when it was deleted.
            self.dropped |= set(_WORD.findall(device.document.state()))
        before = words(device)
        if device.rivals and self.rng.random() < 0.2:
            self.publish(device, device.resolve(self.rng.choice([None, 0, 1])))
        else:
            text = laws.edit(self.rng, device.text or laws.start, f"word{step}a")
            self.publish(device, device.save(laws.edit(self.rng, text, f"word{step}b")))
        self.written |= words(device)
        self.dropped |= before - words(device)
        if self.rng.random() < 0.04:
            self.publish(device, device.save(None))

    def publish(self, device, update):
        if update:
            self.needs.append(set(self.seen[device]))
            self.seen[device].add(len(self.updates))
            self.updates.append(update)

    def deliver(self, device):
        seen = self.seen[device]
        ready = [n for n, needs in enumerate(self.needs) if n not in seen and needs <= seen]
        if ready:
            seen.add(n := self.rng.choice(ready))
            device.document.apply(self.updates[n])
            if self.rng.random() < 0.7:
                device.document.render()  # so that views are both updated step by step and built at once
        return bool(ready)

    def settle(self):
        for device in self.devices:
            while self.deliver(device):
                pass


class Laws:
    path: str
    start: str  # a typical file

    def edit(self, rng, text, word):
        """`text` after one random edit. Whatever it adds should hold `word`."""
        raise NotImplementedError

    def history(self, seed, is_shared):
        return History(self, random.Random(seed), is_shared)

    @seeded
    @given(data=st.data())
    def test_any_bytes_arrive_as_saved(self, data):
        start = self.start.encode()
        spliced = st.builds(lambda at, more: start[:at] + more + start[at:], st.integers(0, len(start)), any_bytes)
        writer, reader = Device(self.path), Device(self.path)
        for content in data.draw(st.lists(any_bytes | spliced | st.none(), max_size=8)):
            if update := writer.save(content):
                reader.document.apply(update)
            assert reader.content == content
            assert writer.save(content) is None

    @seeded
    @given(seed=st.integers(0), is_shared=st.booleans())
    def test_any_causal_order_converges(self, seed, is_shared):
        devices = self.history(seed, is_shared).devices
        assert_agree(*devices, devices[0].clone())
        assert devices[0].document.caveat() is None

    @seeded
    @given(seed=st.integers(0), is_shared=st.booleans())
    def test_what_nobody_removed_is_never_lost(self, seed, is_shared):
        history = self.history(seed, is_shared)
        if history.devices[0].content is not None:
            assert history.written - history.dropped <= words(history.devices[0])

    @seeded
    @given(seed=st.integers(0), is_shared=st.booleans())
    def test_a_purge_leaves_exactly_what_shows(self, seed, is_shared):
        device, other, *_ = self.history(seed, is_shared).devices
        device.document.purge(device.stamp())
        assert_agree(device, other, device.clone())
        assert set(_WORD.findall(device.document.state())) == words(device)

    @seeded
    @given(seed=st.integers(0))
    def test_absorbing_removes_nothing_and_is_done_once(self, seed):
        rng, ours, theirs = random.Random(seed), self.start, self.start
        for step in range(4):
            ours, theirs = self.edit(rng, ours, f"word{step}a"), self.edit(rng, theirs, f"word{step}b")
        device = Device(self.path, self.start, ours)
        device.absorb(theirs)
        assert words(device) == set(_WORD.findall(f"{ours} {theirs}".encode()))
        assert device.absorb(theirs) is None
