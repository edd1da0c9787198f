"""This device's messengers. A bot's token always comes from the page, so a stored one can be sent nowhere new."""

import trio

from soulchain.base.errors import UserError
from soulchain.features.channels.adding import BAN_WARNING, add_channel, refuse_second_link, telegram_link
from soulchain.features.companion.api import ChannelSetup
from soulchain.features.phone.codes import qr_modules
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.settings import api
from soulchain.frontends.app.settings.work import Undertaking, Undertakings
from soulchain.rpc.cancellation import on_cancel
from soulchain.rpc.router import Route, route


class ChannelSetting:
    def __init__(self, node: OwnNode, undertakings: Undertakings) -> None:
        self._node, self._undertakings = node, undertakings

    def routes(self) -> list[Route]:
        return [
            route(api.AddTelegram).to(self.add_telegram),
            route(api.AboutWhatsApp).to(self.about_whatsapp),
            route(api.LinkWhatsApp).to(self.link_whatsapp),
            route(api.PairChannel).to(self.pair),
            route(api.RemoveChannel).to(self.remove),
        ]

    def add_telegram(self, token: str, url: str, deletes_webhook: bool) -> api.ChannelCode | None:
        from soulchain.companion.channels.telegram.setup import bot_name

        bot = trio.run(bot_name, setup := ChannelSetup(url.strip(), token.strip()), deletes_webhook)
        with self._node.soul() as soul:
            code = add_channel(soul, "telegram", f"@{bot}", setup)
        return _code_for(code, bot) if code else None

    def about_whatsapp(self) -> str:
        return BAN_WARNING

    def link_whatsapp(self) -> None:
        self._undertakings.start("whatsapp", self._link_whatsapp)

    def pair(self, name: str) -> api.ChannelCode:
        with self._node.soul() as soul:
            code = soul.pair_channel(name)
            bots = [
                bot for each in soul.channels() if each.name == name == "telegram" for bot in each.accounts.values()
            ]
        return _code_for(code, bots[0].removeprefix("@") if bots else "")

    def remove(self, name: str) -> None:
        from soulchain.companion.channels.whatsapp.keys import erase_keys

        with self._node.soul() as soul:
            soul.remove_channel(name)
        if name == "whatsapp":
            erase_keys(self._node.home.directory)

    def _link_whatsapp(self, undertaking: Undertaking) -> None:
        from soulchain.companion.channels.whatsapp.linking import link

        def show(text: str) -> None:
            undertaking.state.stage = "On the phone, open WhatsApp's Linked devices, and scan this. Then wait 20 s."
            undertaking.state.code = qr_modules(text)

        async def link_unless_cancelled() -> str:
            token = trio.lowlevel.current_trio_token()
            with trio.CancelScope() as scope, on_cancel(lambda: token.run_sync_soon(scope.cancel)):
                return await link(self._node.home.directory, show)
            raise UserError("It was cancelled.")

        with self._node.soul() as soul:
            refuse_second_link(soul)
            undertaking.require("whatsapp")
            undertaking.begin("Asking WhatsApp for a code.")
            number = trio.run(link_unless_cancelled)
            if code := add_channel(soul, "whatsapp", number, ChannelSetup()):
                undertaking.state.notes = [f'Within an hour, send "/start {code}" to {number}.']


def _code_for(code: str, bot: str) -> api.ChannelCode:
    link = telegram_link(bot, code) if bot else ""
    return api.ChannelCode(code, link, qr_modules(link) if link else [])
