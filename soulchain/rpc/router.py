"""Finding the code that answers a request."""

from collections.abc import Callable, Generator
from typing import Any, Generic, ParamSpec, TypeVar, cast

from msgspec import Struct, structs

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.rpc.request import Request, name_of

P = ParamSpec("P")
T = TypeVar("T")


class Route(Struct, frozen=True):
    kind: type[Request[Any]]
    handler: Callable[..., object]


class Routing(Generic[P, T]):
    def __init__(self, kind: type[Request[T]]) -> None:
        self._kind = kind

    def to(self, handler: Callable[P, T | Job[T]]) -> Route:
        """mypy checks that the handler takes the request's fields and gives its answer, at once or as a job."""
        return Route(self._kind, handler)


def route(kind: Callable[P, Request[T]]) -> Routing[P, T]:
    return Routing(cast(type[Request[T]], kind))


class Router:
    def __init__(self, refusal: str) -> None:
        """`refusal` is the answer to a request that has no route."""
        self._refusal = refusal
        self._unmade: dict[str, Callable[[], list[Route]]] = {}
        self._routes: dict[str, Route] = {}

    def add(self, module: str, make: Callable[[], list[Route]]) -> None:
        """`make` is called when the first of this module's requests comes. Until then, nothing need import it."""
        self._unmade[module] = make

    def find(self, name: str) -> Route:
        if make := self._unmade.get(module := name.partition(":")[0]):
            self._routes |= {name_of(each.kind): each for each in make()}
            del self._unmade[module]
        if name not in self._routes:
            raise UserError(self._refusal)
        return self._routes[name]

    def answer(self, request: Request[T]) -> Job[T]:
        answer = self.find(name_of(type(request))).handler(**structs.asdict(request))
        return cast(T, (yield from answer) if isinstance(answer, Generator) else answer)
