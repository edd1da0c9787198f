/** Strings as the format treats them, where JavaScript's own habits differ. */

/** White space as the other devices know it: unlike `\s`, with U+001C to U+001F and U+0085, and without U+FEFF. */
export const SPACE = String.raw`\p{White_Space}\x1c-\x1f`
const OUTER_SPACE = new RegExp(`^[${SPACE}]+|(?<![${SPACE}])[${SPACE}]+$`, "gu")
const NOT_SPACE = new RegExp(`[^${SPACE}]`, "u")

export type Sortable = string | number | bigint | readonly Sortable[]

/** Strings by code point, which `<` does not do above U+FFFF, and arrays item by item, a prefix first. */
export function compare(a: Sortable, b: Sortable): number {
  if (typeof a === "number" || typeof a === "bigint") return Number(a > (b as typeof a)) - Number(a < (b as typeof a))
  const other = b as typeof a
  for (let at = 0; at < a.length && at < other.length; at++) {
    if (a[at] === other[at]) continue
    const order =
      typeof a === "string" ? a.codePointAt(at)! - (b as string).codePointAt(at)! : compare(a[at]!, other[at]!)
    if (order) return order
  }
  return a.length - other.length
}

export function sortedBy<T>(items: Iterable<T>, key: (item: T) => Sortable): T[] {
  return [...items].sort((a, b) => compare(key(a), key(b)))
}

export function greatest<T>(items: Iterable<T>, key: (item: T) => Sortable): T | undefined {
  return sortedBy(items, key).at(-1)
}

/** For each key the last item that has it, in the place of the first. */
export function distinct<T>(items: T[], key: (item: T) => string): T[] {
  return [...new Map(items.map((item) => [key(item), item])).values()]
}

export function addTo<K, V>(groups: Map<K, V[]>, key: K, member: V): void {
  const group = groups.get(key)
  if (group) group.push(member)
  else groups.set(key, [member])
}

/** How often each item occurs. */
export function tally<T>(items: T[]): Map<T, number> {
  const counts = new Map<T, number>()
  for (const item of items) counts.set(item, (counts.get(item) ?? 0) + 1)
  return counts
}

export function strip(text: string): string {
  return text.replace(OUTER_SPACE, "")
}

export function isBlank(line: string): boolean {
  return !NOT_SPACE.test(line)
}

export function withoutPrefix(text: string, prefix: string): string {
  return text.startsWith(prefix) ? text.slice(prefix.length) : text
}
