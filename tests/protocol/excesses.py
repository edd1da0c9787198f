"""Inputs beyond each limit. Run with the name of one, this feeds it under a memory cap and prints the refusal."""

import resource
import sys
from pathlib import Path

import zstandard

from soulchain_protocol.bodies import UPDATE_BYTES_MAX, UPDATE_PARTS_MAX, decompress, open_body
from soulchain_protocol.channel import FRAME_BYTES_MAX, MESSAGE_BYTES_MAX
from soulchain_protocol.errors import PeerError, RecordError
from soulchain_protocol.inbox import CERTIFICATES_MAX, WAITING_BYTES_MAX, WAITING_RECORDS_MAX
from soulchain_protocol.messages import IDS_MAX, Chunk, Fetch, Listing, Offer, Reconcile, Records
from soulchain_protocol.outbox import FETCHES_MAX
from soulchain_protocol.packing import ITEMS_MAX, pack
from soulchain_protocol.records import PART_BYTES_MAX, RECORD_BYTES_MAX, Record
from soulchain_protocol.session import UNSENT_BYTES_MAX
from tests.protocol.nodes import KEYS, Node, Puppet, hashes

HEADROOM_BYTES = 64 << 20
LONGEST_ARRAY = b"\xdd" + ITEMS_MAX.to_bytes(4)


def say(*messages):
    puppet = Puppet(Node("node"))
    for message in messages:
        puppet.say(message)


def records(count, size=0, parts=1):
    author = Node("author")
    made = (author.make(size=size, parts=hashes(range(n * parts, (n + 1) * parts))) for n in range(count))
    return [Records([author.certificate], [record.data]) for record in made]


def open_packed_body(packed):
    author = Node("author")
    envelope = author.make().envelope
    sealed = KEYS.document(envelope.tag).close(packed, envelope.encode(), author.entropy)
    open_body(Record.sign(envelope.encode() + sealed, author.device, KEYS.access.soul_key), KEYS)


def zeros_compressed(size):
    compressor = zstandard.ZstdCompressor(level=1).compressobj(size)
    return b"".join(compressor.compress(bytes(1 << 20)) for _ in range(size >> 20)) + compressor.flush()


def handshake():
    Node("node").open_session(is_initiator=False).receive((49).to_bytes(2), 0)


def frame():
    Puppet(Node("node")).session.receive((FRAME_BYTES_MAX + 1).to_bytes(2), 0)


def message():
    say(bytes(MESSAGE_BYTES_MAX + 1))


def nesting():
    say(b"\x92\x09" + b"\x91" * 1024 + b"\x00")


def promised_arrays():
    say(LONGEST_ARRAY * 1000)


def empty_arrays():
    say(b"\xdc\x00\x10\x09" + (LONGEST_ARRAY + b"\x90" * ITEMS_MAX) * 15)


def short_strings():
    say(b"\x96\x02" + (LONGEST_ARRAY + b"\xa2ab" * ITEMS_MAX) * 5)


def nested_body():
    open_packed_body(b"\x9f" + (b"\xdc\x00\x45" + (b"\x91" * 1000 + b"\x90") * 0x45) * 15)


def update_parts():
    open_packed_body(pack({"path": "note.md", "time": 1, "update_parts": UPDATE_PARTS_MAX + 1}))


def ids():
    say(Offer(hashes(range(IDS_MAX + 1))))


def record():
    say(Records([], [bytes(RECORD_BYTES_MAX + 1)]))


def promised_parts():
    data = Node("author").make().data
    say(Records([], [data[:61] + b"\xff" * 8 + data[69:]]))


def part():
    say(*records(1), *[Chunk(hashes([0])[0], bytes(PART_BYTES_MAX - 1), is_last=False)] * 2)


def waiting_records():
    say(*records(WAITING_RECORDS_MAX + 1))


def waiting_bytes():
    say(*records(WAITING_BYTES_MAX // 1_000_000 + 1, parts=1_000_000 // 32))


def certificates():
    issued = [KEYS.certify(key) for key in hashes(range(CERTIFICATES_MAX + 1))]
    say(*(Records(issued[at : at + IDS_MAX], []) for at in range(0, len(issued), IDS_MAX)))


def fetches():
    say(*[Fetch(bytes(32), 0)] * (FETCHES_MAX + 1))


def unread_answers():
    say(*[Offer(hashes(range(IDS_MAX)))] * (UNSENT_BYTES_MAX // (32 * IDS_MAX) + 1))


def ranges():
    say(Reconcile([Listing("", [])] * IDS_MAX))


def decompressed_size():
    decompress(zeros_compressed(UPDATE_BYTES_MAX + (1 << 20)))


def understated_size():
    packed = zeros_compressed(UPDATE_BYTES_MAX) + bytes(1 << 16)  # enough padding for the size that it will state
    decompress(packed.replace(UPDATE_BYTES_MAX.to_bytes(4, "little"), (1 << 20).to_bytes(4, "little"), 1))


def main(name):
    mapped_bytes = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
    resource.setrlimit(resource.RLIMIT_AS, (mapped_bytes + HEADROOM_BYTES,) * 2)
    resource.setrlimit(resource.RLIMIT_CPU, (30, 30))
    try:
        globals()[name]()
    except (PeerError, RecordError) as error:
        print(error)


def beyond_the_cap():
    bytes(HEADROOM_BYTES * 2)


if __name__ == "__main__":
    main(sys.argv[1])
