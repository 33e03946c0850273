"""An agent that is a Python function: `python:module:callable`."""

import inspect
import json
import os
import pkgutil
import sys
import traceback
from collections.abc import AsyncIterator, Callable, Iterator, Mapping
from typing import Any

from turnproof.agents.endings import ending_of, is_cut_off, is_response_cut_off
from turnproof.agents.history import to_send
from turnproof.agents.protocol import Cause, Context, Failure, Reply, Request
from turnproof.agents.usage import usage_of
from turnproof.blocking import call_aside
from turnproof.connection import Connection
from turnproof.dialog import Message
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.wire.chat import json_text, to_chat, tool_to_chat
from turnproof.wire.replies import from_chat, from_output
from turnproof.wire.values import Malformed

_OFFERED = ("tools", "conversation_id", "model", "temperature", "seed", "max_tokens", "schema")
_ATTRIBUTES = (
    *("choices", "usage", "prompt_tokens", "completion_tokens", "message", "messages"),
    *("role", "type", "content", "text", "tool_calls", "tool_call_id", "id", "function", "name", "arguments"),
    *("finish_reason", "stop_reason"),
)
_AGENT_ROLES = ("assistant", "tool", "function")
# LangChain messages have a `type` in place of a role.
_ROLE_OF_TYPE = {"human": "user", "system": "system", "tool": "tool"}


class PythonCallable:
    def __init__(
        self, connection: Connection, context: Context, function: Callable[..., Any] | None = None
    ) -> None:
        self.keeps_history = connection.keeps_history
        self._model = connection.model
        self._function = function or load_callable(context.address)
        self._declared = _declared_parameters(self._function)

    async def reply(self, request: Request) -> Reply:
        messages = [to_chat(m) for m in to_send(request.messages, only_new=self.keeps_history)]
        keywords = self._keywords(request)

        def call() -> Any:
            result = self._function(messages, **keywords)
            return _joined(list(result)) if isinstance(result, Iterator) else result

        try:
            result = await (call() if inspect.iscoroutinefunction(self._function) else call_aside(call))
            if inspect.isawaitable(result):
                result = await result
            if isinstance(result, AsyncIterator):
                result = _joined([piece async for piece in result])
        except (Exception, SystemExit) as error:
            raise Failure(_describe(error), Cause.REJECTED) from error
        try:
            return _read(result)
        except (TypeError, LookupError, AttributeError, Malformed) as error:
            problem = msg(
                "the agent returned {kind}, which is not a string, a message or a list of messages ({error})",
                type(result).__name__,
                error,
            )
            raise Failure(problem, Cause.REJECTED) from error

    def _keywords(self, request: Request) -> dict[str, Any]:
        keywords = {}
        for name, has_default in self._declared.items():
            value: Any = self._model if name == "model" else getattr(request, name)
            if name == "tools":
                keywords[name] = [tool_to_chat(tool) for tool in value]
            elif value is not None or not has_default:
                keywords[name] = value
        return keywords


def load_callable(endpoint: str) -> Callable[..., Any]:
    address = endpoint.removeprefix("python:") if endpoint.count(":") > 1 else endpoint
    module, _, name = address.rpartition(":")
    if not module or not name:
        raise InputError("Write a Python agent as python:module:callable, not python:{address}.", address)
    if os.getcwd() not in sys.path:
        sys.path.insert(0, os.getcwd())
    try:
        function = pkgutil.resolve_name(f"{module.removesuffix('.py').replace('/', '.')}:{name}")
    except (Exception, SystemExit) as error:
        raise InputError(
            "Could not import {name} from {module}, looking in {folder} and the installed packages: {kind}: "
            "{error}",
            name,
            module,
            os.getcwd(),
            type(error).__name__,
            error,
        ) from error
    if not callable(function):
        raise InputError("{address} is {kind}, not a function.", address, type(function).__name__)
    return function  # type: ignore[no-any-return]


def signature_of(function: Callable[..., Any]) -> inspect.Signature:
    try:
        return inspect.signature(function)
    except ValueError:
        raise InputError(
            "The parameters of {function!r} cannot be read. Wrap it in a Python function.", function
        ) from None


def _declared_parameters(function: Callable[..., Any]) -> dict[str, bool]:
    """The optional parameters that the function names, and whether each has a default."""
    signature = signature_of(function)
    rest = list(signature.parameters.values())[1:]
    declared = {p.name: p.default is not p.empty for p in rest if p.name in _OFFERED}
    try:
        signature.bind([], **declared)
    except TypeError as error:
        raise InputError(
            "The Python agent cannot be called: {error}. "
            "It must take the list of messages first, and may also take {names}.",
            error,
            ", ".join(_OFFERED),
        ) from error
    return declared


def _joined(pieces: list[Any]) -> Any:
    return "".join(pieces) if all(isinstance(piece, str) for piece in pieces) else pieces


def _describe(error: BaseException) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    kind, file = type(error).__name__, os.path.basename(frame.filename)
    return msg("{kind}: {error} ({file}, line {line})", kind, error, file, frame.lineno)


def _plain(value: Any) -> Any:
    """An SDK's object as the dicts and lists that it stands for."""
    if isinstance(value, str):
        # Half of a surrogate pair could not be written to a report.
        return value.encode(errors="replace").decode()
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if hasattr(value, "model_dump"):
        return _plain(value.model_dump())
    return {name: _plain(getattr(value, name)) for name in _ATTRIBUTES if hasattr(value, name)} or value


def _read(result: Any) -> Reply:
    # The SDK's `output_text` would run commentary into the answer, and hide the tool calls.
    is_response = getattr(result, "object", None) == "response"
    result = _plain(result if is_response else getattr(result, "output_text", result))
    if result is None:
        return Reply()
    if not isinstance(result, dict):
        last = result[-1] if isinstance(result, list) and result else None
        return Reply(_messages(result), cut_off=is_cut_off(ending_of(last)))
    if result.get("object") == "response":
        cut_off = is_response_cut_off(result)
        return Reply(tuple(from_output(result["output"])), usage_of(result.get("usage")), cut_off=cut_off)
    choice = result["choices"][0] if "choices" in result else result
    written = choice.get("messages") or choice.get("message") or choice
    last = written[-1] if isinstance(written, list) else written
    cut_off = is_cut_off(ending_of(choice) or ending_of(last))
    return Reply(
        _messages(written), usage_of(result.get("usage") or result.get("usage_metadata")), cut_off=cut_off
    )


def _messages(written: Any) -> tuple[Message, ...]:
    messages: list[Message] = []
    for item in written if isinstance(written, list) else [written]:
        item = {"content": item} if isinstance(item, str) else item
        if not item.keys() & {"content", "tool_calls", "function_call"}:
            raise TypeError(msg("no content among the keys {names}", ", ".join(map(str, item))))
        role = item.get("role") or _ROLE_OF_TYPE.get(item.get("type", ""), "assistant")
        if role in _AGENT_ROLES:
            # A tool's data may hold dates or decimals, which become text on the way.
            messages += from_chat(json.loads(json_text({**item, "role": role})))
        else:
            # The agent returned the whole conversation; only what follows the user is new.
            messages.clear()
    return tuple(messages)
