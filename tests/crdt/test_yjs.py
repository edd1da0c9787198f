"""Updates as yjs 13.6 wrote them: an import of two lines, a rewrite of the second, and the state after both."""

import pytest

from tests.crdt.devices import Device

CLIENT = b"\xef\xfd\xb6\xf5\x0d"
HEAD = b"@100000000000100000000000000aa > aaaaaaaa,bbbbbbbb \n!v100000000000100000000000000aa kind\n"
EDIT = b"+cccccccccccc new\n@200000000000200000000000000aa <bbbbbbbb cccccccccccc bbbbbbbb\n"
FIRST_LINE = "+aaaaaaaa é😀\n".encode()
DELETIONS = b"\x01%b\x01\x0e\x0e" % CLIENT

IMPORT = b"\x01\x01%b\x00\x04\x01\x04rows\x78%b+bbbbbbbb old\n%b\x00" % (CLIENT, FIRST_LINE, HEAD)
REWRITE = b"\x01\x01%b\x75\x84%b\x74\x51%b%b" % (CLIENT, CLIENT, EDIT, DELETIONS)
STATE = b"".join(
    [
        b"\x01\x03%b\x00\x04\x01\x04rows\x11%b" % (CLIENT, FIRST_LINE),
        b"\x81%b\x0d\x0e\x84%b\x1b\xaa\x01%b%b%b" % (CLIENT, CLIENT, HEAD, EDIT, DELETIONS),
    ]
)


@pytest.mark.parametrize("updates", [[IMPORT, REWRITE], [STATE], [IMPORT, STATE, REWRITE]])
def test_what_yjs_wrote_reads_the_same_here(updates):
    device = Device()
    for update in updates:
        device.document.apply(update)
        assert device.text.startswith("é😀\n")
    assert device.text == "é😀\nnew"
