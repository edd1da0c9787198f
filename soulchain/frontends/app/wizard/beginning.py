"""The steps up to a soul. Until `make`, nothing is written but the wizard's own note, in the state directory."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Literal

import msgspec

from soulchain.base.errors import UserError
from soulchain.base.formatting import escaped
from soulchain.features.phone.codes import qr_modules
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.paths import in_full
from soulchain.frontends.app.wizard import api
from soulchain.frontends.app.wizard.api import Choices, FolderSurvey
from soulchain.frontends.cli.dht_notice import WHAT_THE_DHT_SEES, uses_public_dht
from soulchain.frontends.cli.options import default_folder, named_folder
from soulchain.frontends.cli.preview import left_out_of
from soulchain.net.invitation import Invitation
from soulchain.node import enrol
from soulchain.node.config import load_options, settings_path
from soulchain.rpc.router import Route, route
from soulchain.sync.folder.local import LocalDisk
from soulchain_protocol.token import Token

LISTED_MAX = 200
SUGGESTED_MAX = 30


class _Note(msgspec.Struct):
    choices: Choices
    deed: Literal["", "founded", "joined"] = ""


class Beginning:
    def __init__(self, node: OwnNode) -> None:
        self._node, self._home = node, node.home

    def routes(self) -> list[Route]:
        return [
            route(api.GetWizard).to(self.state),
            route(api.KeepChoices).to(self.keep),
            route(api.FinishWizard).to(self.finish),
            route(api.SuggestFolders).to(suggest_folders),
            route(api.SurveyFolder).to(self.survey),
            route(api.MakeSoul).to(self.make),
            route(api.ShowWords).to(self.words),
        ]

    def state(self) -> api.WizardState | None:
        if (note := self._note()) is None and self._home.has_soul:
            return None
        options = load_options(self._home, discovery=self._node.discovery)
        folder = escaped(str(named_folder(None) or options.folder or default_folder()))
        note = note or _Note(Choices(folder=folder, device=options.name or enrol.usual_device_name()))
        about_the_dht = " ".join(WHAT_THE_DHT_SEES.splitlines()) if uses_public_dht(options) else ""
        return api.WizardState(
            note.choices, self._home.has_soul, note.deed == "founded", about_the_dht, self._may_keep_to_lan
        )

    def keep(self, choices: Choices) -> None:
        if (note := self._note()) or not self._home.has_soul:  # another tab may have finished
            self._write(_Note(choices, note.deed if note else ""))

    def finish(self) -> None:
        with self._home.writing():
            self._home.wizard_note.unlink(missing_ok=True)

    def survey(self, folder: str, device: str, words: str | None) -> FolderSurvey:
        path = _folder_named(folder)
        if words is None and os.path.isdir(path) and LocalDisk(path).marker():
            return FolderSurvey(escaped(str(path)), True, True, 0, 0, [], [], 0)
        token = None if words is None else _token_in(words, path)
        path, found = enrol.preview(self._home, path, device, token)
        left_out = [(each.path, each.reason) for each in left_out_of(found)]
        left_out += [(escaped(each), escaped(enrol.cause_of(error))) for each, error in found.refused.items()]
        return FolderSurvey(
            escaped(str(path)),
            exists=path.exists(),
            is_of_a_soul=False,
            files=len(found.taken),
            size_bytes=sum(found.taken.values()),
            taken=[escaped(each) for each in sorted(found.taken)[:LISTED_MAX]],
            left_out=left_out[:LISTED_MAX],
            left_out_count=len(left_out),
        )

    def make(self, choices: Choices, words: str | None, keeps_to_lan: bool) -> None:
        home, folder = self._home, _folder_named(choices.folder)
        if home.has_soul:  # or "join" would take these for the words of a rotation
            raise UserError("This device has a soul by now. Reload the page to go on with it.")
        self.survey(choices.folder, choices.device, words)  # which refuses a keeper's credential too
        self._write(_Note(choices, "founded" if words is None else "joined"))
        if keeps_to_lan and self._may_keep_to_lan:  # first, so that no node can start without it
            with home.writing():
                settings_path(home).write_text('discovery = "lan"\n', encoding="utf-8")
        try:
            if words is None:
                open_store = enrol.create(home, folder, choices.device, None)
            else:
                open_store = enrol.join(home, enrol.token_from(words, folder), folder, choices.device, None)
        except UserError:
            self._write(_Note(choices))
            raise
        with open_store:
            open_store.is_hurried = True
            open_store.settle()

    def words(self) -> api.SoulWords:
        if not ((note := self._note()) and note.deed == "founded"):
            raise UserError('The app shows the words only while it sets a new soul up. Run "soulchain token".')
        with self._node.soul() as soul:
            return api.SoulWords((token := soul.token()).split(), qr_modules(token))

    @property
    def _may_keep_to_lan(self) -> bool:
        """The user's own flag or file is never overruled."""
        return self._node.discovery is None and not os.path.lexists(settings_path(self._home))

    def _note(self) -> _Note | None:
        """It no longer counts once a command has made the soul."""
        try:
            note = msgspec.json.decode(self._home.wizard_note.read_bytes(), type=_Note)
        except (OSError, msgspec.DecodeError):
            return None
        return note if note.deed or not self._home.has_soul else None

    def _write(self, note: _Note) -> None:
        with self._home.writing():
            self._home.directory.mkdir(mode=0o700, parents=True, exist_ok=True)
            (staged := self._home.wizard_note.with_suffix(".new")).write_bytes(msgspec.json.encode(note))
            staged.replace(self._home.wizard_note)


def suggest_folders(typed: str) -> list[str]:
    """The directories whose paths go on from what is typed, in its spelling."""
    above, beginning = os.path.split(typed)
    with suppress(OSError, UserError), os.scandir(in_full(above)) as entries:
        names = [each.name for each in entries if each.name.startswith(beginning) and each.is_dir()]
        shown = (name for name in sorted(names) if name.isprintable() and (beginning or not name.startswith(".")))
        return [os.path.join(above, name) for name in shown][:SUGGESTED_MAX]
    return []


def _folder_named(typed: str) -> Path:
    if not typed.strip():
        raise UserError("Name a folder, such as ~/soul.")
    return in_full(typed)


def _token_in(words: str, folder: Path) -> Token:
    given = enrol.token_from(words, folder)
    if not isinstance(token := given.key if isinstance(given, Invitation) else given, Token):
        raise UserError('That is for a keeper, which can read nothing and has no app. Give it to "soulchain join".')
    return token
