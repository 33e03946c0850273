import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.log_files import call, exchanges, outline, read, said
from turnproof.dialog import calls_with_results
from turnproof.errors import InputError
from turnproof.logs import read_log

SYSTEM, QUESTION, ANSWER = said("system", "Be brief."), said("user", "Where?"), said("assistant", "Shipped.")
CALL = said("assistant", None, tool_calls=[call("find", id="4471")])
RESULT = said("tool", "shipped", tool_call_id="c1")
TOOL_LOOP = ["user: Where?", "assistant: find()", "tool: shipped", "assistant: Shipped."]


def span(start, attributes, end=None, trace="t", parent=None, **fields):
    """A span's id is its start, in seconds."""
    nanoseconds = [(1_700_000_000 + second) * 10**9 for second in (start, end or start + 1)]
    ids = {"trace_id": trace, "span_id": str(start), "parent_span_id": parent and str(parent)}
    times = {"start_time": nanoseconds[0], "end_time": nanoseconds[1]}
    return {**ids, "name": "span", **times, "attributes": attributes, **fields}


def chat(start, history, *reply, session=None, operation="chat", **fields):
    attributes = {
        "gen_ai.operation.name": operation,
        "gen_ai.conversation.id": session,
        "gen_ai.input.messages": json.dumps(history),
        "gen_ai.output.messages": json.dumps(reply),
    }
    return span(start, attributes, **fields)


def tool(start, result="shipped", **fields):
    attributes = {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "find"}
    return span(start, attributes | {"gen_ai.tool.call.result": result}, **fields)


def only(*records):
    [dialog] = read(*records).dialogs
    return dialog


def conversation(pairs, window=None, keep_calls=True, session="s", trace=None, start=1):
    """The requests that an agent makes for these turns. It calls a tool for each question about an order."""
    spans, turns = [], []
    for number, (question, answer) in enumerate(pairs):
        history = [SYSTEM, *(m for turn in turns[-window if window else 0 :] for m in turn if window != 0)]
        turn, place = [said("user", question)], {"session": session, "trace": trace or f"t{start}-{number}"}
        if "order" in question:
            spans.append(chat(start + number * 10, [*history, *turn], CALL, **place))
            turn += [CALL, RESULT]
        spans.append(chat(start + number * 10 + 2, [*history, *turn], said("assistant", answer), **place))
        turns.append([*(turn if keep_calls else turn[:1]), said("assistant", answer)])
    return spans


talks = st.lists(
    st.tuples(st.sampled_from(["yes", "no", "my order"]), st.sampled_from(["OK.", "Sure?", "Done."])),
    min_size=1,
    max_size=12,
)


@given(
    talks,
    st.sampled_from([(None, "s"), (0, "s"), (2, "s"), (None, None)]),
    st.booleans(),
    st.booleans(),
    st.randoms(),
)
def test_no_turn_is_doubled_or_lost(pairs, memory, keep_calls, one_trace, random):
    window, session = memory
    spans = conversation(pairs, window, keep_calls, session, "t" if one_trace and window is None else None)
    random.shuffle(spans)
    dialog = only(*spans)
    assert exchanges(dialog) == pairs
    assert [len(turn.reply) for turn in dialog.turns] == [3 if "order" in q else 1 for q, _ in pairs]


@pytest.mark.parametrize("sessions", [("a", "b"), (None, None)])
def test_conversations_that_start_alike_stay_apart(sessions):
    one, other = [("hi", "Hello."), ("my order", "Sent.")], [("hi", "Hello."), ("bye", "Bye.")]
    spans = conversation(one, session=sessions[0]) + conversation(other, session=sessions[1], start=4)
    assert [exchanges(dialog) for dialog in read(*spans).dialogs] == [one, other]


def test_a_question_wrapped_in_context_is_not_doubled():
    first = chat(1, [said("user", "Context: x. Where?")], ANSWER, session="s")
    history = [QUESTION, ANSWER, said("user", "Thanks")]
    assert len(only(first, chat(5, history, said("assistant", "Bye."), session="s", trace="u")).turns) == 2


def test_a_failed_request_and_its_retry_are_one_turn():
    assert exchanges(only(chat(1, [QUESTION]), chat(3, [QUESTION], ANSWER))) == [("Where?", "Shipped.")]


