"""Starting a node and a browser takes seconds, so a module's tests share them, and one tab."""

import pytest

from simulations.processes import Process
from tests.features.phone.app import wren
from tests.features.phone.app.rig import what_is_missing
from tests.frontends.app import rig


@pytest.fixture(scope="module")
def playwright():
    if reason := what_is_missing():
        pytest.skip(reason)
    from playwright.sync_api import sync_playwright

    with sync_playwright() as started:
        yield started


@pytest.fixture(scope="module")
def browser(playwright, tmp_path_factory):
    with playwright.chromium.launch(**rig.chromium(tmp_path_factory.mktemp("browser"))) as launched:
        yield launched


@pytest.fixture(scope="module")
def laptop(tmp_path_factory):
    """A running node that holds Wren's soul, with its token in `words`."""
    with Process(tmp_path_factory.mktemp("desktop"), "laptop") as laptop:
        laptop.write_all(wren.FILES)
        laptop.words = laptop.init()
        laptop.start()
        yield laptop


@pytest.fixture(scope="module")
def shared_tab(browser, laptop):
    with rig.running_app(laptop) as app, rig.tab(browser, app.link) as desktop:
        desktop.wait_in_step()
        yield desktop


@pytest.fixture
def desktop(shared_tab, laptop):
    """Freshly loaded, at its first screen."""
    if not laptop.node:
        laptop.start()
    shared_tab.page.evaluate("history.replaceState(null, '', '/')")
    shared_tab.page.reload()
    shared_tab.wait_in_step()
    yield shared_tab
    assert shared_tab.faults == []
