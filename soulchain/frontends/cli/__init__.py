"""The `soulchain` command (docs/commands.md). Exit status: 0 done, 1 failed, 2 wrong call."""

import click

from soulchain.frontends.cli.group import Group, LazyCommand
from soulchain.frontends.cli.options import soul_option

_COMMANDS = [
    LazyCommand("start", "running", "Run the node until Ctrl-C."),
    LazyCommand("sync", "running", "Sync once with the devices that can be reached, and exit."),
    LazyCommand("init", "joining", "Found a soul on a folder, and show its token."),
    LazyCommand("join", "joining", "Join a soul with its 16 words."),
    LazyCommand("attach", "joining", "Mirror the soul to another folder, merging what it holds."),
    LazyCommand("pair", "pairing", "Serve the phone app, and show where to open it."),
    LazyCommand("monitor", "monitor", "Watch the soul live."),
    LazyCommand("status", "inspecting", "Show the devices, what each lacks, conflicts and problems."),
    LazyCommand("devices", "devices", "List the soul's devices, or rename or retire one."),
    LazyCommand("token", "inspecting", "Show the 16 words, to add a device."),
    LazyCommand("conflicts", "merging", "List conflicts, or resolve one."),
    LazyCommand("undo", "merging", "Reverse a guess about a save, as status offers."),
    LazyCommand("deletions", "merging", "Confirm or undo a mass deletion that is being held."),
    LazyCommand("ignored", "ignored", "List what this device does not sync, and why."),
    LazyCommand("log", "history", "Show who changed what, and when."),
    LazyCommand("diff", "history", "Show how files have changed."),
    LazyCommand("blame", "history", "Show which device wrote each line of a file."),
    LazyCommand("restore", "history", "Bring back a file, a folder or the whole soul as it was."),
    LazyCommand("snapshot", "snapshots", "Keep the soul as it is now, for good."),
    LazyCommand("fork", "snapshots", "Make a new soul from this one, with a token of its own."),
    LazyCommand("pull", "snapshots", "Add the parent's semantic memory and graph to a fork."),
    LazyCommand("forget", "ruling", "Erase a phrase from every device and all history."),
    LazyCommand("audit", "ruling", "List the forgets: who, when, why and how much."),
    LazyCommand("approve", "ruling", "List the proposals that wait for you, or decide on them."),
    LazyCommand("freeze", "ruling", "Stop every device from taking changes."),
    LazyCommand("thaw", "ruling", "Take changes again, with those that have waited."),
    LazyCommand("config", "ruling", "Show or change the settings that all devices share."),
    LazyCommand("remember", "memory", "Write a memory."),
    LazyCommand("observe", "memory", "Keep one exchange, if it is significant."),
    LazyCommand("recall", "memory", "Search notes, memories, the seed and the graph."),
    LazyCommand("context", "memory", "Print what an agent should know as it starts."),
    LazyCommand("consolidate", "memory", "Propose repeated things as facts, and archive old episodes."),
    LazyCommand("embeddings", "memory", "Let recall on this device match by meaning too."),
    LazyCommand("graph", "graph", "Show, search or edit the knowledge graph."),
    LazyCommand("import", "archives", "Add a soul-protocol .soul archive to the soul."),
    LazyCommand("export", "archives", "Write the memories and the graph as a .soul archive."),
    LazyCommand("mcp", "mcp", "Serve the soul to an agent over MCP."),
    LazyCommand("quota", "custody", "On a keeper, show or set how much it may store."),
    LazyCommand("bundle", "custody", "The sealed soul as one file, for a backup or a USB stick."),
    LazyCommand("rotate", "custody", "Make a new token, to shut out a lost device."),
    LazyCommand("doctor", "doctor", "Say why devices do not meet, and what to do."),
    LazyCommand("service", "service", "Keep the node running, under systemd or launchd."),
    LazyCommand("verify", "verifying", "Check every record, and the folder against the store."),
]


@click.group(cls=Group, commands=_COMMANDS, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="soulchain")
@soul_option
def main() -> None:
    """Keep an AI companion's soul folder merged across your devices, encrypted and with no server.

    \b
    On the first device:   soulchain start ~/soul
    On each other one:     soulchain join ~/soul, and then soulchain start
    """
