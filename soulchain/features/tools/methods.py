"""Giving this device's companion tools and ears (docs/guides/tools.md). None of it syncs."""

from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.paths import Location, located
from soulchain.features.companion.api import GetSetup, SetSpeechModel, SetToolServer, ToolServerSetup
from soulchain.features.folders.api import ListFolders
from soulchain.features.tools.checks import check_name, check_server
from soulchain.rpc.caller import Caller

SPEECH_FILES = ("model.bin", "config.json", "tokenizer.json")


class ToolMethods(Caller):
    def tool_servers(self) -> dict[str, ToolServerSetup]:
        """This device's MCP servers by name, with their secrets."""
        return self._ask(GetSetup()).tool_servers

    def set_tool_server(self, name: str, server: ToolServerSetup | None) -> None:
        """Add or replace an MCP server, or with None remove it."""
        check_name(name)
        if server is not None:
            check_server(server, [Path(each.path) for each in self._ask(ListFolders()) if each.path])
        self._ask(SetToolServer(name, server))

    def speech_model(self) -> str | None:
        """The folder of the model that transcribes voice notes on this device, if any."""
        return self._ask(GetSetup()).speech_model or None

    def set_speech_model(self, folder: Location | None) -> None:
        """Use the Whisper model in this folder, which is in CTranslate2's format, or with None use none."""
        if folder is not None and not all((located(folder) / name).is_file() for name in SPEECH_FILES):
            raise UserError(f"{folder} lacks one of {', '.join(SPEECH_FILES)}. Give a model made for faster-whisper.")
        self._ask(SetSpeechModel("" if folder is None else str(located(folder))))
