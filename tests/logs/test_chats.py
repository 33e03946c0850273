import json

import pytest
from ruamel.yaml import YAML

from tests.support.log_files import call, exchanges, outline, read, said
from turnproof.dialog import Tool, calls_with_results
from turnproof.errors import InputError
from turnproof.logs import parse_log, read_log

SCHEMA = {"type": "object", "properties": {"id": {"type": "string"}}}
FIND = {"name": "find", "description": "Find an order", "parameters": SCHEMA}
ARGUMENTS = {"id": "4471"}
CALL = {"name": "find", "arguments": json.dumps(ARGUMENTS)}
OPENAI = [
    said("developer", "Be brief."),
    said("user", [{"type": "text", "text": "Where?"}]),
    said("assistant", None, tool_calls=[call("find", **ARGUMENTS)]),
    said("tool", "shipped", tool_call_id="c1"),
    said("assistant", "Shipped."),
]
ANTHROPIC = {
    "system": [{"type": "text", "text": "Be brief."}],
    "tools": [{"name": "find", "description": "Find an order", "input_schema": SCHEMA}],
    "messages": [
        said("user", "Where?"),
        said(
            "assistant",
            [
                {"type": "thinking", "thinking": "hm"},
                {"type": "tool_use", "id": "t", "name": "find", "input": ARGUMENTS},
            ],
        ),
        said(
            "user",
            [{"type": "tool_result", "tool_use_id": "t", "content": [{"type": "text", "text": "shipped"}]}],
        ),
        said("assistant", [{"type": "text", "text": "Shipped."}]),
    ],
}
ITEMS = [
    {"type": "message", "role": "user", "content": [{"type": "input_text", "text": "Where?"}]},
    {"type": "reasoning", "summary": []},
    {"type": "function_call", "id": "fc", "call_id": "c", **CALL},
    {"type": "function_call_output", "call_id": "c", "output": "shipped"},
    {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Shipped."}]},
]


def sharegpt(*pairs):
    turns = [
        {"from": role, "value": value} for role, value in [("human", "Where?"), *pairs, ("gpt", "Shipped.")]
    ]
    return {"system": "Be brief.", "tools": json.dumps([FIND]), "conversations": turns}


ADK_TOOL = {**FIND, "parameters": {"type": "OBJECT", "properties": {"id": {"type": "STRING"}}}}
ADK_TURN = {
    "userContent": {"parts": [{"text": "Where?", "functionCall": None}]},
    "finalResponse": {"parts": [{"text": "hm", "thought": True}, {"text": "Shipped."}]},
    "appDetails": {
        "agentDetails": {
            "root": {"instructions": "Be brief.", "toolDeclarations": [{"functionDeclarations": [ADK_TOOL]}]}
        }
    },
}
ADK_CALL, ADK_RESULT = {"name": "find", "args": ARGUMENTS}, {"name": "find", "response": "shipped"}


def adk(intermediate):
    return {"evalCases": [{"evalId": "a", "conversation": [{**ADK_TURN, "intermediateData": intermediate}]}]}


SAME_DIALOG = [
    ("openai", {"messages": OPENAI, "tools": [{"type": "function", "function": FIND}]}),
    ("openai", {"custom_id": "a", "body": {"messages": OPENAI, "tools": [FIND]}}),
    (
        "openai",
        {
            "functions": [FIND],
            "messages": [
                *OPENAI[:2],
                said("assistant", None, function_call=CALL),
                said("function", "shipped", name="find"),
                OPENAI[-1],
            ],
        },
    ),
    (
        "openai",
        {
            "request": {"messages": OPENAI[:-1], "tools": [FIND]},
            "response": {"choices": [{"message": OPENAI[-1]}]},
        },
    ),
    ("openai", {"input": {"messages": OPENAI[:-1], "tools": [FIND]}, "preferred_output": OPENAI[-1:]}),
    ("responses", {"instructions": "Be brief.", "tools": [{"type": "function", **FIND}], "input": ITEMS}),
    ("responses", {"instructions": "Be brief.", "tools": [FIND], "input": "Where?", "output": ITEMS[1:]}),
    ("anthropic", ANTHROPIC),
    ("anthropic", {"custom_id": "a", "params": ANTHROPIC}),
    ("anthropic", {"dialog_id": "a", **ANTHROPIC}),
    ("sharegpt", sharegpt(("function_call", json.dumps(CALL)), ("observation", "shipped"))),
    (
        "sharegpt",
        sharegpt(
            ("gpt", f"<tool_call>\n{json.dumps(CALL)}\n</tool_call>"),
            ("tool", "<tool_response>shipped</tool_response>"),
        ),
    ),
    ("adk", adk({"toolUses": [ADK_CALL], "toolResponses": [ADK_RESULT]})),
    (
        "adk",
        adk(
            {
                "invocationEvents": [
                    {"author": "root", "content": {"role": "model", "parts": [{"functionCall": ADK_CALL}]}},
                    {
                        "author": "root",
                        "content": {"role": "user", "parts": [{"functionResponse": ADK_RESULT}]},
                    },
                ]
            }
        ),
    ),
]


@pytest.mark.parametrize(("name", "record"), SAME_DIALOG)
def test_calls_results_and_definitions_survive(name, record):
    log = read(record)
    [dialog] = log.dialogs
    assert log.format == name
    assert outline(dialog) == [
        "system: Be brief.",
        "user: Where?",
        "assistant: find()",
        "tool: shipped",
        "assistant: Shipped.",
    ]
    [(made, result)] = calls_with_results(dialog.messages)
    assert json.loads(made.arguments) == ARGUMENTS
    assert made.id
    assert made.id == result.tool_call_id
    assert dialog.tools == (Tool("find", "Find an order", SCHEMA),)
    assert read(record, format=name).dialogs == log.dialogs


@pytest.mark.parametrize("items", [OPENAI[1:], ITEMS, ANTHROPIC["messages"]])
def test_bare_lists_of_messages(items):
    assert [exchanges(d) for d in read(items).dialogs] == [[("Where?", "Shipped.")]]
    assert [exchanges(d) for d in read(*items).dialogs] == [[("Where?", "Shipped.")]]
    assert [dialog.id for dialog in read(items, items).dialogs] == ["1", "2"]
    assert len(parse_log(json.dumps([items, items], indent=1).encode(), "log").dialogs) == 2


def test_what_cannot_be_carried_over_is_counted():
    image = {"type": "image_url", "image_url": {"url": "data:,"}}
    items = [said("user", [image]), {"type": "web_search_call"}, said("assistant", None, refusal="No.")]
    log = read({"input": items, "tools": [{"type": "web_search"}]})
    assert exchanges(log.dialogs[0]) == [("[attachment]", "No.")]
    assert set(log.notes) == {
        "Left out images: 1",
        "Left out items of type 'web_search_call': 1",
        "Left out definitions of the provider's built-in tools: 1",
    }


def test_a_tools_own_data_is_not_taken_for_parts():
    data = [{"type": "file", "size": 3}, {"text": "a", "score": 1}]
    [dialog] = read({"messages": [*OPENAI[:3], said("tool", data, tool_call_id="c1")]}).dialogs
    assert json.loads(dialog.messages[-1].content) == data


def test_training_rows_stay_apart_even_when_one_continues_another():
    short = [said("user", "q"), said("assistant", "a")]
    log = read({"id": "x", "messages": short}, {"id": "x", "messages": short * 2})
    assert [dialog.id for dialog in log.dialogs] == ["x", "x#2"]


def test_responses_chain_by_previous_id():
    first = {"request": {"input": "Where?"}, "response": {"id": "r1", "output": [ITEMS[2]]}}
    second = {
        "request": {"input": [ITEMS[3]], "previous_response_id": "r1"},
        "response": {"id": "r2", "output": [ITEMS[4]]},
    }
    third = {
        "request": {"input": "Thanks", "previous_response_id": "r2"},
        "response": {"id": "r3", "output": [said("assistant", "Bye.")]},
    }
    [dialog] = read(first, second, third).dialogs
    assert exchanges(dialog) == [("Where?", "Shipped."), ("Thanks", "Bye.")]
    assert outline(dialog)[1:3] == ["assistant: find()", "tool: shipped"]


def test_an_old_adk_set_scores_only_the_final_response():
    turn = {
        "query": "Where?",
        "expected_intermediate_agent_responses": [{"author": "root", "text": "Handing over."}],
        "expected_tool_use": [{"tool_name": "find", "tool_input": ARGUMENTS}],
        "reference": "Shipped.",
    }
    for content in ([turn], [{"name": "a", "data": [turn]}]):
        [dialog] = read(content).dialogs
        assert exchanges(dialog) == [("Where?", "Shipped.")]
        assert [(made.name, result) for made, result in calls_with_results(dialog.messages)] == [
            ("find", None)
        ]


def test_an_adk_case_without_a_conversation_is_counted():
    cases = [*adk({})["evalCases"], {"evalId": "b", "conversationScenario": {}}]
    assert "Left out eval cases with no recorded conversation: 1" in read({"evalCases": cases}).notes


@pytest.mark.parametrize(
    ("record", "message"),
    [
        ({"messages": [said("wizard", "x")]}, "line 2: unknown role 'wizard'"),
        ({"messages": [{"content": "x"}]}, "line 2: a message has no role"),
        ({"messages": [{"role": "user"}]}, "line 2: a message has no content"),
        ({"note": "x"}, "line 2: no messages in"),
    ],
)
def test_a_bad_record_is_not_skipped(record, message):
    with pytest.raises(InputError, match=message):
        read({"messages": OPENAI}, record)


@pytest.mark.parametrize(
    ("file", "dialogs", "turns"),
    [
        ("openai/retail.jsonl", 15, 65),
        ("sharegpt/toolcalls.json", 30, 79),
        ("adk/conversation.test.json", 1, 22),
        ("adk/eval_data1.evalset.json", 1, 6),
        ("adk/inspire.test.json", 1, 3),
    ],
)
def test_public_samples(shared, file, dialogs, turns):
    log = read_log(shared / "formats" / file)
    assert log.format == file.partition("/")[0]
    assert (len(log.dialogs), sum(len(dialog.turns) for dialog in log.dialogs)) == (dialogs, turns)


def test_recorded_api_traffic_is_one_turn_each(shared):
    paths = sorted((shared / "formats/wire").glob("*.yaml"))
    assert paths
    for path in paths:
        log = parse_log(json.dumps(YAML(typ="safe").load(path), default=str).encode(), path.name)
        [dialog] = log.dialogs
        [turn] = dialog.turns
        assert log.format == ("responses" if "responses" in path.name else "anthropic")
        made, result = calls_with_results(turn.reply)[0]
        assert made.id == result.tool_call_id
        assert made.name in [tool.name for tool in dialog.tools]


def test_logged_calls_are_grouped_by_session_and_sorted_by_time():
    def logged(session, time, *texts):
        *history, answer = (said(("user", "assistant")[n % 2], text) for n, text in enumerate(texts))
        response = {"created": 1_700_000_000 + time, "choices": [{"message": answer}]}
        return {"session_id": session, "messages": history, "response": response}

    log = read(logged(1, 2, "q1", "a1", "q2", "a2"), logged(1, 1, "q1", "a1"), logged(2, 3, "q", "a"))
    assert {d.id: exchanges(d) for d in log.dialogs} == {"1": [("q1", "a1"), ("q2", "a2")], "2": [("q", "a")]}


def test_a_sentence_with_citations_stays_whole():
    parts = [{"type": "text", "text": text} for text in ("It costs ", "$5", ".")]
    parts[1]["citations"] = [{"type": "char_location", "cited_text": "$5"}]
    [dialog] = read({"messages": [said("user", "Price?"), said("assistant", parts)]}).dialogs
    assert dialog.turns[0].answer == "It costs $5."


def test_adk_tools_as_its_own_models_write_them():
    schema = {"type": "OBJECT", "enum": None, "properties": {"id": {"type": "STRING", "pattern": None}}}
    declarations = [
        {"function_declarations": [{"name": "find", "parameters": schema}], "google_search": None},
        {"functionDeclarations": [{"name": "cancel", "parametersJsonSchema": {"type": "object"}}]},
        {"function_declarations": None, "google_search": {}},
    ]
    turn = {
        "user_content": {"parts": [{"text": "Where?"}]},
        "app_details": {"agent_details": {"root": {"tool_declarations": declarations}}},
    }
    log = read({"eval_cases": [{"eval_id": "a", "conversation": [turn]}]})
    assert {tool.name: tool.parameters for tool in log.dialogs[0].tools} == {
        "find": {"type": "object", "properties": {"id": {"type": "string"}}},
        "cancel": {"type": "object"},
    }
    assert log.notes == ["Left out definitions of the provider's built-in tools: 1"]


def test_an_adk_turn_with_no_reference_stays_apart_from_the_next():
    [dialog] = read({"query": "Hi", "reference": ""}, {"query": "Where?", "reference": "Here."}).dialogs
    assert [(turn.user, turn.scored) for turn in dialog.turns] == [("Hi", False), ("Where?", True)]
