"""The tool calls of a turn against those of its reference. Their order within the turn is free."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, cast

from turnproof.compare import values
from turnproof.compare.finding import Finding
from turnproof.compare.free_text import PROSE_WORDS, is_free_text
from turnproof.dialog import Tool, ToolCall
from turnproof.messages import edited, joined, msg, recognised
from turnproof.text.quoting import quote, shorten

_SHOWN_DIFFERENCES = 5


@dataclass(frozen=True, slots=True)
class CallChange:
    """How a call differs. A missing one has no `new`, and an extra one no `old`."""

    finding: Finding
    old: ToolCall | None
    new: ToolCall | None
    #: Set where only free text differs, which may still mean the same.
    texts: Sequence[values.Difference] = ()

    @property
    def call(self) -> ToolCall:
        return cast(ToolCall, self.new or self.old)


def rewordings(
    old: ToolCall, new: ToolCall, varies: Sequence[str], tools: Sequence[Tool]
) -> list[values.Difference] | None:
    """The free texts that differ between two calls. None if anything else does."""
    if old.name != new.name:
        return None
    if old.arguments == new.arguments:
        return []
    if _syntax_error(old) or _syntax_error(new):
        return None
    found, schema = _differences(old, new, varies, tools), _schema(old.name, tools)
    return found if all(is_free_text(change, schema) for change in found) else None


def same_call(a: ToolCall, b: ToolCall, varies: Sequence[str] = (), tools: Sequence[Tool] = ()) -> bool:
    """An argument left out equals null, and with `tools` its schema's default."""
    return rewordings(a, b, varies, tools) == []


def compare_calls(
    expected: Sequence[ToolCall],
    actual: Sequence[ToolCall],
    tools: Sequence[Tool],
    varies: Sequence[str] = (),
    *,
    recorded_tools: Sequence[Tool] | None = None,
) -> list[CallChange]:
    """Missing, extra, changed and malformed calls.

    Pass `recorded_tools` when `tools` are not those that the reference was recorded with: a call that
    repeats the reference is then at fault if it fitted the old schema and does not fit the new one.
    """
    wanted = list(expected)
    recorded_tools = tools if recorded_tools is None else recorded_tools
    changes = []
    unmatched = []
    for call in actual:
        twin = next((old for old in wanted if same_call(old, call, varies, tools)), None)
        if twin is None:
            unmatched.append(call)
            continue
        wanted.remove(twin)
        if twin.arguments != call.arguments or recorded_tools != tools:
            fault = call_fault(call, tools)
            if fault and not call_fault(twin, recorded_tools):
                changes.append(CallChange(fault, twin, call))
    # A call that is only reworded chooses first, or a wrong one would take its twin.
    unmatched.sort(key=lambda call: not any(rewordings(old, call, varies, tools) for old in wanted))
    for call in unmatched:
        changes += _explain(call, expected, wanted, tools, varies)
    for call in wanted:
        changes.append(
            CallChange(Finding("tool_missing", msg("{call} was not called", _show(call))), call, None)
        )
    return changes


def _explain(
    call: ToolCall,
    expected: Sequence[ToolCall],
    wanted: list[ToolCall],
    tools: Sequence[Tool],
    varies: Sequence[str],
) -> Iterator[CallChange]:
    """Why `call` matches no call of the reference. Takes the one that it stands for out of `wanted`."""
    if fault := call_fault(call, tools):
        yield CallChange(fault, None, call)
    namesakes = [old for old in wanted if old.name == call.name]
    if not namesakes:
        if not fault:
            text = msg("{call} was called, which the reference does not do", _show(call))
            if any(same_call(old, call, varies, tools) for old in expected):
                text = msg("{name} is called more often than in the reference", _show(call))
            yield CallChange(Finding("tool_extra", text), None, call)
        return
    comparable = [old for old in namesakes if not _syntax_error(old) and not _syntax_error(call)]
    if not comparable:
        wanted.remove(namesakes[0])
        if not fault:
            text = msg("{old} became {new}", _show(namesakes[0]), _show(call))
            yield CallChange(Finding("tool_changed", text), namesakes[0], call)
        return
    comparable = [old for old in comparable if rewordings(old, call, varies, tools)] or comparable
    closest = min(comparable, key=lambda old: len(_differences(old, call, varies, tools)))
    wanted.remove(closest)
    found, schema = _differences(closest, call, varies, tools), _schema(call.name, tools)
    exact = [change for change in found if not is_free_text(change, schema)]
    shown = [str(change) for change in exact or found]
    if len(shown) > _SHOWN_DIFFERENCES:
        shown[_SHOWN_DIFFERENCES:] = [msg("and {count} more", len(shown) - _SHOWN_DIFFERENCES)]
    finding = Finding("tool_changed", f"{shorten(call.name)}: " + joined("; ", shown))
    yield CallChange(finding, closest, call, () if exact else found)


