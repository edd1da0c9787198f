// Whether this browser can run the app. Both the app and the guide that offers the certificate load this first.
// It keeps to the syntax of 2017 and is not bundled, so that it runs where the app cannot even be parsed.

// biome-ignore-all lint/complexity/useOptionalChain: too new
{
  const TOO_OLD =
    "This browser is too old for the app, which needs iOS 17, Chrome 137 or Firefox 130. Update it, or use another one."
  const NO_STORAGE =
    "This browser does not let the app store its keys. Leave private browsing, allow site data, or exempt this site from Lockdown Mode."
  // A page that came over plain HTTP has no cryptography to try, and must go by the browser's word. First match counts.
  const OLDEST = [
    [/(?:iPhone|CPU) OS (\d+)_/, 17],
    [/Firefox\/(\d+)/, 130],
    [/Chrome\/(\d+)/, 137],
    [/Version\/(\d+).*Safari/, 17],
  ]
  const TRIAL = "trial"

  const isOldByName = () => {
    const known = OLDEST.find(([pattern]) => pattern.test(navigator.userAgent))
    return Boolean(known) && Number(known[0].exec(navigator.userAgent)[1]) < known[1]
  }

  const makeKeys = () =>
    Promise.all([
      crypto.subtle.generateKey("Ed25519", false, ["sign", "verify"]).then((pair) => pair.privateKey),
      crypto.subtle.generateKey("X25519", false, ["deriveBits"]).then(() => null), // the app stores none of these
      crypto.subtle.generateKey({ name: "AES-GCM", length: 256 }, false, ["encrypt"]),
    ])

  const settled = (target, event) =>
    new Promise((resolve, reject) => {
      target[event] = () => resolve(target.result)
      target.onerror = target.onabort = reject
    })

  const canStore = async (value) => {
    const name = `${TRIAL} ${Math.random()}`
    const opening = indexedDB.open(name)
    opening.onupgradeneeded = () => opening.result.createObjectStore(TRIAL)
    const database = await settled(opening, "onsuccess")
    try {
      const writing = database.transaction(TRIAL, "readwrite")
      writing.objectStore(TRIAL).put(value, TRIAL)
      await settled(writing, "oncomplete")
      return Boolean(await settled(database.transaction(TRIAL).objectStore(TRIAL).get(TRIAL), "onsuccess"))
    } finally {
      database.close()
      await settled(indexedDB.deleteDatabase(name), "onsuccess")
    }
  }

  /** The reason, or "" if none is found. */
  window.whyUnfit = async () => {
    if (!(URL.canParse && "".toWellFormed && [].toSorted && window.HTMLDialogElement)) return TOO_OLD
    const keys = crypto.subtle ? await makeKeys().catch(() => null) : !isOldByName() && []
    if (!keys) return TOO_OLD
    const hasStorage = await canStore(keys).catch(() => false)
    return hasStorage && (navigator.locks || !crypto.subtle) ? "" : NO_STORAGE
  }

  const refuse = (place, reason) => {
    place.innerHTML = '<main class="welcome"><h1>The app cannot run here</h1><p role="alert"></p></main>'
    place.querySelector("p").textContent = reason
  }

  addEventListener("DOMContentLoaded", async () => {
    const [guide, app] = ["guide", "app"].map((id) => document.getElementById(id))
    const reason = guide || !window.hasAppStarted ? await window.whyUnfit() : ""
    if (guide && reason) refuse(document.body, `${reason} Do not install the certificate until this page offers it.`)
    else if (guide) guide.dataset.checked = ""
    else if (!window.hasAppStarted) refuse(app, reason || "The app did not load. Reload it, or update this browser.")
  })
}
