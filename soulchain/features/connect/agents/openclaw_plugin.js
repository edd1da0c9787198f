// Written by "soulchain connect openclaw". It hands each turn to "soulchain hook", and never fails one.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";

const START_PATIENCE_MS = 8000;
const END_PATIENCE_MS = 28000;
const SESSIONS_MAX = 200;

// OpenClaw keeps MEMORY.md from groups, channels, scheduled jobs and subagents. A key of unknown form counts as shared.
const PRIVATE_SESSION = /^agent:[^:]+:(?:[^:@]+$|(?:explicit|dashboard):|(?:[^:]+:){0,2}(?:direct|dm):)/;
const SHARED_SESSION = /:(?:group|channel|cron|subagent):/;

const beside = (name) => JSON.parse(readFileSync(new URL(name, import.meta.url), "utf8"));
const { command, args } = beside("command.json");
const { id, name, description } = beside("openclaw.plugin.json");

// OpenClaw may register a plugin more than once in one process.
const contexts = new Map();
const requests = new Map();

function tell(event, timeout) {
  return new Promise((resolve) => {
    const options = { timeout, killSignal: "SIGKILL", windowsHide: true };
    const child = execFile(command, args, options, (error, output) => resolve(error ? "" : output));
    child.stdin.on("error", () => {}).end(JSON.stringify(event));
  }).catch(() => "");
}

function keep(map, key, value) {
  map.set(key, value);
  if (map.size > SESSIONS_MAX) map.delete(map.keys().next().value);
}

function textOf(message) {
  const content = message?.content ?? "";
  if (!Array.isArray(content)) return String(content);
  return content.flatMap((part) => (part?.type === "text" ? [part.text] : [])).join("\n");
}

async function beforePrompt(event, { sessionKey = "", sessionId, workspaceDir, trigger, inputProvenance }) {
  if (!workspaceDir || !PRIVATE_SESSION.test(sessionKey) || SHARED_SESSION.test(sessionKey)) return;
  const isFromPerson = (trigger ?? "user") === "user" && (inputProvenance?.kind ?? "external_user") === "external_user";
  keep(requests, sessionKey, isFromPerson ? (event.currentUserMessage ?? event.prompt) : "");
  // Once for each session, so that the system prompt stays the same and the provider can cache it.
  const session = `${sessionKey} ${sessionId}`;
  if (!contexts.has(session)) {
    keep(contexts, session, tell({ hook_event_name: "SessionStart", cwd: workspaceDir }, START_PATIENCE_MS));
  }
  const context = await contexts.get(session);
  return context ? { appendSystemContext: context } : undefined;
}

async function afterTurn(event, { sessionKey, workspaceDir }) {
  const prompt = requests.get(sessionKey);
  requests.delete(sessionKey);
  if (!prompt || !event.success) return;
  const reply = textOf(event.messages.findLast((message) => message?.role === "assistant"));
  await tell({ hook_event_name: "Stop", cwd: workspaceDir, prompt, last_assistant_message: reply }, END_PATIENCE_MS);
}

export default {
  id,
  name,
  description,
  register(api) {
    api.on("before_prompt_build", beforePrompt);
    api.on("agent_end", afterTurn);
  },
};