def names_a_record(call: ToolCall) -> bool:
    """Whether an argument other than free text has a digit, as the id of an order does."""
    texts = (values.show(value) for value in ({} if _syntax_error(call) else read_arguments(call)).values())
    return any(len(text.split()) < PROSE_WORDS and any(map(str.isdigit, text)) for text in texts)


def read_arguments(call: ToolCall) -> dict[str, Any]:
    # Some servers write an empty string for a call without arguments.
    arguments = values.parse(call.arguments) if call.arguments.strip() else {}
    if not isinstance(arguments, dict):
        raise ValueError(msg("not an object"))
    return arguments


def _syntax_error(call: ToolCall) -> str | None:
    try:
        read_arguments(call)
    except ValueError as error:
        return str(error)
    return None


def _schema(name: str, tools: Sequence[Tool]) -> Mapping[str, Any]:
    return next((tool.parameters for tool in tools if tool.name == name), {})


def _differences(
    old: ToolCall, new: ToolCall, varies: Sequence[str], tools: Sequence[Tool]
) -> list[values.Difference]:
    properties = _schema(old.name, tools).get("properties")
    defaults = {
        name: schema["default"]
        for name, schema in (properties.items() if isinstance(properties, Mapping) else ())
        if isinstance(schema, Mapping) and "default" in schema
    }
    expected, actual = (
        values.without_nulls(defaults) | values.without_nulls(read_arguments(call)) for call in (old, new)
    )
    return list(values.differences(expected, actual, varies))


def call_fault(call: ToolCall, tools: Sequence[Tool]) -> Finding | None:
    """What is wrong with a call whatever the reference did."""
    name = shorten(call.name)
    if error := _syntax_error(call):
        text = msg(
            "{name}: the arguments are not a JSON object ({error}): {arguments}",
            name,
            error,
            quote(call.arguments),
        )
        return Finding("tool_malformed", text)
    if tools and all(tool.name != call.name for tool in tools):
        return Finding("tool_unknown", msg("{call} was called, but the agent has no such tool", _show(call)))
    schema = _schema(call.name, tools)
    if schema and (error := _schema_error(call, schema)):
        return Finding(
            "tool_schema", msg("{name}: the arguments do not fit the tool's schema: {error}", name, error)
        )
    return None


def _schema_error(call: ToolCall, schema: Mapping[str, Any]) -> str | None:
    from jsonschema import SchemaError
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    from turnproof.compare.schemas import validator_of

    try:
        validator, arguments = validator_of(json.dumps(dict(schema), default=str)), read_arguments(call)
        # Models send null for an optional argument, whether or not its schema allows that.
        if validator.is_valid(values.without_nulls(arguments)):
            return None
        error = best_match(validator.iter_errors(arguments))
    except (SchemaError, Unresolvable, RecursionError):
        # Logs hold schemas in vendors' own dialects. The call is still compared with the reference.
        return None
    if error is None:
        return None
    place = error.json_path.removeprefix("$").removeprefix(".")
    value, wanted = repr(error.instance), repr(error.validator_value)
    common = [
        msg("{name} is a required property", error.message.removesuffix(" is a required property")),
        msg("{value} is not of type {type}", value, wanted),
        msg("{value} is not one of {choices}", value, wanted),
    ]
    said = joined(": ", filter(None, [place, recognised(error.message, common)]))
    return edited(said, lambda text: shorten(text, 160))


def _show(call: ToolCall) -> str:
    if _syntax_error(call):
        return shorten(f"{call.name}({call.arguments})", 160)
    arguments = ", ".join(f"{name}={values.show(value)}" for name, value in read_arguments(call).items())
    return shorten(f"{call.name}({arguments})", 160)
