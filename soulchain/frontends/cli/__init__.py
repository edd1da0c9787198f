"""The `soulchain` command (docs/reference/commands.md). Exit status: 0 done, 1 failed, 2 wrong call."""

import click

from soulchain.frontends.cli.group import Group, LazyCommand
from soulchain.frontends.cli.options import soul_option

_COMMANDS = [
    LazyCommand("chat", "frontends.cli.talk.chat", "Talk with the companion."),
    LazyCommand("app", "frontends.app.cli", "Open the app in a browser; with no soul, it sets one up."),
    LazyCommand("found", "frontends.cli.talk.found", "Found the soul, in an interview."),
    LazyCommand("start", "frontends.cli.running", "Run the node until Ctrl-C."),
    LazyCommand("stop", "frontends.cli.souls", "Stop the running node, however it was started."),
    LazyCommand("sync", "frontends.cli.running", "Sync once with the devices that can be reached, and exit."),
    LazyCommand("init", "frontends.cli.joining", "Create a soul from a folder, and show its token."),
    LazyCommand("join", "frontends.cli.joining", "Join a soul with its 16 words."),
    LazyCommand("attach", "frontends.cli.joining", "Mirror the soul to another folder, merging what it holds."),
    LazyCommand("folder", "features.folders.cli", "Keep several folders under one token."),
    LazyCommand("leave", "features.leaving.cli", "Retire this device, and remove its keys and store."),
    LazyCommand("pair", "features.phone.cli", "Serve the phone app, and show where to open it."),
    LazyCommand("monitor", "frontends.cli.monitor", "Watch the soul live."),
    LazyCommand("status", "features.status.cli", "Show the devices, what each lacks, conflicts and problems."),
    LazyCommand("souls", "frontends.cli.souls", "List the souls on this device, with their folders."),
    LazyCommand("ls", "frontends.cli.browsing", "List the soul's files, or what is left out and why."),
    LazyCommand("cat", "frontends.cli.browsing", "Print a file, as it is or as it was."),
    LazyCommand("devices", "features.devices.cli", "List the soul's devices, or rename or retire one."),
    LazyCommand("token", "features.status.cli", "Show the 16 words, to add a device."),
    LazyCommand("conflicts", "features.files.cli", "List conflicts, or resolve one."),
    LazyCommand("undo", "features.files.cli", "Reverse a guess about a save, as status offers."),
    LazyCommand("deletions", "features.files.cli", "Confirm or undo a mass deletion that is being held."),
    LazyCommand("ignored", "features.ignored.cli", "List what this device does not sync, and why."),
    LazyCommand("skip", "features.skipping.cli", "Keep files off this device, to save room."),
    LazyCommand("unskip", "features.skipping.cli", "Stop skipping files, so that they come to this device."),
    LazyCommand("skipped", "features.skipping.cli", "List what this device skips."),
    LazyCommand("fetch", "features.skipping.cli", "Get a skipped file, or all under a directory."),
    LazyCommand("log", "features.history.cli.changes", "Show who changed what, and when."),
    LazyCommand("diff", "features.history.cli.changes", "Show how files have changed."),
    LazyCommand("blame", "features.history.cli.changes", "Show which device wrote each line of a file."),
    LazyCommand("restore", "features.history.cli.changes", "Bring back a file, a folder or the whole soul as it was."),
    LazyCommand("snapshot", "features.history.cli.snapshots", "Keep the soul as it is now, for good."),
    LazyCommand("eval", "features.drift.cli", "See whether this is still the same companion."),
    LazyCommand("fork", "features.history.cli.snapshots", "Make a new soul from this one, with a token of its own."),
    LazyCommand("pull", "features.history.cli.snapshots", "Add the parent's semantic memory and graph to a fork."),
    LazyCommand("forget", "features.forget.cli", "Erase a phrase from every device and all history."),
    LazyCommand("audit", "features.forget.cli", "List the forgets: who, when, why and how much."),
    LazyCommand("approve", "features.approvals.cli", "List the proposals that wait for you, or decide on them."),
    LazyCommand("guard", "features.approvals.cli", "List or add files that change only with your approval."),
    LazyCommand("freeze", "features.approvals.cli", "Stop every device from taking changes."),
    LazyCommand("thaw", "features.approvals.cli", "Take changes again, with those that have waited."),
    LazyCommand("config", "features.approvals.cli", "Show or change the settings that all devices share."),
    LazyCommand("thoughts", "features.thoughts.cli", "Show what the companion thinks, has said and has held back."),
    LazyCommand("lab", "lab.cli", "Try weeks of the companion on a copy of the soul, in seconds."),
    LazyCommand("model", "features.companion.cli", "Show or choose the model that answers on this device."),
    LazyCommand("tool", "frontends.cli.tools", "Give the companion the tools of MCP servers."),
    LazyCommand("task", "features.tasks.cli", "List the companion's tasks."),
    LazyCommand("speech", "frontends.cli.speech", "Choose the model that transcribes voice notes."),
    LazyCommand("remember", "features.memory.cli", "Write a memory."),
    LazyCommand("observe", "features.memory.cli", "Keep one exchange, if it is significant."),
    LazyCommand("recall", "features.memory.cli", "Search notes, memories, the seed and the graph."),
    LazyCommand("about", "features.learning.cli", "List what the companion believes, and why."),
    LazyCommand("context", "features.memory.cli", "Print what an agent should know as it starts."),
    LazyCommand("consolidate", "features.upkeep.cli", "Do now what is due tonight: facts, core memories, the seed."),
    LazyCommand("embeddings", "features.memory.cli", "Let recall on this device match by meaning too."),
    LazyCommand("personality", "features.psyche.cli", "Show the personality, mood and bond, or set traits and style."),
    LazyCommand("health", "features.health.cli", "Score this soul, and say what would raise each score."),
    LazyCommand("graph", "features.graph.cli", "Show, search or edit the knowledge graph."),
    LazyCommand("import", "features.archives.cli", "Add a soul-protocol .soul archive to the soul."),
    LazyCommand("export", "features.archives.cli", "Write the memories and the graph as a .soul archive."),
    LazyCommand("channel", "features.channels.cli", "Talk to the companion through Telegram or WhatsApp."),
    LazyCommand("connect", "features.connect.cli.connect", "Set up Claude Code, OpenClaw and other agents."),
    LazyCommand("hook", "features.connect.cli.hook", "Answer an event of a connected agent."),
    LazyCommand("mcp", "frontends.cli.mcp", "Serve the soul to an agent over MCP."),
    LazyCommand("quota", "features.devices.cli", "On a keeper, show or set how much it may store."),
    LazyCommand("bundle", "features.bundles.cli", "The sealed soul as one file, for a backup or a USB stick."),
    LazyCommand("archive", "features.pinning.cli", "Pin the sealed soul to IPFS, to outlive every device."),
    LazyCommand("recover", "features.pinning.cli", "Bring a soul back from IPFS, with the 16 words."),
    LazyCommand("rotate", "features.rotation.cli", "Make a new token, to shut out a lost device."),
    LazyCommand("doctor", "features.doctor.cli", "Say why devices do not meet, and what to do."),
    LazyCommand("service", "frontends.cli.service", "Keep the node running, as a service of the system."),
    LazyCommand("verify", "features.verify.cli", "Check every record, and the folder against the store."),
    LazyCommand("completion", "frontends.cli.completion", "Print the script that completes commands in a shell."),
]


@click.group(cls=Group, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="soulchain")
@soul_option
def main() -> None:
    """Talk to an AI companion on any of your devices, and keep its soul merged across them, with no server.

    \b
    On the first device:   soulchain chat, or only to sync: soulchain start ~/soul
    On each other one:     soulchain join ~/soul, and then soulchain chat or start
    """
