"""Where messages are read from: a file, a request to the server, an agent's reply."""

from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.wire.roles import Roles
from turnproof.wire.values import Malformed


class Origin:
    def __init__(self, name: str, roles: str | None = None) -> None:
        self.name = name
        self.roles = Roles(roles)
        #: The line that an error is blamed on.
        self.line: int | None = None
        self.left_out: Counter[str] = Counter()

    def leave_out(self, what: str, count: int = 1) -> None:
        """Count something, named in the plural, that a dialog cannot hold."""
        if count:
            self.left_out[what] += count

    @contextmanager
    def reading(self) -> Iterator[None]:
        """Turn a `Malformed` into an error that names the file and line."""
        try:
            yield
        except Malformed as error:
            line = error.line or self.line
            place = msg("{name}, line {line}", self.name, line) if line else self.name
            raise InputError("{place}: {error}", place, error) from None