def test_guardrails_and_sub_agents_are_left_out():
    log = read(
        chat(1, [said("system", "Is this safe?"), QUESTION], said("assistant", "safe")),
        chat(3, [SYSTEM, QUESTION], CALL),
        tool(5, end=9),
        chat(6, [said("user", "Look up 4471")], said("assistant", "shipped")),
        chat(10, [SYSTEM, QUESTION, CALL, RESULT], ANSWER),
        chat(12, [said("user", "Write a title for this chat")], said("assistant", "Order status")),
    )
    assert [outline(dialog) for dialog in log.dialogs] == [["system: Be brief.", *TOOL_LOOP]]
    assert log.notes[0].endswith(": 3")


def test_a_handoff_stays_in_the_turn():
    second = chat(3, [said("system", "You track parcels."), QUESTION, CALL, RESULT], ANSWER)
    assert outline(only(chat(1, [SYSTEM, QUESTION], CALL), second))[1:] == TOOL_LOOP


def test_an_agents_span_takes_its_calls_from_tool_spans():
    root = chat(1, [QUESTION], ANSWER, operation="invoke_agent", end=9)
    assert outline(only(root, tool(2, parent=1))) == TOOL_LOOP


def test_the_users_own_words_replace_the_template():
    root = chat(1, [QUESTION], ANSWER, operation="invoke_agent", end=9)
    inner = chat(2, [said("user", "Answer this: Where?")], said("assistant", "Final: Shipped."), parent=1)
    assert exchanges(only(root, inner)) == [("Where?", "Shipped.")]


def test_calls_recorded_as_printed_objects():
    printed = (
        "ResponseFunctionToolCall(arguments='{\"id\":1}', call_id='c1', name='find', type='function_call')"
    )
    first = chat(1, [QUESTION], {"role": "assistant", "parts": [{"type": "text", "content": printed}]})
    assert outline(only(first, tool(3), chat(5, [QUESTION], ANSWER))) == TOOL_LOOP


def test_an_image_is_counted_once_however_often_it_is_repeated():
    question = {"role": "user", "parts": [{"type": "text", "content": "Where?"}, {"type": "blob"}]}
    assert read(chat(1, [question], CALL), chat(3, [question, CALL, RESULT], ANSWER)).notes == [
        "Left out files: 1"
    ]


def flattened(value, prefix):
    if not isinstance(value, dict | list):
        return {} if value is None else {prefix: value}
    items = value.items() if isinstance(value, dict) else enumerate(value)
    return {k: v for key, item in items for k, v in flattened(item, f"{prefix}.{key}").items()}


HISTORY = [QUESTION, CALL, RESULT]
WRAPPED = [
    {"message": QUESTION},
    {"message": {"role": "assistant", "tool_calls": [{"tool_call": CALL["tool_calls"][0]}]}},
    {"message": RESULT},
]
GEMINI = [
    {"role": "user", "parts": [{"text": "Where?"}]},
    {"role": "model", "parts": [{"function_call": {"name": "find", "args": {}}}]},
    {"role": "user", "parts": [{"function_response": {"name": "find", "response": "shipped"}}]},
]
BEDROCK_EVENTS = [
    ("gen_ai.user.message", {"content": '[{"text": "Where?"}]'}),
    (
        "gen_ai.assistant.message",
        {"content": '[{"toolUse": {"toolUseId": "c", "name": "find", "input": {}}}]'},
    ),
    (
        "gen_ai.tool.message",
        {"content": '[{"toolResult": {"toolUseId": "c", "content": [{"text": "shipped"}]}}]'},
    ),
    ("gen_ai.choice", {"message": '[{"text": "Shipped."}]'}),
]


def otlp_value(value):
    if isinstance(value, dict):
        return {"kvlistValue": {"values": otlp_attributes(value)}}
    return (
        {"arrayValue": {"values": list(map(otlp_value, value))}}
        if isinstance(value, list)
        else {"stringValue": value}
    )


def otlp_attributes(attributes):
    return [
        {"key": key, "value": otlp_value(value)} for key, value in attributes.items() if value is not None
    ]


