"""This device's side of the companion. The setup is local state, and the soul learns only the model's name."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.events import Emit, Event
from soulchain.base.formatting import some_of
from soulchain.base.jobs import Job, wait_for
from soulchain.base.signals import Signal
from soulchain.features.companion import api, choosing
from soulchain.features.companion.api import (
    MODELS,
    PREFERRED,
    THINKING,
    ChannelSetup,
    CompanionSetup,
    ModelSetup,
    Purpose,
    Thinking,
    ToolServerSetup,
)
from soulchain.features.companion.budget import Budget
from soulchain.features.companion.seniority import Seniority
from soulchain.rpc.router import Route, route
from soulchain.sync.broadcasts import Broadcasts
from soulchain.sync.leases import Leases
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.store.local_state import LocalState, LocalTable

T = TypeVar("T")

_TOPIC = "companion"


class CompanionService:
    def __init__(
        self,
        replica: Replica,
        local_state: LocalState,
        leases: Leases,
        broadcasts: Broadcasts,
        changes: Signal[list[bytes]],
        emit: Emit,
        with_messenger: Callable[[], set[str]],
    ) -> None:
        self.seniority = Seniority(replica, local_state, leases, with_messenger)
        self.setup_changes = Signal[None](replica.world)
        self.complaints: dict[str, str] = {}
        self._replica, self._roster, self._leases = replica, Roster(replica), leases
        self._broadcasts, self._emit = broadcasts, emit
        self._device = broadcasts.sender.device
        self._setups, self._budget = LocalTable(local_state, "companion", CompanionSetup), Budget(local_state)
        self._commands = LocalTable(local_state, "model commands", str)
        self._changes, self._change_count = Signal[None](replica.world), 0
        changes.connect(self._follow)
        broadcasts.listen(_TOPIC, str, lambda sender, kind: emit(Event("companion", device=sender.device, detail=kind)))

    def routes(self) -> list[Route]:
        return [
            route(api.GetSetup).to(self.setup),
            route(api.SetModel).to(self.set_model),
            route(api.SetChannel).to(self.set_channel),
            route(api.SetToolServer).to(self.set_tool_server),
            route(api.SetSpeechModel).to(self.set_speech_model),
            route(api.GetThinking).to(self.thinking),
            route(api.GetReach).to(self.seniority.reach),
            route(api.NoteRival).to(self.seniority.note_rival),
            route(api.Prefer).to(self.prefer),
            route(api.Stand).to(self.stand),
            route(api.AwaitLease).to(self.await_lease),
            route(api.AwaitChange).to(self.await_change),
            route(api.Reserve).to(self.reserve),
            route(api.Refund).to(self._budget.refund),
            route(api.GetSpent).to(self._budget.spent),
            route(api.Announce).to(self.announce),
            route(api.Complain).to(self.complain),
        ]

    def setup(self) -> CompanionSetup:
        return self._setups.get("setup") or CompanionSetup()

    def set_model(self, model: ModelSetup | None) -> None:
        if model:
            self._commands.put(model.label, choosing.command_for(model))
        self._keep(replace(self.setup(), model=model))

    def command_for(self, label: str) -> str:
        """What gives this device that model again. Empty if it never had it."""
        return self._commands.get(label) or ""

    def set_channel(self, name: str, channel: ChannelSetup | None) -> None:
        self._keep(replace(setup := self.setup(), channels=_with(setup.channels, name, channel)))

    def set_tool_server(self, name: str, server: ToolServerSetup | None) -> None:
        self._keep(replace(setup := self.setup(), tool_servers=_with(setup.tool_servers, name, server)))

    def set_speech_model(self, folder: str) -> None:
        self._keep(replace(self.setup(), speech_model=folder))

    def thinking(self) -> Thinking:
        model, spent, rows = self.setup().model, self._budget.today(), self._rows()
        names = {device_id(member.key): member.name for member in self._roster.members()}
        thinker = self._leases.holder(THINKING)
        return Thinking(
            model=model.label if model else None,
            thinker=thinker and self._roster.name_of(thinker),
            preferred=names.get(rows.get(PREFERRED, "")),
            models={name: rows[device] for device, name in names.items() if device in rows},
            calls_today=spent.calls,
            tokens_today=spent.tokens,
            daily_tokens=model.daily_tokens if model else None,
        )

    def prefer(self, device: str | None) -> None:
        members = self._roster.members()
        found = [device_id(member.key) for member in members if device in (member.name, device_id(member.key))]
        if device is not None and not found:
            raise UserError(
                f"No device is called {device!r}. Choose one of {some_of([each.name for each in members])}."
            )
        if len(found) > 1:
            raise UserError(f"Several devices are called {device!r}. Give one of their ids: {some_of(found)}.")
        self._replica.put(MODELS, {PREFERRED: found[0] if found else None})

    def stand(self, lease: str) -> Job[None]:
        self._follow_preference()
        with self._leases.standing(lease):
            yield from wait_for(lambda: None, self.setup_changes)

    def await_lease(self, lease: str, is_held: bool) -> Job[None]:
        yield from wait_for(lambda: self._leases.is_held(lease) == is_held, self._leases.changes)

    def await_change(self, after: int | None) -> Job[int]:
        yield from wait_for(lambda: self._change_count != after, self._changes)
        return self._change_count

    def reserve(self, tokens: int, purpose: Purpose) -> str:
        return self._budget.reserve(tokens, purpose, model.daily_tokens if (model := self.setup().model) else None)

    def announce(self, kind: str) -> None:
        self._emit(Event("companion", device=self._device, detail=kind))
        self._broadcasts.send(_TOPIC, kind)

    def complain(self, part: str, text: str) -> None:
        if not text:
            self.complaints.pop(part, None)
        elif self.complaints.get(part) != text:
            self.complaints[part] = text
            self._emit(Event("problem", detail=text))

    def problems(self) -> list[str]:
        return list(self.complaints.values())

    def _keep(self, setup: CompanionSetup) -> None:
        with self._replica.database.transaction():
            self._setups.put("setup", setup)
            self._replica.put(MODELS, {self._device: setup.model.label if setup.model else None})
        self.setup_changes.send(None)

    def _rows(self) -> dict[str, str]:
        return self._replica.open(MODELS).table.items()

    def _follow(self, tags: list[bytes]) -> None:
        if self._replica.keys.tag(MODELS) in tags:
            self._follow_preference()
        if set(tags) - {self._replica.keys.tag("/heartbeats")}:  # which only says that a device runs
            self._change_count += 1
            self._changes.send(None)

    def _follow_preference(self) -> None:
        self._leases.set_preferred(self._rows().get(PREFERRED) == self._device)


def _with(named: dict[str, T], name: str, value: T | None) -> dict[str, T]:
    return {key: each for key, each in named.items() if key != name} if value is None else named | {name: value}
