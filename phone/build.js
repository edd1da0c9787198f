// Builds the app into the Python package: public/ as it is, and one bundle for each entry point.

import { cpSync, existsSync, rmSync } from "node:fs"
import { build } from "esbuild"

const OUT = "../soulchain/web/static"
const ENTRY_POINTS = { app: "src/ui/main.ts", worker: "src/ui/worker.ts" }

rmSync(OUT, { recursive: true, force: true })
if (existsSync("public")) cpSync("public", OUT, { recursive: true })
await build({
  entryPoints: Object.fromEntries(Object.entries(ENTRY_POINTS).filter(([, source]) => existsSync(source))),
  outdir: OUT,
  bundle: true,
  minify: true,
  format: "iife",
  target: "es2023",
  logLevel: "info",
})