OTLP_SPAN = {"traceId": "t", "spanId": "s", "startTimeUnixNano": "1700000000000000000"}
MESSAGES = {"gen_ai.input.messages": HISTORY, "gen_ai.output.messages": [ANSWER]}
OTLP_LOG = {
    **OTLP_SPAN,
    "eventName": "gen_ai.client.inference.operation.details",
    "attributes": otlp_attributes(MESSAGES),
}
SPANS = [
    {
        "resourceSpans": [
            {"scopeSpans": [{"spans": [{**OTLP_SPAN, "attributes": otlp_attributes(MESSAGES)}]}]}
        ]
    },
    {"resourceLogs": [{"scopeLogs": [{"logRecords": [OTLP_LOG]}]}]},
    {
        "context": {"trace_id": "t", "span_id": "s"},
        "start_time": "2024-03-25T10:00:00Z",
        "attributes": MESSAGES,
    },
    span(1, flattened(HISTORY, "gen_ai.prompt") | flattened([ANSWER], "gen_ai.completion")),
    span(
        1,
        {"openinference.span.kind": "LLM", "input.value": '{"messages": ["Message(role=user)"]}'}
        | flattened(WRAPPED, "llm.input_messages")
        | flattened([{"message": ANSWER}], "llm.output_messages"),
    ),
    span(
        1,
        {
            "gen_ai.system": "gcp.vertex.agent",
            "gcp.vertex.agent.llm_request": json.dumps({"contents": GEMINI}),
            "gcp.vertex.agent.llm_response": '{"content": {"parts": [{"text": "Shipped."}]}}',
        },
    ),
    span(
        1,
        {
            "gen_ai.system": "openai",
            "ai.prompt.messages": json.dumps(HISTORY),
            "ai.response.text": "Shipped.",
        },
    ),
    span(
        1, {"gen_ai.operation.name": "chat"}, events=[{"name": n, "attributes": a} for n, a in BEDROCK_EVENTS]
    ),
]


@pytest.mark.parametrize("record", SPANS)
def test_span_conventions(record):
    log = read(record)
    assert (log.format, [outline(dialog) for dialog in log.dialogs]) == ("otel", [TOOL_LOOP])


def test_spans_without_content_say_what_to_switch_on():
    with pytest.raises(InputError, match=r"no dialogs found.*CAPTURE_MESSAGE_CONTENT"):
        read(span(1, {"gen_ai.operation.name": "chat"}))


def observation(second, input, output, kind="GENERATION", parent=None, name="find"):
    times = {"startTime": f"2024-03-25T10:00:{second:02}Z", "endTime": f"2024-03-25T10:00:{second + 1:02}Z"}
    place = {"id": str(second), "traceId": "t", "parentObservationId": parent and str(parent)}
    return {
        **place,
        **times,
        "type": kind,
        "name": name,
        "input": json.dumps(input),
        "output": json.dumps(output),
    }


def langchain(kind, content, **fields):
    return {"lc": 1, "id": ["langchain_core", "messages", kind], "kwargs": {"content": content, **fields}}


TOOL_USE = said("assistant", [{"type": "tool_use", "id": "c1", "name": "find", "input": {"id": "4471"}}])
CALL_AS_TEXT = json.dumps(CALL["tool_calls"])
TRACES = {
    "chat": [observation(1, [QUESTION], CALL), observation(5, HISTORY, {"choices": [{"message": ANSWER}]})],
    "tool's name as a role": [observation(1, [QUESTION, CALL, said("find", "shipped")], ANSWER)],
    "calls as text": [
        observation(1, [QUESTION], [said("assistant", CALL_AS_TEXT)]),
        observation(5, [QUESTION, said("tool", CALL_AS_TEXT), said("tool", "shipped")], [ANSWER]),
    ],
    "no history": [
        observation(1, QUESTION, TOOL_USE),
        {**observation(3, {"input": {"id": "4471"}}, None, "TOOL"), "output": "shipped"},
        observation(5, {"content": "role"}, ANSWER),
    ],
    "two instrumentations": [
        observation(1, [QUESTION], CALL),
        observation(2, "user: Where?", "None", parent=1),
        observation(5, HISTORY, ANSWER),
        observation(6, "user: Where?\ntool: shipped", "Shipped.", parent=5),
    ],
    "serialised objects": [
        observation(
            1,
            {"messages": [QUESTION]},
            {
                "messages": [
                    langchain("HumanMessage", "Where?"),
                    langchain("AIMessage", "", tool_calls=[{"name": "find", "args": {}, "id": "c1"}]),
                    langchain("ToolMessage", "shipped", tool_call_id="c1"),
                    langchain("AIMessage", "Shipped."),
                ]
            },
            "CHAIN",
        )
    ],
}


