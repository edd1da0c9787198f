/** The paths that a folder's .soulignore keeps off every disk. soulchain/sync/folder/ignore.py is the reference. */

export const IGNORE_FILE = ".soulignore"

const GLOB_TOKEN = /\\(.)|\*+|\[([!^]?)(\]?[^\]]*)\]|./gsu

interface Pattern {
  matcher: RegExp
  isExcluded: boolean
}

export class IgnoreRules {
  private readonly patterns: Pattern[]

  constructor(source = "") {
    this.patterns = source
      .normalize("NFC")
      .split(/[\r\n]/)
      .flatMap(compile)
  }

  /** Nothing can be taken back from inside a folder that is left out. */
  has(path: string): boolean {
    const folders = [...path.matchAll(/\//g)].map(({ index }) => path.slice(0, index + 1))
    const isExcluded = (each: string) => this.patterns.findLast(({ matcher }) => matcher.test(each))?.isExcluded
    return path !== IGNORE_FILE && [...folders, path].some(isExcluded)
  }
}

/** A line in gitignore syntax. It is tried on a file's path, or on a folder's with a slash at the end. */
function compile(line: string): Pattern[] {
  const glob = line.replace(/(?<![\\\s])\s+$/, "").replace(/^!/, "")
  const body = glob.replace(/\/$/, "")
  if (!body.trim() || line.startsWith("#")) return []
  const names = (body.includes("/") ? body.replace(/^\//, "") : `**/${body}`).split("/")
  const last = names.pop()!
  const folders = names.map((name) => (name === "**" ? "(?:[^/]+/)*" : `${translate(name)}/`)).join("")
  const end = glob.endsWith("/") ? "/" : "(?:/|$)"
  try {
    return [{ matcher: new RegExp(`^${folders}(?=[^/])${translate(last)}${end}`, "u"), isExcluded: line[0] !== "!" }]
  } catch {
    return [] // a computer's status names the line
  }
}

function translate(name: string): string {
  const literal = (text: string) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&")
  return name.replace(GLOB_TOKEN, (token, escaped?: string, negation?: string, members?: string) => {
    if (members) return `[${negation ? "^/" : ""}${literal(members)}]`
    if (token[0] === "*") return "[^/]*"
    return token === "?" ? "[^/]" : literal(escaped ?? token)
  })
}
