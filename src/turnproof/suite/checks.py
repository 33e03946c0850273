"""What an agent is held to: a simulation's checks, and the rules for every answer."""

import re
from functools import cache
from typing import Any, ClassVar, Self

from pydantic import Field, TypeAdapter, ValidationInfo, field_validator, model_validator

from turnproof.messages import msg
from turnproof.patterns import fault_of
from turnproof.suite.base import STORED, MistakeAt, Name, Part, Text
from turnproof.wire.chat import json_text

_OF_AN_ANSWER = ("not_called", "says", "never_says")
_OF_A_CONVERSATION = ("called", "only_listed", "in_order", "state")


class PlainText(Part):
    """Words to look for as they are, where a bare string would be a regular expression."""

    text: Text


class Value(Part):
    """A number, date, time or code to look for in any of its spellings."""

    value: Text

    @property
    def text(self) -> str:
        return self.value


Wording = PlainText | Value | str


class Check(Part):
    KINDS: ClassVar[tuple[str, ...]] = (*_OF_A_CONVERSATION, *_OF_AN_ANSWER)

    called: Name | None = None
    not_called: Name | None = None
    arguments: dict[str, Any] = Field(default_factory=dict, alias="with")
    times: int | None = Field(default=None, ge=1)
    only_listed: list[Name] | None = Field(default=None, min_length=1)
    in_order: list[Name] | None = Field(default=None, min_length=2)
    #: What the tools' state includes when the conversation ends.
    state: dict[str, Any] | None = Field(default=None, min_length=1)
    says: Wording | None = None
    never_says: Wording | None = None

    @property
    def tools(self) -> list[str]:
        """The tools that the check is about; none for a check of text."""
        names = (self.called, self.not_called, *(self.only_listed or ()), *(self.in_order or ()))
        return [name for name in names if name]

    @property
    def title(self) -> str:
        """Such as `called: cancel_order with {"order_id": "4471"}`."""
        kind = next(kind for kind in self.KINDS if getattr(self, kind))
        value = getattr(self, kind)
        if isinstance(value, PlainText | Value):
            value = f"«{value.text.strip()}»"
        subject = ", ".join(value) if isinstance(value, list) else json_text(value).strip()
        arguments = f" with {json_text(self.arguments)}" if self.arguments else ""
        return f"{kind}: {subject}{arguments}" + (f", times: {self.times}" if self.times else "")

    @field_validator("only_listed", "in_order", mode="before")
    @classmethod
    def _on_one_line(cls, tools: Any) -> Any:
        return tools.split(",") if isinstance(tools, str) else tools

    @field_validator("says", "never_says", mode="before")
    @classmethod
    def _wording(cls, wording: Any, info: ValidationInfo) -> Any:
        """The form is chosen here, since a union would report a mistake once for each of its members."""
        if isinstance(wording, Value) or (isinstance(wording, dict) and "value" in wording):
            return Value.model_validate(wording)
        if isinstance(wording, dict | PlainText):
            return PlainText.model_validate(wording)
        if wording is None or info.context == STORED:
            return wording
        return _pattern(_text().validate_python(wording))

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if sum(getattr(self, kind) is not None for kind in self.KINDS) != 1:
            raise ValueError(
                msg("a check has exactly one of {names}; start each with '- '", ", ".join(self.KINDS))
            )
        if self.arguments and not (self.called or self.not_called):
            raise ValueError(msg("`with` goes with called or not_called"))
        if self.times and not self.called:
            raise ValueError(msg("`{key}` goes with {kind}", "times", "called"))
        return self


class Rule(Check):
    KINDS = (*_OF_AN_ANSWER, "rubric", "python")

    name: Name | None = None
    #: A statement about an answer, for the arbiter to decide.
    rubric: Text | None = None
    #: `module:function`, which gives a pass or a score.
    python: Name | None = None
    #: The least score that passes.
    min: float | None = Field(default=None, allow_inf_nan=False)
    min_pass_rate: float = Field(default=1.0, gt=0, le=1)

    @property
    def title(self) -> str:
        return self.name or super().title

    @property
    def endpoint(self) -> str:
        """The function, named as a handler's is."""
        return f"python:{(self.python or '').removeprefix('python:')}"

    @model_validator(mode="before")
    @classmethod
    def _about_one_answer(cls, rule: Any) -> Any:
        for kind in _OF_A_CONVERSATION:
            if isinstance(rule, dict) and rule.get(kind) is not None:
                cause = msg("is about a whole conversation, so it belongs in a simulation's `checks`")
                raise MistakeAt((kind,), cause)
        return rule

    @model_validator(mode="after")
    def _complete(self) -> Self:
        if self.min is not None and not self.python:
            raise ValueError(msg("`{key}` goes with {kind}", "min", "python"))
        if self.python and not re.fullmatch(r"python:[^:]+:[^:]+", self.endpoint):
            raise MistakeAt(("python",), msg("write it as module:function"))
        return self


@cache
def _text() -> TypeAdapter[str]:
    return TypeAdapter(Text)


def _pattern(pattern: str) -> str:
    if "\b" in pattern:
        raise ValueError(msg(r"in double quotes \b is a backspace; write \\b or use single quotes"))
    if error := fault_of(pattern):
        advice = msg(". For plain text, write {form}", '{text: "…"}')
        raise ValueError(msg("not a regular expression: {error}", error) + advice)
    # A block scalar ends with a line break, which would keep `never_says` from ever matching.
    return pattern.rstrip("\n")
