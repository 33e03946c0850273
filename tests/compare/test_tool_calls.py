import json
import socket

import pytest

from turnproof.compare.tool_calls import compare_calls, rewordings, same_call
from turnproof.dialog import Tool, ToolCall
from turnproof.errors import InputError

CANCEL = Tool(
    "cancel",
    parameters={
        "type": "object",
        "properties": {"order": {"type": "string"}, "notify": {"type": "boolean", "default": True}},
        "required": ["order"],
    },
)


def call(arguments, name="cancel"):
    return ToolCall("1", name, arguments)


def found(old, new, tools=(), varies=(), **options):
    return [(c.finding.kind, c.finding.text) for c in compare_calls(old, new, tools, varies, **options)]


@pytest.mark.parametrize(
    ("a", "b", "varies", "same"),
    [
        ('{"a": 1, "b": "я"}', '{"b":"\\u044f","a":1.0}', (), True),
        ("", "{}", (), True),
        ('{"a": 1}', '{"a": true}', (), False),
        ('{"a": 1}', '{"a": "1"}', (), False),
        ('{"a": [1, 2]}', '{"a": [2, 1]}', (), False),
        ('{"a": 9007199254740993}', '{"a": 9007199254740992}', (), False),
        ('{"a": {"id": 1}}', '{"a": {"id": 2}}', ("id",), True),
        ('{"a": [{"id": 1}]}', '{"a": [{"id": 2}]}', ("a.id",), True),
        ('{"b": {"id": 1}}', '{"b": {"id": 2}}', ("a.id",), False),
        ('{"paid": 1}', '{"paid": 2}', ("id",), False),
        ('{"id": 1}', "{}", ("id",), False),
        ('{"a": "see T-1"}', '{"a": "see T-22"}', (r"T-\d+",), True),
        ('{"a": "see T-1"}', '{"a": "close T-1"}', (r"T-\d+",), False),
        ('{"a": 1700000001}', '{"a": 1700000999}', (r"\d{10}",), True),
        ('{"a": 1}', '{"a": 1', (), False),
    ],
)
def test_arguments_are_compared_by_value(a, b, varies, same):
    assert same_call(call(a), call(b), varies) is same


def test_order_of_calls_is_free_but_their_count_is_not():
    one, two = call('{"order": "1"}'), call('{"order": "2"}')
    assert found([one, two], [two, one]) == []
    assert found([one], [one, one]) == [
        ("tool_extra", 'cancel(order="1") is called more often than in the reference')
    ]
    assert found([one, two], [two]) == [("tool_missing", 'cancel(order="1") was not called')]


def test_a_changed_call_is_set_against_the_closest_one():
    old = [call('{"order": "1", "why": "late"}'), call('{"order": "2", "why": "broken"}')]
    assert found(old, [call('{"order": "2", "why": "other"}')]) == [
        ("tool_changed", 'cancel: why: "broken" became "other"'),
        ("tool_missing", 'cancel(order="1", why="late") was not called'),
    ]


@pytest.mark.parametrize("arguments", ['{"order": ', "[1]", '{"order": NaN}', "[" * 100_000])
def test_malformed_arguments_are_one_finding(arguments):
    assert [kind for kind, _ in found([call('{"order": "1"}')], [call(arguments)])] == ["tool_malformed"]


def test_arguments_must_fit_the_schema_even_where_they_may_vary():
    assert found([call('{"order": "1"}')], [call('{"order": 2}')], [CANCEL], ["order"]) == [
        (
            "tool_schema",
            "cancel: the arguments do not fit the tool's schema: order: 2 is not of type 'string'",
        )
    ]


def test_a_default_may_be_spelled_out():
    old = [call('{"order": "1"}')]
    assert found(old, [call('{"order": "1", "notify": true}')], [CANCEL]) == []
    assert found(old, [call('{"order": "1", "notify": false}')], [CANCEL]) == [
        ("tool_changed", "cancel: notify: true became false")
    ]


def test_a_fault_of_the_reference_is_no_regression_unless_the_schema_is_new():
    calls = [call('{"order": 1}')]
    assert found(calls, calls, [CANCEL]) == []
    assert [kind for kind, _ in found(calls, calls, [CANCEL], recorded_tools=[Tool("cancel")])] == [
        "tool_schema"
    ]


def test_an_invented_tool():
    assert [kind for kind, _ in found([], [call("{}", "refund")], [CANCEL])] == ["tool_unknown"]


def test_a_remote_schema_is_never_fetched():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        tool = Tool("cancel", parameters={"$ref": f"http://127.0.0.1:{server.getsockname()[1]}/schema"})
        assert found([call('{"a": 1}')], [call('{"a": 2}')], [tool]) == [
            ("tool_changed", "cancel: a: 1 became 2")
        ]
        with pytest.raises(BlockingIOError):
            server.accept()


def test_a_broken_pattern_is_named():
    with pytest.raises(InputError, match="not a regular expression"):
        same_call(call('{"a": "x"}'), call('{"a": "y"}'), ["T-("])


def test_null_stands_for_an_argument_left_out_unless_it_is_required():
    old = [call('{"order": "1"}')]
    assert found(old, [call('{"order": "1", "notify": null}')], [CANCEL]) == []
    assert same_call(call('{"a": [{"b": null}]}'), call('{"a": [{}]}'))
    assert [kind for kind, _ in found(old, [call('{"order": null}')], [CANCEL])] == [
        "tool_schema",
        "tool_changed",
    ]


@pytest.mark.parametrize(
    ("name", "text", "free"),
    [
        ("details", "The client wants to talk to a person", True),
        ("причина", "клиент передумал", True),
        ("reason", "no longer needed", False),
        ("city", "New York", False),
        ("address", "12 Green Street, Springfield, North Dakota", False),
        ("text", "UPDATE orders SET paid = 1 WHERE id = 4", False),
    ],
)
def test_only_wording_is_free_text(name, text, free):
    tool = Tool("cancel", parameters={"properties": {"reason": {"enum": ["no longer needed"]}}})
    old, new = (call(json.dumps({name: value})) for value in (text, f"{text} now"))
    assert (rewordings(old, new, (), [tool]) is not None) is free
