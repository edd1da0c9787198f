/** The picture of the brain: a net of cells, of which each belongs to the nearest region. */

import { useMemo } from "preact/hooks"
import type { Region } from "../../node/insight.ts"

/** In the regions' own space, which is 100 wide and 80 high. */
const CEREBRUM =
  "M4 36C1 28 5 20 11 16C14 9 22 5 30 5C36 1 46 1 53 2C61 1 71 3 77 8C86 10 92 17 94 24C99 30 99 39 96 45" +
  "C95 51 88 53 82 52C76 53 71 53 66 54C61 58 54 59 48 59C41 61 33 59 30 53C29 52 28 51 27 50C20 52 12 50 9 45C5 43 4 40 4 36Z"
const CEREBELLUM = "M64 55C72 52 84 52 92 52C94 59 90 66 82 68C74 70 66 66 64 60Z"
const STEM = "M49 58C55 58 61 57 65 54C65 62 66 70 68 78C66 80 62 80 60 79C57 73 51 67 49 58Z"
const FOLDS =
  "M27 50C30 42 38 40 46 38C54 37 60 38 68 34M53 2C49 10 55 15 50 22C47 27 50 32 47 38M30 5C35 12 30 17 34 22" +
  "M11 16C18 19 20 25 27 24C31 27 27 33 31 37M77 8C76 16 80 19 75 24C71 28 75 33 73 38C76 41 73 47 76 52" +
  "M9 45C11 39 16 37 22 36M94 24C90 31 93 35 86 36M52 58C50 52 54 50 52 45M66 58C74 56 84 57 92 56M68 63C75 62 82 63 89 62"
const SPACING = 3.3
const REACH = 1.42 * SPACING

interface Cell {
  x: number
  y: number
  size: number
  region: string
}

export function Cortex({ regions, glows }: { regions: Region[]; glows: Map<string, number> }) {
  const nets = useMemo(() => netsOf(regions), [regions.map(({ name }) => name).join()])
  return (
    <svg viewBox="0 0 100 81" aria-hidden="true">
      <clipPath id="skull">
        {[STEM, CEREBELLUM, CEREBRUM].map((d) => (
          <path key={d} d={d} />
        ))}
      </clipPath>
      {[STEM, CEREBELLUM, CEREBRUM].map((d) => (
        <path key={d} class="lobe" d={d} />
      ))}
      <path class="folds" d={FOLDS} clip-path="url(#skull)" />
      {regions.map(({ name, x, y, hue }, at) => (
        <g key={name} class="region" style={{ "--hue": hue, "--glow": glows.get(name) ?? 0 }}>
          <radialGradient id={`halo-${at}`}>
            <stop offset="0" stop-opacity="0.75" />
            <stop offset="0.5" stop-opacity="0.3" />
            <stop offset="1" stop-opacity="0" />
          </radialGradient>
          <circle class="halo" cx={x} cy={y} r="17" fill={`url(#halo-${at})`} clip-path="url(#skull)" />
          <path class="fibres" d={nets[at]!.fibres} />
          <path class="cells" d={nets[at]!.cells} />
        </g>
      ))}
    </svg>
  )
}

/** For each region, one path of its cells and one of the fibres that leave them. */
function netsOf(regions: Region[]): { cells: string; fibres: string }[] {
  const all = cellsOf(regions)
  return regions.map(({ name }) => {
    const net = { cells: "", fibres: "" }
    for (const [at, { x, y, size, region }] of all.entries()) {
      if (region !== name) continue
      net.cells += `M${x - size} ${y}a${size} ${size} 0 1 0 0-0.01z`
      for (const other of all.slice(at + 1))
        if (Math.hypot(other.x - x, other.y - y) < REACH && scatter(x, other.y) < 0.7)
          net.fibres += `M${x} ${y}L${other.x} ${other.y}`
    }
    return net
  })
}

function cellsOf(regions: Region[]): Cell[] {
  const canvas = new OffscreenCanvas(1, 1).getContext("2d")!
  const lobes = [CEREBRUM, CEREBELLUM, STEM].map((d) => new Path2D(d))
  canvas.lineWidth = 1.6
  const isInside = (x: number, y: number) =>
    lobes.some((lobe) => canvas.isPointInPath(lobe, x, y) && !canvas.isPointInStroke(lobe, x, y))
  const cells: Cell[] = []
  for (let row = 0; row * SPACING < 92; row++) {
    for (let column = 0; column * SPACING < 100; column++) {
      const x = SPACING * (column + (row % 2) / 2 + 0.7 * (scatter(row, column) - 0.5))
      const y = SPACING * (0.87 * row + 0.7 * (scatter(column, row + 50) - 0.5))
      if (!isInside(x, y)) continue
      const away = (region: Region) => Math.hypot(region.x - x, region.y - y)
      const { name } = regions.reduce((nearest, each) => (away(each) < away(nearest) ? each : nearest))
      cells.push({ x, y, size: 0.2 + 0.35 * scatter(x, y) ** 2, region: name })
    }
  }
  return cells
}

/** From 0 to 1, and always the same for the same two numbers, so that the picture never changes. */
function scatter(one: number, other: number): number {
  return Math.abs(Math.sin(12.9898 * one + 78.233 * other) * 43758.5453) % 1
}
