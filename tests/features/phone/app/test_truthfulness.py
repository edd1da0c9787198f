"""The app says only what is so: about the sync, its storage, its devices and the browser that it runs in."""

import pytest

from simulations.processes import wait_until
from tests.features.phone.app import rig
from tests.features.phone.app.test_app import go_offline, go_online
from tests.features.phone.app.test_no_text_is_lost import arrives

pytestmark = pytest.mark.slow

IPHONE = "Mozilla/5.0 (iPhone; CPU iPhone OS {0}_6 like Mac OS X) AppleWebKit/605.1.15 Version/{0}.6 Safari/604.1"
ANDROID = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 Chrome/{0}.0.0.0 Mobile Safari/537.36"
AS_OVER_HTTP = "delete Crypto.prototype.subtle; delete Navigator.prototype.locks"  # localhost counts as secure
KEYS_CANNOT_BE_STORED = """
const put = IDBObjectStore.prototype.put
IDBObjectStore.prototype.put = function (value, key) {
  if (Object.values(value).some((each) => each instanceof CryptoKey)) throw new DOMException("", "DataCloneError")
  return put.call(this, value, key)
}"""
NO_ED25519 = """
const generate = crypto.subtle.generateKey.bind(crypto.subtle)
crypto.subtle.generateKey = (name, ...rest) => generate(name === "Ed25519" ? "unknown" : name, ...rest)"""


def phones(laptop):
    return [each["name"] for each in laptop.ask("devices")["devices"] if each["name"] != "laptop"]


def test_an_unpaired_phone_leaves_and_a_wiped_one_is_retired_with_a_tap(phone, laptop):
    def pair_again():
        phone.pair(laptop.words)
        phone.wait_in_step()
        phone.go_to("Devices")

    phone.go_to("Devices")
    phone.tap("Unpair this phone")
    phone.check_accessibility()
    phone.tap("Unpair")
    phone.sees("Bring your soul along")
    phone.check_accessibility()
    assert phones(laptop) == []

    pair_again()
    phone.wipe_storage()
    phone.sees("Storage cleared")
    phone.check_accessibility()
    phone.tap("Reload")
    pair_again()
    phone.sees("Was this phone paired before?")
    phone.check_accessibility()
    assert phones(laptop) == ["phone", "phone"]
    phone.tap("Yes, retire the old one")
    phone.no_longer_sees("Was this phone paired before?")
    laptop.run("forget", "allotment", "--yes")
    wait_until(lambda: laptop.ask("audit")["forgets"][0]["unconfirmed"] == [], "no forget waits for a dead phone")

    dot = phone.page.get_by_role("navigation").get_by_role("img", name="needs attention")
    dot.wait_for(state="detached")
    laptop.write("proposed/idea.md", "- a pond\n")
    dot.wait_for()


def test_offline_nothing_is_called_merged_and_a_conflict_is_chosen_in_its_file(phone, laptop):
    laptop.write("notes/quince.md", "# Quince\n\nPick in May.\n")
    phone.open_note("quince")
    phone.sees("Pick in May")
    go_offline(phone, laptop)
    phone.tap("Edit")
    phone.check_accessibility()
    phone.field.fill("# Quince\n\nPick in June.\n")
    phone.finish("Done")
    phone.tap("Close")
    phone.capture("Buy jars", "Today")
    phone.sees("Kept on this phone, and not sent yet")

    phone.page.clock.install()
    phone.go_to("Devices")
    phone.sees("None so far")
    assert phone.page.get_by_text("In step").or_(phone.page.get_by_text("have merged")).count() == 0
    phone.page.clock.fast_forward("02:00:00")
    phone.sees("Last synced 2 hours ago")

    laptop.write("notes/quince.md", "# Quince\n\nPick in July.\n")
    go_online(phone, laptop)
    phone.page.get_by_role("button", name="Keep").first.wait_for()
    headings = phone.page.get_by_role("heading", level=2).all_text_contents()
    assert headings.index("Conflicts") < headings.index("In this soul")
    phone.check_accessibility()
    phone.open_note("quince")
    phone.page.get_by_role("dialog").get_by_role("group", name="phone").get_by_role("button", name="Keep").tap()
    arrives(laptop, "notes/quince.md", "# Quince\n\nPick in June.\n")


@pytest.mark.parametrize(
    ("script", "reason"),
    [
        (KEYS_CANNOT_BE_STORED, "does not let the app store its keys"),
        ("delete window.indexedDB", "does not let the app store its keys"),
        (NO_ED25519, "too old"),
        ("delete Array.prototype.toSorted; delete Intl.RelativeTimeFormat", "too old"),  # the app dies as it loads
    ],
    ids=["keys", "storage", "curve", "language"],
)
def test_an_unfit_browser_is_told_before_it_is_asked_for_the_words(household, laptop, script, reason):
    _, browser, url = household
    with browser.new_context(**rig.HANDSET) as context:
        context.add_init_script(script)
        phone = rig.Phone(context.new_page(), url)
        phone.open()
        phone.sees(reason)
        phone.check_accessibility()
        assert phone.page.get_by_label("Your words").count() == 0
        assert phone.page.evaluate("navigator.serviceWorker.getRegistrations()") == []


@pytest.mark.parametrize(
    ("agent", "script", "reason"),
    [
        (IPHONE.format(16), "", "too old"),
        (ANDROID.format(136), "", "too old"),
        (IPHONE.format(17), "delete window.indexedDB", "does not let the app store its keys"),
        (IPHONE.format(17), "", None),
        (ANDROID.format(137), "", None),
    ],
    ids=["iOS 16", "Chrome 136", "no storage", "iOS 17", "Chrome 137"],
)
def test_the_guide_offers_the_certificate_only_to_a_browser_that_can_use_it(household, laptop, agent, script, reason):
    _, browser, url = household
    with browser.new_context(**rig.HANDSET, user_agent=agent) as context:
        context.add_init_script(f"{AS_OVER_HTTP}; {script}")
        phone = rig.Phone(context.new_page(), url.replace("https", "http") + "setup")
        phone.open()
        phone.sees(reason) if reason else phone.page.locator("[data-checked]").wait_for()
        phone.check_accessibility()
        assert phone.page.get_by_role("link", name="Get the certificate").count() == (reason is None)
        assert phone.faults == []
