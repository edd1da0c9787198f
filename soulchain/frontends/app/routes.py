"""Every request that the app's process answers itself."""

from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.settings.channels import ChannelSetting
from soulchain.frontends.app.settings.model import ModelSetting
from soulchain.frontends.app.settings.permissions import PermissionSetting
from soulchain.frontends.app.settings.reach import ReachSetting
from soulchain.frontends.app.settings.shared import SharedSetting
from soulchain.frontends.app.settings.work import Undertakings
from soulchain.frontends.app.wizard.beginning import Beginning
from soulchain.frontends.app.wizard.founding import PageInterview
from soulchain.rpc.router import Route


def own_routes(node: OwnNode) -> list[Route]:
    undertakings = Undertakings()
    return [
        *node.routes(),
        *Beginning(node).routes(),
        *PageInterview(node).routes(),
        *undertakings.routes(),
        *ModelSetting(node, undertakings).routes(),
        *ChannelSetting(node, undertakings).routes(),
        *PermissionSetting(node).routes(),
        *ReachSetting(node).routes(),
        *SharedSetting(node).routes(),
    ]
