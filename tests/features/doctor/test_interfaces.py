import socket
from types import SimpleNamespace

import psutil
import pytest

from soulchain.features.doctor.interfaces import Interface, usable_interfaces


@pytest.mark.parametrize(("flags", "carries_mdns"), [("up,multicast", True), ("up,pointopoint", False), ("", True)])
def test_no_flags_as_on_windows_do_not_mean_no_multicast(monkeypatch, flags, carries_mdns):
    address = SimpleNamespace(family=socket.AF_INET, address="192.168.1.2")
    monkeypatch.setattr(psutil, "net_if_addrs", lambda: {"Wi-Fi": [address]})
    monkeypatch.setattr(psutil, "net_if_stats", lambda: {"Wi-Fi": SimpleNamespace(isup=True, flags=flags)})
    assert usable_interfaces() == [Interface("Wi-Fi", carries_mdns)]
