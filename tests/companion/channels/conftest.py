from contextlib import closing

import pytest

from soulchain.companion.channels.whatsapp import process
from tests.companion.channels import whatsapp_script
from tests.companion.channels.fake_telegram import FakeTelegram


@pytest.fixture
def server():
    with closing(FakeTelegram()) as server:
        yield server


@pytest.fixture(autouse=True)
def _no_real_whatsapp(monkeypatch):
    monkeypatch.setattr(process, "COMMAND", whatsapp_script.COMMAND)
