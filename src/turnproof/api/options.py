"""Options as Python keywords."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, get_args, overload

from turnproof.api.session import session_options
from turnproof.errors import TurnproofError
from turnproof.messages import Language, edited, localized, reader, reading_in
from turnproof.messages.printable import printable
from turnproof.options import Group
from turnproof.options.common import Reported
from turnproof.options.replay import Options
from turnproof.report.stale import withdraw_verdict

P = ParamSpec("P")
A = TypeVar("A")
B = TypeVar("B")
R = TypeVar("R")
G = TypeVar("G", bound=Group, covariant=True)


class _Decorator(Protocol[P, G]):
    @overload
    def __call__(self, function: Callable[[A, G], R], /) -> Callable[Concatenate[A, P], R]: ...
    @overload
    def __call__(self, function: Callable[[A, B, G], R], /) -> Callable[Concatenate[A, B, P], R]: ...


def keywords(group: Callable[P, G], *, reports: bool = True) -> _Decorator[P, G]:
    """Callers give the function's last parameter, a `group`, as keywords. Type checkers see each one.

    A function that never `reports` leaves the last verdict in `out` alone.
    """

    def decorate(function: Callable[..., Any]) -> Callable[..., Any]:
        assert isinstance(group, type) and issubclass(group, Group)  # noqa: PT018
        inner = inspect.signature(function)
        *own, _ = inner.parameters.values()
        public = inner.replace(parameters=[*own, *inspect.signature(group).parameters.values()])

        @wraps(function)
        def call(*arguments: Any, **given: Any) -> Any:
            __tracebackhide__ = True
            unknown = {name: given.pop(name) for name in given.keys() - public.parameters.keys()}
            given = public.bind(*arguments, **given).arguments | unknown
            first = [given.pop(parameter.name) for parameter in own]
            given = with_session(given) if issubclass(group, Options) else given
            out = given.get("out") if reports and issubclass(group, Reported) else None
            if isinstance(out, str | Path) and out:
                withdraw_verdict(Path(out))
            # In `lang`, or else in the language of the command or the pytest session. So is an error's text.
            lang: Any = given.get("lang")
            with reading_in(lang if lang in get_args(Language) else reader.get().language):
                try:
                    return function(*first, group.of(given))
                except TurnproofError as error:
                    error.args = (edited(localized(str(error)), printable),)
                    raise

        call.__signature__ = public  # type: ignore[attr-defined]
        return call

    return decorate


def with_session(given: dict[str, Any]) -> dict[str, Any]:
    """A call's options over those of the pytest session."""
    given = {name: value for name, value in given.items() if value is not None}
    inherited = dict(session_options)
    if others := inherited.keys() - Options.declared().keys():
        from turnproof.options.simulations import SimulationOptions

        # One pytest session may run simulations too. A name that neither kind knows is still refused.
        for name in others & SimulationOptions.declared().keys():
            del inherited[name]
    if given.get("agent_endpoint") not in (None, inherited.get("agent_endpoint")) or given.get("agent"):
        # The session's key was named for the session's agent.
        for name in ("agent_endpoint", "api_key_env", "header"):
            inherited.pop(name, None)
    return inherited | given
