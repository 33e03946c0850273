"""Reads keys from the environment and keeps them out of everything that is shown or saved."""

import json
import re
from collections.abc import Mapping
from operator import methodcaller
from urllib.parse import quote

from turnproof.connection import HIDDEN
from turnproof.errors import InputError
from turnproof.messages import edited

SECRET_NAME = re.compile(r"auth(?!or\b)|key|token|secret|passw|cookie|credential|^sig|^code$", re.IGNORECASE)
VARIABLE = re.compile(r"\$\{(\w+)\}")

# Local servers take placeholder keys such as "ollama" or "EMPTY", and an answer may use those words.
_SHORTEST_IN_ANSWERS = 8
_SHORTEST_IN_ERRORS = 4


class Secrets:
    def __init__(self, environ: Mapping[str, str]) -> None:
        self._environ = environ
        self._values: list[str] = []

    def add(self, value: str) -> None:
        spellings = {value, quote(value, safe=""), json.dumps(value)[1:-1]}
        self._values = sorted({*self._values, *spellings}, key=len, reverse=True)

    def find(self, name: str) -> str | None:
        value = self._environ.get(name, "").strip()
        if value:
            self.add(value)
        return value or None

    def require(self, name: str) -> str:
        if value := self.find(name):
            return value
        if re.fullmatch(r"[A-Z_][A-Z0-9_]*|[A-Za-z_]{1,24}", name):
            raise InputError("The environment variable {variable} is not set. Put the key in it.", name)
        raise InputError(
            "No environment variable has the name given for the key. Give the variable's name, "
            "such as AGENT_API_KEY, not the key itself."
        )

    def expand(self, text: str) -> str:
        return VARIABLE.sub(lambda match: self.require(match[1]), text)

    def scrub_answer(self, text: str) -> str:
        for value in self._values:
            if len(value) >= _SHORTEST_IN_ANSWERS:
                text = text.replace(value, HIDDEN)
        return text

    def scrub_error(self, text: str) -> str:
        """Also hides keys that we never used: a Python agent's exception may quote its own."""
        unused = [
            value
            for name, value in self._environ.items()
            if len(value) >= _SHORTEST_IN_ANSWERS and SECRET_NAME.search(name)
        ]
        for value in sorted([*self._values, *unused], key=len, reverse=True):
            if len(value) >= _SHORTEST_IN_ERRORS:
                text = edited(text, methodcaller("replace", value, HIDDEN))
        return text
