"""What Turnproof tells people: a code with parameters, in each reader's language.

As in gettext, a code is its own English wording, so English needs no catalogue.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, Literal, NamedTuple, Self

from turnproof.messages.printable import printable

Language = Literal["en", "ru"]
Params = dict[str, str | int | float]

SLOT = re.compile(r"(?<!\{)\{(\w+)[^{}]*\}")


class Reader(NamedTuple):
    language: Language = "en"
    #: In the web app, advice names a field and not a flag.
    web: bool = False


_ENGLISH = Reader()
reader = ContextVar("reader", default=_ENGLISH)


class Msg(str):
    """English text that remembers its code and parameters. `+` keeps them; an f-string or `join` does not."""

    code: str
    params: Params

    def __new__(cls, text: str, code: str, params: Params) -> Self:
        self = super().__new__(cls, text)
        self.code, self.params = code, params
        return self

    def __getnewargs__(self) -> Any:
        return str.__str__(self), self.code, self.params

    def __str__(self) -> str:
        """Itself, so that `str(error)` is still a message."""
        return self

    def __add__(self, other: str) -> str:
        return joined("", [self, other])

    def __radd__(self, other: str) -> str:
        return joined("", [other, self])


def msg(code: str, *values: object) -> str:
    """`values` fill the code's slots in order. The slot `n` chooses between "{n} turn|{n} turns"."""
    if not values:
        return Msg(code, code, {})
    given = dict(zip(dict.fromkeys(SLOT.findall(code)), values, strict=True))
    english = code.split("|")[0 if given["n"] == 1 else -1] if "n" in given else code
    params = {name: value if isinstance(value, int | float) else str(value) for name, value in given.items()}
    return Msg(english.format_map(given), code, params)


def joined(separator: str, texts: Iterable[str]) -> str:
    """`separator.join(texts)`, for texts that may be messages."""
    parts: dict[str, Any] = {f"p{index}": text for index, text in enumerate(texts)}
    text = separator.join(parts.values())
    if not any(isinstance(part, Msg) for part in (separator, *parts.values())):
        return text
    slots = [f"{{{name}}}" for name in parts]
    if isinstance(separator, Msg):
        return Msg(text, "{and}".join(slots), {"and": separator, **parts})
    return Msg(text, separator.join(slots), parts)


def recognised(text: str, messages: Iterable[str]) -> str:
    """The message that reads as `text` in English, such as a library's error; or else `text`."""
    return next((each for each in messages if each == text), text)


def edited(text: str, edit: Callable[[str], str]) -> str:
    """`edit(text)`, applied to the parameters too: what it hides or cuts is gone in every language."""
    if not isinstance(text, Msg):
        return edit(text)
    params = {k: edited(value, edit) if isinstance(value, str) else value for k, value in text.params.items()}
    return Msg(edit(text), text.code if params else edit(text.code), params)


@contextmanager
def reading_in(language: Language, *, web: bool = False) -> Iterator[None]:
    token = reader.set(Reader(language, web))
    try:
        yield
    finally:
        reader.reset(token)


def localized(text: str) -> str:
    """A message as the current reader reads it. Any other text stays as it is."""
    if not isinstance(text, Msg) or reader.get() == _ENGLISH:
        return text
    from turnproof.messages.catalogue import render

    return render(text, reader.get())


def tr(code: str, *values: object) -> str:
    """A message that is shown at once, and not kept."""
    return localized(msg(code, *values))


def say(code: str, *values: object) -> None:
    print(printable(tr(code, *values)), flush=True)
