import errno
import socket

import pytest

from soulchain.system.ports import make_exclusive, reason_for


def bound(port):
    make_exclusive(sock := socket.socket())
    try:
        sock.bind(("127.0.0.1", port))
        sock.listen()
    except OSError:
        sock.close()
        raise
    return sock


def test_a_port_has_one_owner_and_is_free_as_soon_as_that_closes_it():
    with bound(0) as listener, socket.create_connection(address := listener.getsockname()):
        listener.accept()[0].close()  # the side that closes first is left in TIME_WAIT
        with pytest.raises(OSError) as refusal:
            bound(address[1])
    assert refusal.value.errno == errno.EADDRINUSE
    bound(address[1]).close()


def test_a_sockets_error_is_put_into_words():
    assert "refused" in reason_for(OSError(errno.ECONNREFUSED, "Error connecting to ('127.0.0.1', 1)")).lower()
