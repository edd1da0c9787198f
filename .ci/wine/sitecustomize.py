"""Lets trio start under Wine 8, which does not answer one question that trio asks: whether sockets are layered."""

import sys
from importlib.machinery import PathFinder


class Finder:
    """Waits for the import, since most commands never load trio."""

    @staticmethod
    def find_spec(name, path, target=None):
        if name != "trio._core._io_windows":
            return None
        spec = PathFinder.find_spec(name, path)
        load = spec.loader.exec_module

        def load_and_adjust(module):
            load(module)
            module.WSAIoctls = type(
                "WSAIoctls", (), dict.fromkeys(module.WSAIoctls.__members__, module.WSAIoctls.SIO_BASE_HANDLE)
            )

        spec.loader.exec_module = load_and_adjust
        return spec


sys.meta_path.insert(0, Finder)
