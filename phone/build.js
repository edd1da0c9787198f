// Builds the app into the Python package: public/ as it is, the app's bundle, and a service worker that names them all.

import { createHash } from "node:crypto"
import { cpSync, readdirSync, readFileSync, rmSync } from "node:fs"
import { build } from "esbuild"

const OUT = "../soulchain/features/phone/static"
const OPTIONS = { outdir: OUT, bundle: true, minify: true, format: "iife", target: "es2023", logLevel: "info" }

rmSync(OUT, { recursive: true, force: true })
cpSync("public", OUT, { recursive: true })
await build({ ...OPTIONS, entryPoints: { app: "src/ui/main.tsx" }, jsx: "automatic", jsxImportSource: "preact" })
await build({ ...OPTIONS, entryPoints: ["src/ui/chat/recordings.ts"], format: "esm" })

// A browser updates the app only when the worker's bytes change, so the worker holds a digest of the rest.
const files = readdirSync(OUT).sort()
const digest = files.reduce((hash, file) => hash.update(readFileSync(`${OUT}/${file}`)), createHash("sha256"))
await build({
  ...OPTIONS,
  entryPoints: { worker: "src/ui/worker.ts" },
  define: { APP_FILES: JSON.stringify(files), APP_DIGEST: JSON.stringify(digest.digest("hex").slice(0, 16)) },
})

// The desktop's page has the same screens. It comes last, so that no phone keeps it.
cpSync("src/desktop/desktop.html", `${OUT}/desktop.html`)
await build({
  ...OPTIONS,
  entryPoints: { desktop: "src/desktop/main.tsx" },
  jsx: "automatic",
  jsxImportSource: "preact",
})
