/** What the core needs of a browser, and Node 20 lacks. */

import "fake-indexeddb/auto"
import { vi } from "vitest"

const queues = new Map<string, Promise<unknown>>()

vi.stubGlobal("navigator", {
  locks: {
    request(name: string, job: () => unknown) {
      const result = (queues.get(name) ?? Promise.resolve()).then(job)
      queues.set(name, Promise.allSettled([result]))
      return result
    },
  },
})