@pytest.mark.parametrize("observations", TRACES.values(), ids=TRACES)
def test_langfuse_traces(observations):
    trace = {"id": "t", "timestamp": "2024-03-25T10:00:00Z"}
    for record in (
        {"trace": trace, "observations": observations},
        {**trace, "observations": observations},
        {"data": observations},
    ):
        log = read(record)
        assert (log.format, [outline(dialog) for dialog in log.dialogs]) == ("langfuse", [TOOL_LOOP])


def test_a_langfuse_session_of_bare_traces():
    traces = [
        {"id": f"t{n}", "timestamp": f"2024-03-2{n}", "sessionId": "s", "input": question, "output": answer}
        for n, question, answer in [
            (2, '"yes"', {"answer": "Done."}),
            (1, {"args": ["yes"], "kwargs": {}}, "Sure?"),
        ]
    ]
    for record in ({"data": traces}, {"id": "s", "traces": traces}):
        assert exchanges(only(record)) == [("yes", "Sure?"), ("yes", "Done.")]


@pytest.mark.parametrize(
    ("output", "answer"),
    [('{"answer": "yes", "sure": true}', {"answer": "yes", "sure": True}), ('["a", "b"]', ["a", "b"])],
)
def test_a_models_structured_answer_stays_whole(output, answer):
    dialog = only({**observation(1, [QUESTION], None), "output": output})
    assert json.loads(dialog.turns[0].answer) == answer


@pytest.mark.parametrize(
    ("file", "called", "answer"),
    [
        ("langfuse/google-adk-2025-08-28.trace.json", ["say_hello"], "Hello Langfuse"),
        ("langfuse/langgraph-python-2025-08-22.trace.json", ["Web-Search"], "The search for"),
        ("langfuse/openai-agents-2025-09-30.trace.json", ["get_weather"], "The weather in Tokyo"),
        ("langfuse/vercel-aisdk-2025-11-17.trace.json", ["getWeather"], ""),
        ("otel/otel_genai_convention_spans.json", ["get_weather"] * 2, "The weather in Paris"),
        (
            "otel/openai_agents_genai_live_spans.json",
            ["ask_research_specialist", "ask_math_specialist"],
            "The",
        ),
    ],
)
def test_public_traces(shared, file, called, answer):
    log = read_log(shared / "formats" / file)
    [dialog] = log.dialogs
    [turn] = dialog.turns
    pairs = calls_with_results(turn.reply)
    assert log.format == file.partition("/")[0]
    assert [made.name for made, _ in pairs] == called
    assert all(made.id == result.tool_call_id for made, result in pairs)
    assert {tool.name for tool in dialog.tools} == set(called)
    assert turn.answer.startswith(answer)


def test_runs_of_one_trace_are_one_dialog():
    runs = [
        chat(n, [said("user", f"q{n}")], said("assistant", f"a{n}"), operation="invoke_agent") for n in (1, 5)
    ]
    assert exchanges(only(*runs)) == [("q1", "a1"), ("q5", "a5")]


def test_a_printed_result_does_not_replace_the_answer():
    trace = {"id": "t", "input": "Where?", "output": "RunResult(output='Shipped.')"}
    dialog = only({"trace": trace, "observations": [observation(1, [QUESTION], ANSWER)]})
    assert exchanges(dialog) == [("Where?", "Shipped.")]


@pytest.mark.parametrize("key", ["gen_ai.input.messages", "gen_ai.output.messages"])
def test_messages_that_were_cut_off_are_counted_and_never_read_as_text(key):
    whole, cut = conversation([("Where?", "Shipped."), ("When?", "Today.")])
    cut["attributes"][key] = cut["attributes"][key][:-9]
    log = read(whole, cut)
    assert exchanges(log.dialogs[0]) == [("Where?", "Shipped.")]
    assert any("broken JSON" in note for note in log.notes)


def test_tools_that_are_defined_on_an_agents_span_below_the_root():
    root = chat(1, [QUESTION], ANSWER, operation="invoke_agent", end=9)
    agent = span(2, {"gen_ai.tool.definitions": [{"name": "find"}]}, end=8, parent=1)
    assert [tool.name for tool in only(root, agent, chat(3, [QUESTION], ANSWER, parent=2)).tools] == ["find"]
