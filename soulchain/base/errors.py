"""Failures that are not bugs. Each message is one line that names the cause and the next step."""


class UserError(Exception):
    """The request cannot be carried out as given, and nothing was changed."""


class StoreFullError(UserError):
    """The store cannot be written now. The failed change was rolled back and can be tried again."""


class CorruptStoreError(UserError):
    """The store is damaged, so nothing more is written to it."""


class NodeStoppedError(UserError):
    """The connection to the node ended before its answer."""
