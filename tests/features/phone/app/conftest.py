"""Starting a node and a browser takes seconds, so the tests share them. Each gets a new phone, and notes of its own."""

import pytest

from simulations.processes import Process
from tests.features.phone.app import rig, wren


@pytest.fixture(scope="module")
def household(tmp_path_factory):
    if reason := rig.what_is_missing():
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    root = tmp_path_factory.mktemp("phone")
    with Process(root, "laptop") as laptop, sync_playwright() as playwright:
        laptop.write_all(wren.FILES)
        laptop.words = laptop.init()
        laptop.start()
        url = rig.serve(laptop, root / "phone")
        with playwright.chromium.launch(**rig.chromium(root / "phone")) as browser:
            yield laptop, browser, url


@pytest.fixture
def laptop(household):
    """A running node that holds Wren's soul, with its token in `words`."""
    laptop, *_ = household
    if not laptop.node:
        laptop.start()
    return laptop


@pytest.fixture
def new_phone(household, laptop):
    """With empty storage, at the screen that asks for the words."""
    _, browser, url = household
    with browser.new_context(**rig.HANDSET) as context:
        phone = rig.Phone(context.new_page(), url)
        phone.open()
        yield phone
        assert phone.faults == []


@pytest.fixture
def phone(new_phone, laptop):
    new_phone.pair(laptop.words)
    new_phone.go_to("Soul")
    new_phone.sees("Wren")
    new_phone.wait_in_step()
    return new_phone
