"""Telling whoever has asked, without knowing who they are."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, TypeVar

from soulchain.base.world import World

T = TypeVar("T")


class Signal(Generic[T]):
    """A listener that fails is reported, and harms neither the others nor the sender."""

    def __init__(self, world: World) -> None:
        self._on_bug = world.on_bug
        self._listeners: list[Callable[[T], object]] = []

    def connect(self, listener: Callable[[T], object]) -> None:
        self._listeners = [*self._listeners, listener]

    def disconnect(self, listener: Callable[[T], object]) -> None:
        self._listeners = [each for each in self._listeners if each != listener]

    @contextmanager
    def connected(self, listener: Callable[[T], object]) -> Iterator[None]:
        self.connect(listener)
        try:
            yield
        finally:
            self.disconnect(listener)

    def send(self, value: T) -> None:
        for listener in self._listeners:
            try:
                listener(value)
            except Exception as error:  # noqa: BLE001 (the boundary of a listener)
                self._on_bug("A listener", error)
