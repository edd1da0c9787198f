import { useLayoutEffect } from "preact/hooks"

/** While text exists only in the page, have the browser ask before it reloads or closes that. */
export function useLeaveWarning(isNeeded: () => boolean): void {
  useLayoutEffect(() => {
    const warn = (event: Event) => isNeeded() && event.preventDefault()
    addEventListener("beforeunload", warn)
    return () => removeEventListener("beforeunload", warn)
  })
}
