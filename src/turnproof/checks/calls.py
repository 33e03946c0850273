"""The tool calls of a dialog, and how each one ended."""

import json
from typing import Any, NamedTuple

from turnproof.checks.arguments import arguments_of, includes
from turnproof.checks.results import Evidence
from turnproof.dialog import Dialog, Message, calls_with_results


class Call(NamedTuple):
    name: str
    arguments: dict[str, Any] | None
    text: str
    #: Its place: the message in the dialog, and the call in the message.
    message: int
    position: int
    result: Message | None
    failed: bool

    @property
    def succeeded(self) -> bool:
        """A call with no result has neither failed nor succeeded."""
        return self.result is not None and not self.failed

    def matches(self, name: str | None, arguments: dict[str, Any]) -> bool:
        return self.name == name and (not arguments or includes(self.arguments, arguments))

    def evidence(self, *, good: bool) -> Evidence:
        return Evidence(
            criterion="check", good=good, message=self.message, quote=self.text, call=self.position
        )


def calls_of(dialog: Dialog) -> list[Call]:
    places = [(i, j) for i, message in enumerate(dialog.messages) for j in range(len(message.tool_calls))]
    return [
        Call(
            call.name,
            arguments_of(call),
            f"{call.name}({readable(call.arguments)})",
            *place,
            result,
            result is not None and is_failure(result),
        )
        for place, (call, result) in zip(places, calls_with_results(dialog.messages), strict=True)
    ]


def is_failure(result: Message) -> bool:
    text = result.content.lstrip()
    value = _parsed(text)
    fields = {**result.metadata, **(value if isinstance(value, dict) else {})}
    # MCP and Anthropic flag a result with these keys, and LangChain a message with its status.
    flagged = any(fields.get(flag) is True for flag in ("isError", "is_error"))
    if flagged or fields.get("error") or result.metadata.get("status") == "error":
        return True
    return bool(result.error) or (value if isinstance(value, str) else text).startswith("Error")


def readable(text: str) -> str:
    """JSON with its letters in place of escapes, which neither people nor small models can read."""
    value = _parsed(text) if "\\u" in text else None
    return text if value is None else json.dumps(value, ensure_ascii=False).encode(errors="replace").decode()


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None
