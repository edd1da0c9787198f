"""This device's model. Unlike `model use`, it keeps one only if its test passes or the user insists."""

from dataclasses import replace

from soulchain.base.errors import UserError
from soulchain.companion.models import hub, preparing
from soulchain.companion.models.faults import WrongKeyError
from soulchain.features.companion import choosing
from soulchain.features.companion.api import ModelSetup, SetModel
from soulchain.features.companion.choosing import DailyTokens
from soulchain.features.companion.providers import LOCAL, PROVIDERS
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.paths import in_full
from soulchain.frontends.app.settings import api
from soulchain.frontends.app.settings.work import Undertaking, Undertakings
from soulchain.rpc.router import Route, route


class ModelSetting:
    def __init__(self, node: OwnNode, undertakings: Undertakings) -> None:
        self._node, self._undertakings = node, undertakings

    def routes(self) -> list[Route]:
        return [
            route(api.GetModelSettings).to(self.settings),
            route(api.FindOllama).to(self.find_ollama),
            route(api.ChooseModel).to(self.choose),
            route(api.DropModel).to(self.drop),
        ]

    def settings(self) -> api.ModelSettings:
        with self._node.soul() as soul:
            present, thinking = soul.model_setup(), soul.thinking()
        providers = [
            api.ProviderOffer(
                name,
                each.title,
                each.is_hosted,
                each.url,
                each.suggestion,
                each.key_variable if preparing.has_key_in_environment(name) else "",
            )
            for name, each in PROVIDERS.items()
        ]
        return api.ModelSettings(_shown(present) if present else None, thinking, providers, hub.DEFAULT_SUMMARY)

    def find_ollama(self) -> list[str]:
        return preparing.ollama_models()[1]

    def drop(self) -> None:
        self._node.ask(SetModel(None))

    def choose(
        self,
        provider: str,
        name: str,
        url: str,
        key: str,
        daily_tokens: DailyTokens,
        context_tokens: int | None,
        insists: bool,
    ) -> None:
        name = name.strip()
        if provider == LOCAL and name and not hub.is_on_hub(name):
            name = str(in_full(name))
        provider, _ = choosing.split(model := f"{provider}:{name}")
        choosing.check_limits(daily_tokens, context_tokens)

        def work(undertaking: Undertaking) -> None:
            with self._node.soul() as soul:
                present = soul.model_setup()
            if provider == LOCAL:
                undertaking.require(PROVIDERS[LOCAL].extra)
            at_hand = preparing.fetched(model, undertaking.begin, undertaking.count)
            setup = choosing.setup_for(
                at_hand, present, url=url.strip(), key=key, daily_tokens=daily_tokens, context_tokens=context_tokens
            )
            self._try(undertaking, _with_key(setup, present), context_tokens is not None, insists)

        self._undertakings.start("model", work)

    def _try(self, undertaking: Undertaking, setup: ModelSetup, is_context_chosen: bool, insists: bool) -> None:
        undertaking.require(PROVIDERS[setup.provider].extra)
        undertaking.begin("Loading the model once." if setup.provider == LOCAL else "Testing the key and the model.")
        found = preparing.checked(setup, is_context_chosen=is_context_chosen)
        failure = str(found.failure or "")
        if isinstance(found.failure, WrongKeyError):
            failure = "The server refused that key. Copy it again." if setup.key else "The server needs a key. Give it."
        if failure and not insists:
            undertaking.state.may_insist = True
            raise UserError(failure)
        self._node.ask(SetModel(found.setup))
        undertaking.state.notes = [f"Kept, though its test failed. {failure}" if failure else "The test passed."]
        undertaking.state.notes += found.warnings


def _with_key(setup: ModelSetup, present: ModelSetup | None) -> ModelSetup:
    """A key that the page has not given goes only where it went before, or to the provider that it is named after."""
    provider = PROVIDERS[setup.provider]
    if setup.key:
        return setup
    if present and present.key and (present.provider, present.url) == (setup.provider, setup.url):
        return replace(setup, key=present.key)
    if setup.url:
        return setup
    if not preparing.has_key_in_environment(setup.provider):
        raise UserError(f"{provider.title} needs a key. Make one in your account there, and paste it here.")
    return replace(setup, key=choosing.setup_for(setup.label, None).key)


def _shown(setup: ModelSetup) -> api.ShownModel:
    return api.ShownModel(
        setup.provider,
        setup.name,
        setup.url,
        bool(setup.key),
        setup.daily_tokens,
        setup.context_tokens,
        preparing.summary_of(setup),
    )
