"""Using a model from code that has no event loop."""

from collections.abc import Awaitable, Callable
from typing import TypeVar

import trio

from soulchain.companion.mind.model import Model
from soulchain.companion.models.opening import open_model
from soulchain.features.companion.api import ModelSetup

T = TypeVar("T")


def run_with_model(setup: ModelSetup, work: Callable[[Model], Awaitable[T]], expected: type[Exception]) -> T:
    """The model is open only meanwhile. An `expected` error comes out as it is, though a nursery would wrap it."""

    async def run() -> T | Exception:
        async with open_model(setup) as model:
            try:
                return await work(model)
            except expected as error:
                return error

    try:
        result = trio.run(run)
    except* KeyboardInterrupt:
        raise KeyboardInterrupt from None
    if isinstance(result, Exception):
        raise result
    return result
