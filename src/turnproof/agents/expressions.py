"""JMESPath as users write it in options, with two functions for what services wrap their text in."""

import re
from typing import Any

import jmespath
from jmespath.functions import Functions, signature

from turnproof.errors import InputError
from turnproof.wire.parts import kind_of
from turnproof.wire.values import unquoted


class _Functions(Functions):
    @signature({"types": []})
    def _func_text(self, content: Any) -> str | None:
        if isinstance(content, list):
            return "".join(part["text"] for part in content if kind_of(part) == "text")
        return content if isinstance(content, str) else None

    @signature({"types": []})
    def _func_from_json(self, text: Any) -> Any:
        return unquoted(text)


_OPTIONS = jmespath.Options(custom_functions=_Functions())


class Expression:
    def __init__(self, option: str, written: Any) -> None:
        # JSONPath's `$.a` and the dotted `a.0.b` are what many people type first.
        self.text = re.sub(r"\.(\d+)(?=\.|$)", r"[\1]", re.sub(r"^\$\.?", "", str(written).strip())) or "@"
        try:
            self._compiled = jmespath.compile(self.text)
        except ValueError as error:
            raise InputError(
                "The option {option} is not a JMESPath expression such as data.messages[*].text (a key with "
                "a hyphen or non-Latin letters goes in double quotes). {error}",
                option,
                error,
            ) from error

    def search(self, body: Any) -> Any:
        return self._compiled.search(body, _OPTIONS)
