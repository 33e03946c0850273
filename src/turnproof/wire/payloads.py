"""The messages and tools in a request to a model, and in its response."""

import re
from dataclasses import dataclass, field, replace
from enum import IntEnum
from typing import Any

from turnproof.dialog import Message, Tool
from turnproof.messages import msg
from turnproof.wire.endings import AT_LIMIT, ENDING_FIELDS, FILTERED
from turnproof.wire.items import is_item, read_items
from turnproof.wire.origin import Origin
from turnproof.wire.parts import is_part, read_content
from turnproof.wire.tools import read_tools
from turnproof.wire.values import Json, first, unquoted

CUT_OFF = msg("answers that were cut off, which stay as history")
HISTORY_FIELDS = ("messages", "input", "contents", "items", "conversation", "conversations")
SYSTEM_FIELDS = ("system", "instructions", "system_instruction", "systemInstruction", "system_prompt")
TOOL_FIELDS = ("tools", "functions")
_QUESTION_FIELDS = ("prompt", "new_message", "message", "question", "query", "user_input", "text", "task")
_CHOICE_FIELDS = ("choices", "candidates", "generations")
_ANSWER_FIELDS = (
    *(*_CHOICE_FIELDS, "output", "messages", "message", "content", "completion"),
    *("final_output", "answer", "response", "result", "text"),
)
_ENDING_HOLDERS = ("message", "kwargs", "response_metadata", "generation_info")
_CUT_OFF = (*AT_LIMIT, *FILTERED)
_SPEAKER_PREFIX = re.compile(r"(?:^|\n)(system|developer|user|assistant|tool): ")


class Certainty(IntEnum):
    NOTHING = 0
    #: Taken from a function's arguments or result.
    GUESSED = 1
    TEXT = 2
    #: Messages that state their roles.
    MESSAGES = 3


@dataclass
class Payload:
    messages: list[Message] = field(default_factory=list)
    certainty: Certainty = Certainty.NOTHING
    tools: list[Tool] = field(default_factory=list)
    system: str = ""

    def __post_init__(self) -> None:
        if not self.messages:
            self.certainty = Certainty.NOTHING


def system_text(value: Any, source: Origin) -> str:
    if isinstance(value, dict) and "parts" in value:
        value = value["parts"]
    return read_content(value, source).text


def with_system(messages: list[Message], system: str) -> list[Message]:
    if not system or any(message.role == "system" for message in messages):
        return messages
    return [Message("system", system), *messages]


def read_request(value: Any, source: Origin) -> Payload:
    if isinstance(value, str):
        return _request_text(value)
    if isinstance(value, list):
        return _request_items(value, source)
    if not isinstance(value, dict):
        return Payload()
    if first(value, *HISTORY_FIELDS) is None and is_item(value):
        return _request_items([value], source)
    if (inner := first(value, *HISTORY_FIELDS, *_QUESTION_FIELDS)) is not None:
        payload = read_request(inner, source)
    else:
        payload = _request_arguments(value, source)
    return _with_settings(payload, value, source)


def _with_settings(payload: Payload, record: Json, source: Origin) -> Payload:
    for settings in (record, record.get("config")):
        if isinstance(settings, dict):
            payload.tools += read_tools(first(settings, *TOOL_FIELDS), source)
            payload.system = payload.system or system_text(first(settings, *SYSTEM_FIELDS), source)
    return payload


def _request_arguments(record: Json, source: Origin) -> Payload:
    """The input of a traced function: {"args": [...], "kwargs": {...}}."""
    arguments = record.get("args")
    for candidate in (record.get("kwargs"), *(arguments if isinstance(arguments, list) else ())):
        if (payload := read_request(candidate, source)).messages:
            if payload.certainty is Certainty.TEXT:
                payload.certainty = Certainty.GUESSED
            return payload
    return Payload()


def _request_text(text: str) -> Payload:
    if not _SPEAKER_PREFIX.match(text):
        return Payload([Message("user", text)] if text.strip() else [], Certainty.TEXT)
    pieces = _SPEAKER_PREFIX.split(text)[1:]
    roles: list[Any] = [role.replace("developer", "system") for role in pieces[::2]]
    return Payload(list(map(Message, roles, pieces[1::2])), Certainty.TEXT)


def _request_items(items: list[Any], source: Origin) -> Payload:
    if items and all(_is_pair(item, source) for item in items):
        items = [{"role": role, "content": text} for role, text in items]
    if len(items) == 1 and isinstance(items[0], list):  # a LangChain batch of one
        return _request_items(items[0], source)
    if not any(map(is_item, items)):
        if all(isinstance(item, str) or is_part(item) for item in items) and items:
            return Payload([Message("user", read_content(items, source).text)], Certainty.GUESSED)
        return Payload()
    definitions = [item["content"] for item in items if _is_definition(item)]
    messages = read_items([item for item in items if not _is_definition(item)], source, "user")
    return Payload(messages, Certainty.MESSAGES, list(read_tools(definitions, source)))


