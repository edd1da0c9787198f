/** What the companion may do on this computer. The page can add no program, and cannot let tasks run any. */

import { useState } from "preact/hooks"
import { useAttempt } from "../../ui/hooks.ts"
import { Problem } from "../../ui/parts/controls.tsx"
import { Check, Confirm, FolderField, Form, useLoaded } from "../forms.tsx"
import { useHost } from "../host.ts"

export function ToolSetting() {
  const { ask } = useHost()
  const { value: servers, problem: failure, reload } = useLoaded(() => ask("SurveyToolServers", {}))
  // Asking the servers again would start each of them, so a tick is only noted.
  const [ticked, setTicked] = useState<Record<string, boolean>>({})
  const { attempt, problem } = useAttempt()
  async function permit(server: string, tool: string, is_allowed: boolean) {
    const note = (isOn: boolean) => setTicked((old) => ({ ...old, [`${server}/${tool}`]: isOn }))
    note(is_allowed)
    if (!(await attempt(() => ask("PermitTool", { server, tool, is_allowed })))) note(!is_allowed)
  }
  return (
    <>
      <p>
        A tool that would change something outside the soul asks you first, unless you tick it. A server is a program,
        so only a terminal can add one: <code>soulchain tool add</code>.
      </p>
      <Problem>{failure || problem}</Problem>
      <p role="status" class="quiet">
        {servers ? !servers.length && "This computer has no tool server." : !failure && "Asking the servers…"}
      </p>
      {servers?.map(({ name, place, works, tools }) => (
        <div key={name} class="card stack">
          <h2>
            {name} <code class="quiet">{place}</code>
          </h2>
          {!works && <p class="notice">It does not work now. "soulchain tool" says why.</p>}
          {tools.map((tool) =>
            tool.asks || tool.is_allowed ? (
              <Check
                key={tool.name}
                isOn={ticked[`${name}/${tool.name}`] ?? tool.is_allowed}
                onChange={(isOn) => permit(name, tool.name, isOn)}
              >
                <strong>{tool.name}</strong> may run without asking{" "}
                <span class="quiet underneath">{tool.description}</span>
              </Check>
            ) : (
              <p key={tool.name}>
                <strong>{tool.name}</strong> only reads <span class="quiet underneath">{tool.description}</span>
              </p>
            ),
          )}
          <Confirm
            label={`Remove ${name}`}
            warning="Its secrets and permissions go too."
            onConfirm={() => attempt(() => ask("RemoveToolServer", { name }).then(reload))}
          />
        </div>
      ))}
    </>
  )
}

export function TaskSetting() {
  const { ask } = useHost()
  const { value: folders, problem: failure, reload } = useLoaded(() => ask("ListTaskFolders", {}))
  const [typed, setTyped] = useState("")
  const { attempt, problem } = useAttempt()
  const permit = (path: string, edits: boolean, keeps_commands: boolean) =>
    attempt(() => ask("PermitFolder", { path, edits, keeps_commands }).then(reload))
  return (
    <>
      <p>
        Tasks can read only in these folders. Only a terminal can let them run commands:{" "}
        <code>soulchain task allow</code>.
      </p>
      {folders?.map(({ path, edits, commands }) => (
        <fieldset key={path} class="card stack" aria-label={path}>
          <h2>
            <code>{path}</code>
          </h2>
          <Check isOn={edits} onChange={(isOn) => permit(path, isOn, true)}>
            Tasks may also create and edit files
          </Check>
          {commands !== "off" && <p>They may run commands {commands === "sandboxed" ? "in a sandbox" : "as you"}.</p>}
          <div class="buttons">
            {commands !== "off" && (
              <button type="button" onClick={() => permit(path, edits, false)}>
                Allow no commands
              </button>
            )}
            <button type="button" onClick={() => attempt(() => ask("RevokeFolder", { path }).then(reload))}>
              Take it all back
            </button>
          </div>
        </fieldset>
      ))}
      <Form onSubmit={async () => (await permit(typed, false, false)) && setTyped("")}>
        <FolderField
          label="Another folder"
          placeholder="~/projects/garden"
          isRequired
          value={typed}
          onInput={setTyped}
        />
        <Problem>{failure || problem}</Problem>
        <div class="buttons">
          <button type="submit">Let tasks read there</button>
        </div>
      </Form>
    </>
  )
}
