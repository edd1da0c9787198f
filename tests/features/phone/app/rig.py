"""A phone: headless Chromium at a phone's size, which trusts one node's authority as a user would have it do.

The browser can resolve no name but localhost, and checks certificates in full.
"""

import os
import shutil
import subprocess
from importlib.util import find_spec
from pathlib import Path

import soulchain

PATIENCE_MS = 60_000
HANDSET = {"viewport": {"width": 390, "height": 780}, "is_mobile": True, "has_touch": True, "reduced_motion": "reduce"}
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
    "--use-fake-device-for-media-stream",
    "--use-fake-ui-for-media-stream",
]
AXE = Path(__file__).parents[4] / "phone/node_modules/axe-core/axe.min.js"

_SERIOUS_FINDINGS = """async () => {
  const ending = document.getAnimations().filter((each) => each.effect.getComputedTiming().endTime < Infinity)
  await Promise.allSettled(ending.map((each) => each.finished))
  const { violations } = await axe.run({ resultTypes: ["violations"], preload: false })
  return violations
    .filter(({ impact }) => impact === "serious" || impact === "critical")
    .flatMap(({ id, nodes }) => nodes.map(({ html, failureSummary }) => `${id}: ${html}\\n${failureSummary}`))
}"""
_STORED_BYTES = """async () => {
  const result = (request) => new Promise((resolve) => { request.onsuccess = () => resolve(request.result) })
  const found = []
  const visit = (value) => {
    if (typeof value === "string") found.push([...new TextEncoder().encode(value)])
    else if (value instanceof Uint8Array || value instanceof ArrayBuffer) found.push([...new Uint8Array(value)])
    else if (value instanceof Map) visit([...value])
    else if (value && typeof value === "object") Object.values(value).forEach(visit)
  }
  for (const { name } of await indexedDB.databases()) {
    const database = await result(indexedDB.open(name))
    for (const storeName of database.objectStoreNames) {
      const store = database.transaction(storeName).objectStore(storeName)
      visit(await Promise.all([result(store.getAllKeys()), result(store.getAll())]))
    }
    database.close()
  }
  return found
}"""


def what_is_missing():
    """Why no phone can be started here, or None."""
    needs = {
        "the Python package playwright": find_spec("playwright"),
        "chromium on PATH": shutil.which("chromium"),
        "certutil on PATH (Debian: libnss3-tools)": shutil.which("certutil"),
        'the built app ("npm ci && npm run build" in phone/)': (
            Path(soulchain.__file__).parent / "features/phone/static/app.js"
        ).exists(),
        'axe-core ("npm ci" in phone/)': AXE.exists(),
    }
    missing = [name for name, is_there in needs.items() if not is_there]
    return f"needs {', and '.join(missing)}" if missing else None


def serve(laptop, home):
    """Turn the listener on, have a browser in `home` trust its authority, and return the app's address."""
    site = laptop.ask("pair", "--local", "--port", "0")
    trust(site["ca_file"], home)
    return site["url"]


def trust(authority, home):
    database = home / ".pki/nssdb"
    database.mkdir(parents=True)
    for arguments in (["-N", "--empty-password"], ["-A", "-n", "soulchain", "-t", "C,,", "-i", authority]):
        subprocess.run(["certutil", "-d", f"sql:{database}", *arguments], check=True)


def chromium(home):
    """Playwright's options for starting the browser."""
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XDG_")}
    return {"executable_path": shutil.which("chromium"), "args": FLAGS, "env": environment | {"HOME": str(home)}}


class Phone:
    """The app as its user handles it: by what is written on the screen."""

    def __init__(self, page, url):
        self.page = page
        self.url = url
        self.faults = []
        """Uncaught errors, and all that the content security policy has refused."""
        page.set_default_timeout(PATIENCE_MS)
        page.on("pageerror", lambda error: self.faults.append(str(error)))
        page.on("console", lambda line: "Content Security Policy" in line.text and self.faults.append(line.text))

    @property
    def field(self):
        """The editor's."""
        return self.page.get_by_role("textbox", name="Text")

    def open(self):
        self.page.goto(self.url)

    def tap(self, name):
        self.page.get_by_role("button", name=name, exact=True).tap()

    def go_to(self, tab):
        self.page.get_by_role("navigation").get_by_role("link", name=tab).tap()

    def sees(self, text):
        self.page.get_by_text(text).filter(visible=True).first.wait_for()

    def no_longer_sees(self, text):
        self.page.get_by_text(text).first.wait_for(state="detached")

    def wait_in_step(self):
        self.page.get_by_role("status").get_by_text("In step").first.wait_for()

    def wait_until_idle(self):
        """Until the app has done what it has been asked so far."""
        self.page.evaluate("navigator.locks.request('soulchain soulchain', () => {})")

    def wait_until_kept_for_offline_use(self):
        self.page.evaluate("navigator.serviceWorker.ready.then(() => {})")

    def pair(self, words):
        self.page.get_by_label("Your words").fill(words)
        self.tap("Pair")

    def search(self, query):
        self.go_to("Notes")
        self.page.get_by_role("searchbox", name="Search").fill(query)

    def open_note(self, words):
        self.search(words)
        self.page.get_by_text("1 result", exact=True).wait_for()
        self.page.get_by_role("main").get_by_role("listitem").get_by_role("button").tap()

    def edit(self, change):
        """Change the text of the open note."""
        self.tap("Edit")
        self.field.fill(change(self.field.input_value()))
        self.finish("Done")

    def finish(self, button):
        self.tap(button)
        self.field.wait_for(state="detached")

    def paste_over_all(self, text):
        self.page.context.grant_permissions(["clipboard-read", "clipboard-write"])
        self.page.evaluate("(text) => navigator.clipboard.writeText(text)", text)
        self.field.press("Control+a")
        self.field.press("Control+v")

    def capture(self, text, kind):
        self.tap("Remember")
        self.page.get_by_label("What to remember").fill(text)
        self.page.get_by_role("radio", name=kind).tap()
        self.tap("Keep")
        self.page.get_by_role("dialog").wait_for(state="detached")

    def check_accessibility(self):
        """Fail if axe-core finds something serious or critical on the screen as it is, in light or in dark."""
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(AXE.read_text(encoding="utf-8"))
        findings = []
        for scheme in ("dark", "light"):
            self.page.emulate_media(color_scheme=scheme)
            findings += [f"In {scheme}, {each}" for each in self.page.evaluate(_SERIOUS_FINDINGS)]
        self.page.emulate_media(color_scheme="null")
        assert not findings, "\n\n".join(findings)

    def stored(self):
        """Every string and byte string in IndexedDB, keys included."""
        return [bytes(value) for value in self.page.evaluate(_STORED_BYTES)]

    def wipe_storage(self):
        """As a browser does that is short of space."""
        tools = self.page.context.new_cdp_session(self.page)
        origin = self.page.evaluate("location.origin")
        tools.send("Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "all"})
