/** Waiting for a while, or for one's turn. */

export function pause(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms))
}

/** Runs jobs one after another. One that fails holds up none. */
export class Turns {
  private last: Promise<unknown> = Promise.resolve()

  take<T>(job: () => Promise<T>): Promise<T> {
    const result = this.last.then(job)
    this.last = result.catch(() => {})
    return result
  }
}
