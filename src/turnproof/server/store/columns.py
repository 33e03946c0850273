"""How texts, messages, times and JSON are stored, alike on SQLite and PostgreSQL."""

from datetime import UTC, datetime
from typing import Any

from pydantic_core import from_json, to_json
from sqlalchemy import DateTime, Dialect, Text, TypeDecorator

from turnproof.messages import edited
from turnproof.messages.stored import codes_in, with_codes

#: Opens a stored list of a value and its codes. The lists that rows hold never start with an object.
_CODED = {"coded": 1}


def to_stored(value: Any) -> str:
    """JSON, in which messages keep their codes."""
    codes = codes_in(value)
    return to_json([_CODED, value, codes] if codes else value, inf_nan_mode="null").decode()


def from_stored(text: str | bytes) -> Any:
    value = from_json(text)
    return with_codes(*value[1:]) if isinstance(value, list) and value[:1] == [_CODED] else value


class SafeText(TypeDecorator[str]):
    """Without NUL and broken Unicode, which drivers refuse. What must stay exact is kept in JSON columns."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and value.replace("\0", "\ufffd").encode(errors="replace").decode()


class MessageText(TypeDecorator[str]):
    """A message as JSON after a record separator, which tells it from the plain text of older rows."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return value and "\x1e" + to_stored(
            edited(value, lambda text: text.encode(errors="replace").decode())
        )

    def process_result_value(self, value: str | None, dialect: Dialect) -> str | None:
        return from_stored(value[1:]) if value and value.startswith(('\x1e"', "\x1e[")) else value


class UtcTime(TypeDecorator[datetime]):
    """SQLite has no time zones, so both databases hold plain UTC."""

    impl = DateTime
    cache_ok = True

    def process_bind_param(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.astimezone(UTC).replace(tzinfo=None)

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)
