/** People and programs edit the logs too, so a line counts only if it has the shape that the node would accept. */

export type Check = (value: unknown) => boolean

export const isString = (value: unknown): value is string => typeof value === "string"
export const isBoolean: Check = (value) => typeof value === "boolean"

export function jsonLines(text: string): unknown[] {
  return text
    .replace(/^\uFEFF/, "")
    .split("\n")
    .flatMap((line) => {
      try {
        return line ? [JSON.parse(line)] : []
      } catch {
        return []
      }
    })
}

export function oneOf(...allowed: unknown[]): Check {
  return (value) => allowed.includes(value)
}

export function either(...checks: Check[]): Check {
  return (value) => checks.some((check) => check(value))
}

export function listOf(check: Check): Check {
  return (value) => Array.isArray(value) && value.every((item) => check(item))
}

export function shaped(required: Record<string, Check>, optional: Record<string, Check> = {}): Check {
  const [musts, mays] = [Object.entries(required), Object.entries(optional)]
  return (value) => {
    const fields = Object(value)
    return (
      musts.every(([name, check]) => check(fields[name])) &&
      mays.every(([name, check]) => fields[name] === undefined || check(fields[name]))
    )
  }
}
