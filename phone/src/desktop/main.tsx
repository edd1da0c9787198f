/** The desktop's page: it trades its link, and then shows the soul, or the wizard if there is none. */

import { render } from "preact"
import { explain } from "../ui/model/formatting.ts"
import { Desktop, Farewell } from "./desktop.tsx"
import { enter, HostContext } from "./host.ts"
import "../ui/styles/index.css"
import "./desktop.css"
import "./forms.css"

const root = document.getElementById("app")!

// A new link in an old tab changes only the fragment, which loads nothing.
addEventListener("hashchange", () => location.hash.startsWith("#open=") && location.reload())

enter().then(
  (host) =>
    render(
      <HostContext.Provider value={host}>
        <Desktop />
      </HostContext.Provider>,
      root,
    ),
  (error) => render(<Farewell title="This tab cannot open the soul">{explain(error)}</Farewell>, root),
)
