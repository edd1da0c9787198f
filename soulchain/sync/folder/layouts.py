"""The folders that known agents keep: how to tell each one, and what in it is not the soul.

A pattern matches a name at any depth, or with a leading "/" a path from the top. It takes in all that lies below.
"""

from collections.abc import Set

from msgspec import Struct


class Layout(Struct, frozen=True):
    name: str
    signs: tuple[tuple[int, str], ...]
    """Any one of these tells it: so many of these paths exist. "../NAME" is the name of the folder itself."""
    secrets: str = ""
    code: str = ""
    """The agent's program, and whatever makes it act."""
    state: str = ""
    memory: str = ""
    """Where a folder is mostly not soul, all that is taken from it."""

    def is_shown_by(self, present: Set[str]) -> bool:
        return any(len(present & set(paths.split())) >= needed for needed, paths in self.signs)


def _in_workspaces(patterns: str) -> str:
    return " ".join(f"{workspace}{each}" for workspace in ("/workspace", "/workspace-*") for each in patterns.split())


_ID = "[0-9a-f]" * 16
# Where soulchain, its companion and its apps write, in any folder. Agents keep a media/ and a tasks/ of their own.
_OUR_MEMORY = f"""
    /*.md /memory /memories /erinnerungen /heartbeat /proposed /soul /.language /knowledge-graph.jsonl /memory.jsonl
    /soul-protocol /soul-protocol-* /seele /statelog /zustandslog /.founding.json /eval/suite.jsonl /eval/runs.jsonl
    /conversations/????-??-??*.jsonl /conversations/summary.jsonl /media/????-??-??/{_ID}-*
    /thoughts/week-*.jsonl /thoughts/wishes.jsonl /tasks/{_ID}.jsonl /aufgaben/{_ID}.jsonl
"""
_WORKSPACE_CODE = "/BOOT.md /BOOTSTRAP.md /HEARTBEAT.md /skills /hooks /canvas"
_WORKSPACE_STATE = "/TOOLS.md /openclaw-workspace-state.json /.clawhub"

PROJECT_SOUL = (
    Layout(
        "a projectSoul clone",
        signs=((1, "SEED_SPEC.md soul-engine soul-engine/package.json"),),
        code="""
            /soul-engine /soul-chain /soul-monitor /soul-card /soul-os /soul-app /create-soul /hooks /skills /scripts
            /docs /.github /.gitignore /.mcp.json.example /AGENTS.md /CLAUDE.md /HEARTBEAT.md /SEED_SPEC.md
            /README.md /README.de.md /CHANGELOG.md /LICENSE /banner.png /logo.png /package.json /package-lock.json
            .gitkeep
        """,
        state="/.rollback",
    ),
    Layout(
        "a projectSoul folder",
        signs=((2, "SEED.md .language soul/CORE.md seele/KERN.md"),),
        code="/hooks /skills /scripts /HEARTBEAT.md",
    ),
)

LAYOUTS = (
    *PROJECT_SOUL,
    Layout(
        "an OpenClaw workspace",
        signs=(
            (2, "AGENTS.md SOUL.md IDENTITY.md USER.md BOOTSTRAP.md BOOT.md TOOLS.md .openclaw"),
            (2, "AGENTS.md SOUL.md IDENTITY.md MEMORY.md"),
        ),
        code=_WORKSPACE_CODE,
        state=_WORKSPACE_STATE,
    ),
    Layout(
        "a folder of OpenClaw workspaces",
        signs=((2, "workspace/AGENTS.md workspace/SOUL.md workspace/IDENTITY.md workspace/USER.md"),),
        code=_in_workspaces(_WORKSPACE_CODE),
        state=_in_workspaces(_WORKSPACE_STATE),
    ),
    Layout(
        "OpenClaw's state folder",
        signs=((1, "../.openclaw openclaw.json exec-approvals.json identity/device-auth.json devices/paired.json"),),
        secrets="/identity /devices /browser /exec-approvals.json /workspace/credentials /workspace-*/credentials",
        code=f"/skills /hooks /extensions /cron {_in_workspaces(_WORKSPACE_CODE)}",
        state=f"/soul/results /workspace-attestations {_in_workspaces(_WORKSPACE_STATE)}",
        memory=f"/workspace /workspace-* {_OUR_MEMORY}",
    ),
    Layout("an openclaw-soul folder", signs=((1, "ego.json"),), state="/results"),
    Layout(
        "Claude Code's folder",
        signs=(
            (1, "../.claude shell-snapshots session-env paste-cache statsig stats-cache.json"),
            (3, "projects CLAUDE.md settings.json history.jsonl .credentials.json file-history plugins"),
            (2, "projects .credentials.json"),
        ),
        secrets="/backups /ide /settings*.json",
        code="/skills /hooks /commands /agents /plugins",
        memory=f"/rules /agent-memory /projects/*/memory {_OUR_MEMORY}",
    ),
)

SIGNS = frozenset(path for layout in LAYOUTS for _, paths in layout.signs for path in paths.split())
