/**
 * Lets the app open with no connection. The cache holds the files of one build, and never anything of the soul.
 *
 * A new build is fetched whole in the background, and shows at the next opening.
 */

declare const APP_FILES: string[]
declare const APP_DIGEST: string

// TypeScript cannot load its types for workers beside those for pages, so these are the few that are used here.
interface WorkerEvent {
  request: Request
  waitUntil(work: Promise<unknown>): void
  respondWith(response: Promise<Response>): void
}
declare const self: {
  location: URL
  clients: { claim(): Promise<void> }
  skipWaiting(): Promise<void>
  addEventListener(type: "install" | "activate" | "fetch", listener: (event: WorkerEvent) => void): void
}

const CACHE_PREFIX = "soulchain-app-"
const CACHE = CACHE_PREFIX + APP_DIGEST
const URLS = APP_FILES.map((file) => new URL(file === "index.html" ? "./" : file, self.location.href).href)

async function install(): Promise<void> {
  const cache = await caches.open(CACHE)
  await cache.addAll(URLS.map((url) => new Request(url, { cache: "no-cache" })))
  await self.skipWaiting()
}

async function activate(): Promise<void> {
  const older = (await caches.keys()).filter((name) => name.startsWith(CACHE_PREFIX) && name !== CACHE)
  await Promise.all(older.map((name) => caches.delete(name)))
  await self.clients.claim()
}

self.addEventListener("install", (event) => event.waitUntil(install()))
self.addEventListener("activate", (event) => event.waitUntil(activate()))
self.addEventListener("fetch", (event) => {
  const { origin, pathname } = new URL(event.request.url)
  const url = origin + pathname
  if (event.request.method !== "GET" || !URLS.includes(url)) return
  event.respondWith(caches.match(url, { cacheName: CACHE }).then((kept) => kept ?? fetch(event.request)))
})

export {}
