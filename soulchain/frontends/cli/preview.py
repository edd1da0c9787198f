"""What `init` would take from a folder, and what it leaves out."""

from pathlib import Path

from soulchain.base.formatting import count, escaped, size_text
from soulchain.features.ignored.api import Ignored
from soulchain.frontends.cli.output import say, say_json, say_table
from soulchain.node.enrol import cause_of
from soulchain.sync.folder.paths import MARKER
from soulchain.sync.folder.survey import Survey


def show_preview(folder: Path, found: Survey, *, as_json: bool) -> None:
    taken, left_out = sorted(found.taken.items()), left_out_of(found)
    refused = sorted((path, cause_of(error)) for path, error in found.refused.items())
    if as_json:
        say_json(
            {
                "folder": escaped(str(folder)),
                "files": [{"path": escaped(path), "size": size} for path, size in taken],
                "ignored": left_out,
                "problems": [{"path": escaped(path), "message": escaped(cause)} for path, cause in refused],
            }
        )
        return
    say(f"{folder} has {count(len(taken), 'file')} to sync ({size_text(sum(found.taken.values()))}).")
    say_table([[path, size_text(size)] for path, size in taken])
    if left_out:
        say("These would be left out, and stay on this device:")
        say_table([[each.path, each.reason] for each in left_out])
    if refused:
        say("These cannot sync:")
        say_table([[path, cause] for path, cause in refused])
    say('Nothing was changed. To leave out more, list it in ".soulignore" in the folder.')


def left_out_of(found: Survey) -> list[Ignored]:
    return [
        Ignored(escaped(path), reason.value, is_in_soul=False)
        for path, reason in sorted(found.left_out.items())
        if path != MARKER
    ]