def _is_pair(item: Any, source: Origin) -> bool:
    """LangGraph takes ["user", "Hello"] for a message."""
    return (
        isinstance(item, list)
        and len(item) == 2
        and isinstance(item[0], str)
        and bool(source.roles.lookup(item[0]))
    )


def _is_definition(item: Any) -> bool:
    """Langfuse lists a LangChain model's tools as messages."""
    if not isinstance(item, dict) or item.get("role") != "tool" or "tool_call_id" in item:
        return False
    content = item.get("content")
    return isinstance(content, dict) and (content.get("type") == "function" or "input_schema" in content)


def read_response(value: Any, source: Origin) -> Payload:
    """Only what follows the last user message, as frameworks often return the whole conversation."""
    payload = _response(value, source)
    start = max((i + 1 for i, message in enumerate(payload.messages) if message.role == "user"), default=0)
    messages = [
        m
        for m in payload.messages[start:]
        if m.role != "system" and (m.content or m.tool_calls or m.role == "tool")
    ]
    if not all(message.scored for message in messages):
        source.leave_out(CUT_OFF)
    return Payload(messages, payload.certainty, payload.tools, payload.system)


def is_cut_off(value: Any) -> bool:
    """Whether a response, or its last message, says that the token limit or a filter ended it."""
    if isinstance(value, list) and value:
        return is_cut_off(value[-1])
    return isinstance(value, dict) and (
        (value.get("object") == "response" and value.get("status") == "incomplete")
        or any(str(value.get(name)).lower() in _CUT_OFF for name in ENDING_FIELDS if name in value)
        or any(is_cut_off(value[name]) for name in _ENDING_HOLDERS if name in value)
    )


def _response(value: Any, source: Origin) -> Payload:
    payload = _whole_response(value, source)
    if is_cut_off(value):
        payload.messages = [replace(m, scored=m.role != "assistant") for m in payload.messages]
    return payload


def _best_choice(choices: list[Any], source: Origin) -> Payload:
    """The first that is whole and says something."""
    choices = (
        choices[0] if len(choices) == 1 and isinstance(choices[0], list) else choices
    )  # LangChain's batch
    source.leave_out(msg("alternative answers"), max(len(choices) - 1, 0))
    for choice in sorted(choices, key=is_cut_off):
        payload = _response(choice, source)
        if any(message.content or message.tool_calls for message in payload.messages):
            return payload
    return Payload()


def _whole_response(value: Any, source: Origin) -> Payload:
    items = value if isinstance(value, list) else []
    if any(map(is_item, items)) and not any(is_part(each) and not is_item(each) for each in items):
        return Payload(read_items(value, source, "assistant"), Certainty.MESSAGES)
    if isinstance(value, dict):
        return _response_object(value, source)
    if value is None:  # or a log with only operators would seem to have a bot
        return Payload()
    return _answer(value, Certainty.MESSAGES if any(map(is_part, items)) else Certainty.TEXT, source)


def _answer(content: Any, certainty: Certainty, source: Origin) -> Payload:
    return Payload(read_items([{"role": "assistant", "content": content}], source), certainty)


def _response_object(record: Json, source: Origin) -> Payload:
    if is_item(record) or record.get("tool_calls"):
        return Payload(read_items([record], source, "assistant"), Certainty.MESSAGES)
    name = next((name for name in _ANSWER_FIELDS if record.get(name) is not None), None)
    if name is None:
        is_failure = not record or record.get("error")
        return Payload() if is_failure else _answer(record, Certainty.GUESSED, source)
    inner = record[name]
    are_choices = name in _CHOICE_FIELDS and isinstance(inner, list)
    payload = _best_choice(inner, source) if are_choices else _response(inner, source)
    if payload.certainty is Certainty.TEXT:
        payload.certainty = Certainty.GUESSED
    # Of all responses, only the Responses API's repeats the request's instructions and tools.
    return _with_settings(payload, record, source) if record.get("object") == "response" else payload


def recorded(value: Any) -> Any:
    """A traced value, which tracers store as JSON text, sometimes twice over."""
    if isinstance(value, str) and value.startswith('"') and value.endswith('"'):
        wrapped = unquoted(f"[{value}]")
        value = wrapped[0] if isinstance(wrapped, list) and len(wrapped) == 1 else value
    return unquoted(value)
