import { defineConfig } from "vitest/config"

export default defineConfig({
  test: { setupFiles: "test/browser.ts", testTimeout: 30_000, expect: { poll: { timeout: 15_000, interval: 10 } } },
})
