"""The tool calls of a turn against those of its reference. Their order within the turn is free."""

import json
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from turnproof.compare import values
from turnproof.compare.finding import Finding
from turnproof.dialog import Message, Tool, ToolCall
from turnproof.messages import edited, joined, msg, recognised
from turnproof.text.quoting import quote, shorten

if TYPE_CHECKING:
    from jsonschema.protocols import Validator

_SHOWN_DIFFERENCES = 5


def same_call(a: ToolCall, b: ToolCall, varies: Sequence[str] = (), tools: Sequence[Tool] = ()) -> bool:
    """With `tools`, an argument left out equals one that spells out its schema's default."""
    if a.name != b.name:
        return False
    if a.arguments == b.arguments:
        return True
    return not (_syntax_error(a) or _syntax_error(b) or _differences(a, b, varies, tools))


def compare_calls(
    expected: Sequence[Message],
    actual: Sequence[Message],
    tools: Sequence[Tool],
    varies: Sequence[str] = (),
    *,
    recorded_tools: Sequence[Tool] | None = None,
) -> list[Finding]:
    """Missing, extra, changed and malformed calls.

    Pass `recorded_tools` when `tools` are not those that the reference was recorded with: a call that
    repeats the reference is then at fault if it fitted the old schema and does not fit the new one.
    """
    wanted = [call for message in expected for call in message.tool_calls]
    recorded_tools = tools if recorded_tools is None else recorded_tools
    findings = []
    unmatched = []
    for call in (call for message in actual for call in message.tool_calls):
        twin = next((old for old in wanted if same_call(old, call, varies, tools)), None)
        if twin is None:
            unmatched.append(call)
            continue
        wanted.remove(twin)
        if twin.arguments != call.arguments or recorded_tools != tools:
            fault = call_fault(call, tools)
            if fault and not call_fault(twin, recorded_tools):
                findings.append(fault)
    for call in unmatched:
        findings += _explain(call, wanted, tools, varies)
    return findings + [Finding("tool_missing", msg("{call} was not called", _show(call))) for call in wanted]


def _explain(
    call: ToolCall, wanted: list[ToolCall], tools: Sequence[Tool], varies: Sequence[str]
) -> Iterator[Finding]:
    """Why `call` matches no call of the reference. Takes the one that it stands for out of `wanted`."""
    if fault := call_fault(call, tools):
        yield fault
    namesakes = [old for old in wanted if old.name == call.name]
    if not namesakes:
        if not fault:
            yield Finding(
                "tool_extra", msg("{call} was called, which the reference does not do", _show(call))
            )
        return
    comparable = [old for old in namesakes if not _syntax_error(old) and not _syntax_error(call)]
    if not comparable:
        wanted.remove(namesakes[0])
        if not fault:
            yield Finding("tool_changed", msg("{old} became {new}", _show(namesakes[0]), _show(call)))
        return
    closest = min(comparable, key=lambda old: len(_differences(old, call, varies, tools)))
    wanted.remove(closest)
    changes = [str(change) for change in _differences(closest, call, varies, tools)]
    if len(changes) > _SHOWN_DIFFERENCES:
        changes[_SHOWN_DIFFERENCES:] = [msg("and {count} more", len(changes) - _SHOWN_DIFFERENCES)]
    yield Finding("tool_changed", f"{shorten(call.name)}: " + joined("; ", changes))


def _arguments(call: ToolCall) -> dict[str, Any]:
    # Some servers write an empty string for a call without arguments.
    arguments = values.parse(call.arguments) if call.arguments.strip() else {}
    if not isinstance(arguments, dict):
        raise ValueError(msg("not an object"))
    return arguments


def _syntax_error(call: ToolCall) -> str | None:
    try:
        _arguments(call)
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
    return list(values.differences(defaults | _arguments(old), defaults | _arguments(new), varies))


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


@lru_cache(maxsize=256)
def _validator(schema_json: str) -> "Validator":
    from jsonschema import Draft202012Validator
    from jsonschema.validators import validator_for
    from referencing import Registry

    schema = json.loads(schema_json)
    validator = validator_for(schema, default=Draft202012Validator)
    validator.check_schema(schema)
    # An empty registry has no way to fetch; the default one would download a remote $ref.
    return validator(schema, registry=Registry())


def _schema_error(call: ToolCall, schema: Mapping[str, Any]) -> str | None:
    from jsonschema import SchemaError
    from jsonschema.exceptions import best_match
    from referencing.exceptions import Unresolvable

    try:
        error = best_match(_validator(json.dumps(dict(schema), default=str)).iter_errors(_arguments(call)))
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
    arguments = ", ".join(f"{name}={values.show(value)}" for name, value in _arguments(call).items())
    return shorten(f"{call.name}({arguments})", 160)
