"""Why a request is turned down. Each kind has its HTTP status."""

from collections.abc import Iterable
from typing import Annotated, ClassVar, Self

from pydantic import BaseModel, PlainSerializer, SkipValidation

from turnproof.errors import Worded
from turnproof.messages import joined, localized


class Problem(BaseModel):
    """What is wrong with one field."""

    #: Keys and indexes from the top of the body; empty for the body as a whole.
    path: list[str | int]
    # Validation would make a plain text of a message.
    message: Annotated[str, SkipValidation, PlainSerializer(localized)]


class Refusal(Worded):
    status: ClassVar[int]
    code: ClassVar[str]

    def __init__(self, code: str, *values: object, problems: Iterable[Problem] = ()) -> None:
        super().__init__(code, *values)
        self.problems = list(problems)

    @classmethod
    def listing(cls, problems: list[Problem]) -> Self:
        lines = [
            joined(": ", filter(None, [".".join(map(str, each.path)), each.message])) for each in problems[:5]
        ]
        return cls(joined("\n", lines), problems=problems)


class Unauthorized(Refusal):
    status, code = 401, "unauthorized"


class Forbidden(Refusal):
    status, code = 403, "forbidden"


class NotFound(Refusal):
    status, code = 404, "not_found"


class Conflict(Refusal):
    status, code = 409, "conflict"


class Stale(Refusal):
    status, code = 412, "stale"


class TooLarge(Refusal):
    status, code = 413, "too_large"


class Invalid(Refusal):
    status, code = 422, "invalid"

    @classmethod
    def at(cls, *path: str | int, message: str) -> "Invalid":
        return cls.listing([Problem(path=list(path), message=message)])


class Upstream(Refusal):
    status, code = 424, "upstream"


class Unavailable(Refusal):
    status, code = 503, "unavailable"
