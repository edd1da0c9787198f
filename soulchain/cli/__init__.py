"""The `soulchain` command (docs/commands.md). Exit status: 0 done, 1 failed, 2 wrong call."""

import click

from soulchain.cli.group import Entry, Group
from soulchain.cli.options import soul_option

_COMMANDS = [
    Entry("start", "running", "Run the node until Ctrl-C."),
    Entry("sync", "running", "Sync once with the devices that can be reached, and exit."),
    Entry("init", "joining", "Found a soul on a folder, and show its token."),
    Entry("join", "joining", "Join a soul with its 16 words."),
    Entry("attach", "joining", "Mirror the soul to another folder, merging what it holds."),
    Entry("pair", "pairing", "Serve the phone app, and show where to open it."),
    Entry("monitor", "monitor", "Watch the soul live."),
    Entry("status", "inspecting", "Show the devices, what each lacks, conflicts and problems."),
    Entry("devices", "devices", "List the soul's devices, or rename or retire one."),
    Entry("token", "inspecting", "Show the 16 words, to add a device."),
    Entry("conflicts", "merging", "List conflicts, or resolve one."),
    Entry("undo", "merging", "Reverse a guess about a save, as status offers."),
    Entry("deletions", "merging", "Confirm or undo a mass deletion that is being held."),
    Entry("ignored", "ignored", "List what this device does not sync, and why."),
    Entry("log", "history", "Show who changed what, and when."),
    Entry("diff", "history", "Show how files have changed."),
    Entry("blame", "history", "Show which device wrote each line of a file."),
    Entry("restore", "history", "Bring back a file, a folder or the whole soul as it was."),
    Entry("snapshot", "snapshots", "Keep the soul as it is now, for good."),
    Entry("fork", "snapshots", "Make a new soul from this one, with a token of its own."),
    Entry("pull", "snapshots", "Add the parent's semantic memory and graph to a fork."),
    Entry("forget", "ruling", "Erase a phrase from every device and all history."),
    Entry("audit", "ruling", "List the forgets: who, when, why and how much."),
    Entry("approve", "ruling", "List the proposals that wait for you, or decide on them."),
    Entry("freeze", "ruling", "Stop every device from taking changes."),
    Entry("thaw", "ruling", "Take changes again, with those that have waited."),
    Entry("config", "ruling", "Show or change the settings that all devices share."),
    Entry("remember", "memory", "Write a memory."),
    Entry("observe", "memory", "Keep one exchange, if it is significant."),
    Entry("recall", "memory", "Search notes, memories, the seed and the graph."),
    Entry("context", "memory", "Print what an agent should know as it starts."),
    Entry("consolidate", "memory", "Propose repeated things as facts, and archive old episodes."),
    Entry("embeddings", "memory", "Let recall on this device match by meaning too."),
    Entry("graph", "graph", "Show, search or edit the knowledge graph."),
    Entry("import", "archives", "Add a soul-protocol .soul archive to the soul."),
    Entry("export", "archives", "Write the memories and the graph as a .soul archive."),
    Entry("mcp", "mcp", "Serve the soul to an agent over MCP."),
    Entry("quota", "custody", "On a keeper, show or set how much it may store."),
    Entry("bundle", "custody", "The sealed soul as one file, for a backup or a USB stick."),
    Entry("rotate", "custody", "Make a new token, to shut out a lost device."),
    Entry("doctor", "doctor", "Say why devices do not meet, and what to do."),
    Entry("service", "service", "Keep the node running, under systemd or launchd."),
    Entry("verify", "verifying", "Check every record, and the folder against the store."),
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
