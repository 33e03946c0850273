"""Reads keys from the environment, and keeps them and a connection's secrets out of answers and errors."""

import html
import json
import re
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import quote, quote_plus, unquote, unquote_plus

from turnproof.confidential import (
    HIDDEN,
    SECRET_NAME,
    VARIABLE,
    VARIABLE_NAME,
    is_stand_in,
    not_stored,
    parts_of,
    secrets_in,
)
from turnproof.errors import InputError
from turnproof.messages import edited

# Local servers take placeholder keys such as "ollama" or "EMPTY", and an answer may use those words.
_SHORTEST_IN_ANSWERS = 8
_SHORTEST_IN_ERRORS = 4
_LONGEST_WORD = 14
_CUT = re.compile(r"\.\.\.|…")


class Secrets:
    def __init__(self, environ: Mapping[str, str], target: Mapping[str, Any] | None = None) -> None:
        self._environ = environ
        self._in_answers: set[str] = set()
        self._in_errors: set[str] = set()
        self.learn(target or {})

    def learn(self, target: Mapping[str, Any]) -> None:
        """The secrets of a connection or a handler, as JSON."""
        for secret in secrets_in(target):
            value = str(secret.value)
            if is_stand_in(value):
                raise InputError(not_stored(secret.place, value))
            if secret.credential or secret.place[0] == "headers":
                self.add(value, credential=secret.credential)
            else:
                self._hide(value, credential=False)

    def add(self, value: str, *, credential: bool = True) -> None:
        self._hide(value, credential=credential)
        for part, is_key in parts_of(value, credential=credential):
            self._hide(part, credential=is_key)
        if credential and len(value) >= _SHORTEST_IN_ERRORS:
            # As basic authentication sends it.
            pair = unquote(value if ":" in value else f"{value}:")
            self._hide(b64encode(pair.encode(errors="replace")).decode(), credential=True)

    def _hide(self, value: str, *, credential: bool) -> None:
        if len(value) < _SHORTEST_IN_ERRORS:
            return
        for plain in {value, unquote(value), unquote_plus(value)}:
            in_json, raw = json.dumps(plain)[1:-1], plain.encode(errors="replace")
            in_urls = quote(raw), quote(raw, safe=""), quote_plus(raw)
            spellings = {plain, in_json, in_json.replace("/", r"\/"), html.escape(plain), *in_urls}
            self._in_errors |= spellings
            if credential and len(plain) >= _SHORTEST_IN_ANSWERS:
                self._in_answers |= spellings

    def find(self, name: str) -> str | None:
        value = self._environ.get(name, "").strip()
        if value:
            self.add(value)
        return value or None

    def require(self, name: str) -> str:
        if value := self.find(name):
            return value
        if VARIABLE_NAME.fullmatch(name):
            raise InputError("The environment variable {variable} is not set. Put the key in it.", name)
        raise InputError(
            "No environment variable has the name given for the key. Give the variable's name, "
            "such as AGENT_API_KEY, not the key itself."
        )

    def expand(self, text: str) -> str:
        return VARIABLE.sub(lambda match: self.require(match[1]), text)

    def scrub_answer(self, text: str) -> str:
        return _without(self._in_answers, text)

    def scrub_unrelated(self, text: str) -> str:
        """For a text that may never have met these keys: a password that is a word stays in it."""
        unmistakable = (
            v for v in self._in_answers if len(v) > _LONGEST_WORD or not (v.isalpha() or v.isdigit())
        )
        return edited(text, partial(_without, list(unmistakable)))

    def scrub_error(self, text: str) -> str:
        """Also hides keys that we never used: a Python agent's exception may quote its own."""
        unused = [
            value
            for name, value in self._environ.items()
            if len(value) >= _SHORTEST_IN_ANSWERS and SECRET_NAME.search(name)
        ]
        values = [*self._in_errors, *unused]
        return edited(text, lambda each: _without([*values, *_beginnings(values, each)], each))


def _beginnings(values: list[str], text: str) -> Iterator[str]:
    """What is left of the values that `text` quotes and cuts short."""
    for before in _CUT.split(text)[:-1]:
        for value in values:
            start = before.rfind(value[:_SHORTEST_IN_ERRORS], -len(value))
            if start >= 0 and value.startswith(before[start:]):
                yield before[start:]


def _without(values: Iterable[str], text: str) -> str:
    # The longest first, or a part would break up its whole.
    for value in sorted((value for value in values if value in text), key=len, reverse=True):
        text = text.replace(value, HIDDEN)
    return text
