import { expect, test } from "vitest"
import { portraitOf } from "../src/ui/model/portrait.ts"

const SEED = `@STATE{
  - mood: curious ^0123456789ab
}
@BONDS{
  owner{since:2026}
  - owner: "I live in Lyon." ^0123456789ac
  - Ada: "Ada keeps bees." ^0123456789ad
}
`

test("the card shows upkeep's lines under each person, and without their ids", () => {
  const { mood, bonds } = portraitOf((path) => (path === "SEED.md" ? SEED : undefined))
  expect(mood).toBe("curious")
  expect(bonds).toEqual([
    { name: "owner", facets: ["since: 2026", '"I live in Lyon."'] },
    { name: "Ada", facets: ['"Ada keeps bees."'] },
  ])
})
