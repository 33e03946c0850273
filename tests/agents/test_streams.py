"""How services frame their answers, read with the protocol http and with its presets."""

import asyncio
import json

import pytest

from tests.support.agent_calls import ask, client_for, converse, question
from tests.support.llm_server import LLMServer, Raw, events, in_order, unused_url
from turnproof.dialog import Message, ToolCall
from turnproof.errors import InputError
from turnproof.logs import parse_log

BODY = {"body": {"text": "{{ message }}"}}
SSE, TEXT = {"Content-Type": "text/event-stream"}, {"Content-Type": "text/plain"}
CALL = ToolCall("c7", "status", '{"id":7}')


def lines(*items, content_type="application/json"):
    text = "".join((item if isinstance(item, str) else json.dumps(item)) + "\n" for item in items)
    return Raw(text, headers={"Content-Type": content_type})


def parts(*items):
    return lines(*items, content_type="text/plain; charset=utf-8")


async def reply_to(response, protocol="http", **options):
    with LLMServer(in_order(response)) as server:
        options = BODY | options if protocol == "http" else options
        return await ask(server.origin, protocol=protocol, options=options, retries=0)


@pytest.mark.parametrize(
    ("response", "options", "text"),
    [
        (lines({"d": "Hel"}, "", {"d": "lo"}), {"answer": "d"}, "Hello"),
        (lines({"d": "Hel"}, {"d": "lo"}, content_type="text/event-stream"), {"answer": "d"}, "Hello"),
        (lines('"Hel"', '"lo"', content_type="application/x-ndjson"), {"answer": "data"}, "Hello"),
        (
            Raw('\ufeff: hi\r\ndata: {"d": "Hel"}\r\n\r\ndata: {"d": "lo"}', headers=TEXT),
            {"answer": "d"},
            "Hello",
        ),
        (Raw('[\n{"d": "Hello"}\n]'), {"answer": [0]}, '{"d": "Hello"}'),
        (parts('f:{"messageId":"m"}', 'g:"Hm"', '0:"При"', '0:"вет"', "d:{}"), {"answer": "@"}, "Привет"),
        (events('0:"Hel"', '0:"lo"'), {"answer": "data"}, "Hello"),
        (Raw("1:30 or 2:00\n[1] Timetable", headers=TEXT), {"answer": "@"}, "1:30 or 2:00\n[1] Timetable"),
        (Raw("[1] a [2]\n[3] b", headers=TEXT), {"answer": "@"}, "[1] a [2]\n[3] b"),
        (Raw(": " * 200 + ")", headers=TEXT), {"answer": "@"}, ": " * 200 + ")"),
        (events("Say ", '"yes"', " ", "[1]", "true"), {"answer": "data"}, 'Say "yes" [1]true'),
        (
            events('"Hel"', '"lo"', "END"),
            {"answer": "data != 'END' && data", "done": "data == 'END'"},
            "Hello",
        ),
        (events('"Hel"', '"lo"', "[DONE]"), {"answer": "@", "done": "data == '[DONE]'"}, "Hello"),
        (
            Raw("data: Hello\n\nevent: end\n\n", headers=SSE),
            {"answer": "data", "done": "event == 'end'"},
            "Hello",
        ),
        (events([{"d": "Hel"}, {}], [{"d": "lo"}, {}]), {"answer": "data[0].d"}, "Hello"),
        (events([{"d": "Hel"}, {}], [{"d": "lo"}, {}]), {"answer": "[0].d"}, "Hello"),
        (events({"all": "Hel"}, {"all": "Hello"}, {}), {"replace": "all"}, "Hello"),
        (events({"d": "Rude"}, {"all": "Hel"}, {"d": "lo"}), {"answer": "d", "replace": "all"}, "Hello"),
        (events({"result": {"ok": 1}}), {"answer": "result"}, '{"ok": 1}'),
    ],
)
async def test_framings(response, options, text):
    reply = await reply_to(response, **options)
    assert (reply.error, reply.text) == (None, text)


@pytest.mark.parametrize(
    ("response", "options", "problem"),
    [
        (events({"d": "Hel"}, "[DONE]"), {"done": "finished"}, "stream ended"),
        (events({"d": "Hel"}, {"type": "error", "errorText": "Timed out"}, "[DONE]"), {}, "Timed out"),
        (lines({"d": "Hel"}, {"type": "error", "content": "Timed out"}), {}, "Timed out"),
        (lines({"d": "Hel"}, {"error": "Timed out"}), {}, "Timed out"),
        (Raw('data: {"d": "Hel"}\n\nevent: error\n\n', headers=SSE), {}, "error in the answer"),
        (lines({"d": "Hel"}, '{"d": "l'), {}, "stream ended"),
        (events({"d": "Hel"}, {"finish_reason": "content_filter"}), {}, "content filter"),
        (parts('0:"Hel"', '3:"Timed out"'), {"answer": "@"}, "Timed out"),
        (events('"Hel"', '"l'), {"answer": "data"}, "stream ended"),
        (parts("f:{}", '0:"Hel"'), {"answer": "@"}, "stream ended"),
        (parts('0:"Hel"', '0:"l'), {"answer": "@"}, "stream ended"),
        (parts('0:"Hel"', 'd:{"finishReason":"error"}'), {"answer": "@"}, "broke off"),
        (events({"d": "Hel"}, {"d": "lo"}), {"answer": "@"}, "nothing at @"),
        (parts({"d": "Hel"}, {"d": "lo"}), {"answer": "@"}, "nothing at @"),
        (events({"d": {"t": "Hel"}}, {"d": {"t": "lo"}}), {}, "objects in the stream"),
        (events([{"d": "Hello"}]), {"answer": "data"}, "objects in the stream"),
        (events({"d": "Hello"}), {"answer": "event == 'message' && @"}, "objects in the stream"),
    ],
)
async def test_neither_half_an_answer_nor_a_frame_is_an_answer(response, options, problem):
    reply = await reply_to(response, **{"answer": "d", **options})
    assert problem in reply.error
    assert not reply.messages


@pytest.mark.parametrize("end", ["[DONE]", ("end", ""), {"type": "done"}, {"done": True}])
async def test_a_service_that_marks_its_end_is_held_to_that(end):
    with LLMServer(in_order(events({"d": "Hello"}, end), events({"d": "Hel"}))) as server:
        async with client_for(server.url, protocol="http", options=BODY | {"answer": "d"}) as client:
            whole, half = await converse(client, ["one", "two"])
    assert whole == "Hello"
    assert "stream ended" in half


@pytest.mark.parametrize(
    "text",
    ["Thanks for waiting. Have a good day", "Готово. Хорошего дня", "Что-нибудь ещё? Я на связи", "If,"],
)
async def test_the_words_of_a_stream_with_no_end_mark_do_not_decide_whether_it_is_whole(text):
    reply = await reply_to(events(*({"d": piece} for piece in text.partition(" "))), answer="d")
    assert (reply.error, reply.text) == (None, text)


def piece(text, finish=None):
    return {"choices": [{"delta": {"content": text}, "finish_reason": finish}]}


@pytest.mark.parametrize("headers", [SSE, TEXT])
@pytest.mark.parametrize(
    ("answer", "body", "rest"),
    [
        ("data", "data: Su pedido\n\ndata:  llega el", "\n"),
        ("data", "data: Su pedido\r\rdata:  llega el", "\r"),
        ("data", "data: Su pedido\n\nda", "ta:  llega el\n\ndata: [DONE]"),
        ("d", 'data: {"d": "Su pedido"}\n\ndata: {', '"d": " llega el"}'),
        ("d", 'data: {"d": "Su pedido"}\n\nid: 2', '\ndata: {"d": " llega el"}\n\n: bye'),
        ("d", events({"d": "Su pedido llega el", "done": False}).body, events({"done": True}).body),
        (
            "choices[0].delta.content",
            events(piece("Su pedido llega el")).body,
            events(piece("", "stop")).body,
        ),
    ],
)
async def test_a_stream_that_stops_inside_an_event_or_promises_more_is_cut(answer, body, rest, headers):
    assert "stream ended" in (await reply_to(Raw(body, headers=headers), answer=answer)).error
    assert (await reply_to(Raw(body + rest, headers=headers), answer=answer)).text == "Su pedido llega el"


@pytest.mark.parametrize(
    ("framing", "rest"),
    [(b"Transfer-Encoding: chunked\r\n\r\n1a\r\n", b"\r\n0\r\n\r\n"), (b"Content-Length: 27\r\n\r\n", b"\n")],
)
@pytest.mark.parametrize("is_dropped", [True, False])
async def test_a_connection_that_drops_between_events_is_an_error(framing, rest, is_dropped):
    async def serve(reader, writer):
        await reader.readuntil(b'"}')
        head = b"HTTP/1.1 200 OK\r\nContent-Type: text/event-stream\r\n"
        writer.write(head + framing + b"data: Su pedido llega el\n\n" + (b"" if is_dropped else rest))
        writer.close()

    async with await asyncio.start_server(serve, "127.0.0.1", 0) as server:
        url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
        reply = await ask(url, protocol="http", options=BODY | {"answer": "data"}, retries=0)
    assert "connection broke" in reply.error if is_dropped else reply.text == "Su pedido llega el"


def dify(event, **fields):
    return {"event": event, **fields}


def item(content):
    return {"type": "item", "content": content}


BEGIN, END = {"type": "begin"}, {"type": "end"}
FINISHED = dify("workflow_finished", data={"status": "succeeded", "error": None})
HUMAN = {"type": "human", "content": "Hi"}
HELLO = {"type": "ai", "content": [{"type": "thinking", "thinking": "Hm"}, {"type": "text", "text": "Hello"}]}


def chunk(content, kind="AIMessageChunk"):
    return {"type": kind, "content": content}


@pytest.mark.parametrize(
    ("protocol", "response"),
    [
        ("rasa", Raw([{"custom": {"text": "Hello"}}, {"image": "a.jpg"}])),
        ("dify", events(dify("message", answer="Hello"), FINISHED)),
        (
            "dify",
            events(
                dify("message", answer="Rude"),
                FINISHED,
                dify("message_replace", answer="Hello"),
                dify("message_end"),
            ),
        ),
        (
            "dify",
            events(
                dify("message_replace", answer="No"),
                dify("message_replace", answer="Hello"),
                dify("message_end"),
            ),
        ),
        ("dify", events(dify("workflow_finished", data={"outputs": {"answer": "Hello"}}))),
        ("n8n", Raw({"output": "Hello"})),
        ("n8n", Raw([{"output": "Hello"}])),
        ("n8n", lines(BEGIN, END, BEGIN, item("Hel"), item("lo"), END)),
        ("n8n", lines(BEGIN, item("Hello"), END, BEGIN, item('{"output": "Hello"}'), END)),
        ("langserve", Raw({"output": "Hello"})),
        ("langserve", Raw({"output": HELLO})),
        ("langserve", Raw({"output": {"answer": "Hello", "context": []}})),
        ("langserve", events(("data", {"actions": []}), ("data", {"output": "Hello"}), ("end", ""))),
        (
            "langserve",
            events(("data", chunk("Hel")), ("data", chunk([{"type": "text", "text": "lo"}])), ("end", "")),
        ),
        ("langgraph", Raw({"messages": [HUMAN, HELLO]})),
        ("langgraph", Raw({"messages": [HUMAN], "__interrupt__": [{"value": "Hello"}]})),
        ("langgraph", events(("values", {"messages": [HUMAN]}), ("values", {"messages": [HUMAN, HELLO]}))),
        ("langgraph", events(("messages", [chunk("sent", "tool"), {}]), ("messages", [chunk("Hello"), {}]))),
        ("langgraph", events(("messages/partial", [chunk("Hel")]), ("messages/partial", [chunk("Hello")]))),
        ("vercel", Raw("Hello", headers=TEXT)),
        ("ag-ui", events({"type": "TEXT_MESSAGE_CHUNK", "delta": "Hello"}, {"type": "RUN_FINISHED"})),
    ],
)
async def test_presets(protocol, response):
    reply = await reply_to(response, protocol)
    assert (reply.error, reply.text) == (None, "Hello")


@pytest.mark.parametrize(
    ("protocol", "response", "problem"),
    [
        (
            "dify",
            events(
                dify("message", answer="Hel"),
                dify("workflow_finished", data={"status": "failed", "error": "Down"}),
            ),
            "Down",
        ),
        ("n8n", lines(BEGIN, item("One"), END, BEGIN, item("Tw")), "stream ended"),
        ("n8n", Raw({"message": "Workflow was started"}), "nothing at"),
        ("langgraph", Raw({"__error__": {"error": "KeyError", "message": "Down"}}), "Down"),
        ("langgraph", Raw({"messages": [HUMAN, HELLO, HUMAN]}), "empty answer"),
        ("vercel", events({"type": "text-delta", "delta": "Hel"}, {"type": "abort"}, "[DONE]"), "abort"),
        (
            "ag-ui",
            events(
                {"type": "TEXT_MESSAGE_CONTENT", "delta": "Hel"}, {"type": "RUN_ERROR", "message": "Down"}
            ),
            "Down",
        ),
    ],
)
async def test_presets_failures(protocol, response, problem):
    assert problem in (await reply_to(response, protocol)).error


async def test_a_rasa_answer_with_no_text_is_its_payload():
    assert (await reply_to(Raw([{"custom": {"map": "Oslo"}}]), "rasa")).text == '{"map": "Oslo"}'


async def test_an_answer_at_the_token_limit_is_marked():
    stream = events({"type": "text-delta", "delta": "Hel"}, {"type": "finish", "finishReason": "length"})
    assert (await reply_to(stream, "vercel")).cut_off


VERCEL_CALL = [
    {"type": "text-delta", "delta": "Looking"},
    {"type": "tool-input-available", "toolCallId": "c7", "toolName": "status", "input": {"id": 7}},
]
AG_UI_CALL = [
    {"type": "TEXT_MESSAGE_CONTENT", "delta": "Looking"},
    {"type": "TOOL_CALL_START", "toolCallId": "c7", "toolCallName": "status"},
    {"type": "TOOL_CALL_ARGS", "toolCallId": "c7", "delta": '{"id"'},
    {"type": "TOOL_CALL_CHUNK", "delta": ":7}"},
]
GRAPH_CALL = {
    "type": "ai",
    "content": "Looking",
    "tool_calls": [{"id": "c7", "name": "status", "args": {"id": 7}}],
}
GRAPH_TURN = [
    HUMAN,
    GRAPH_CALL,
    {"type": "tool", "content": "sunny", "tool_call_id": "c7", "name": "status"},
    HELLO,
]
TURN = [("Looking", (CALL,)), ("sunny", ()), ("Hello", ())]


@pytest.mark.parametrize(
    ("protocol", "responses"),
    [
        (
            "vercel",
            [
                events(
                    *VERCEL_CALL,
                    {"type": "tool-output-available", "toolCallId": "c7", "output": "sunny"},
                    {"type": "text-delta", "delta": "Hello"},
                    {"type": "finish"},
                )
            ],
        ),
        (
            "vercel",
            [
                events(*VERCEL_CALL, {"type": "finish"}),
                events({"type": "text-delta", "delta": "Hello"}, {"type": "finish"}),
            ],
        ),
        (
            "vercel-4",
            [
                parts(
                    '0:"Looking"',
                    '9:{"toolCallId":"c7","toolName":"status","args":{"id":7}}',
                    'a:{"toolCallId":"c7","result":"sunny"}',
                    '0:"Hello"',
                    "d:{}",
                )
            ],
        ),
        (
            "ag-ui",
            [
                events(
                    *AG_UI_CALL,
                    {"type": "TOOL_CALL_RESULT", "toolCallId": "c7", "content": "sunny"},
                    {"type": "TEXT_MESSAGE_CONTENT", "delta": "Hello"},
                    {"type": "RUN_FINISHED"},
                )
            ],
        ),
        ("langgraph", [Raw({"messages": GRAPH_TURN})]),
        ("langgraph", [Raw({"messages": GRAPH_TURN[:2]}), Raw({"messages": GRAPH_TURN})]),
    ],
)
async def test_calls_that_the_agent_runs_and_calls_that_it_leaves_to_us(protocol, responses):
    with LLMServer(in_order(*responses)) as server:
        reply = await ask(f"{protocol}:{server.origin}")
    assert [(message.content, message.tool_calls) for message in reply.messages] == TURN
    assert server.count == len(responses)
    assert ("sunny" in json.dumps(server.requests[-1])) == (len(responses) > 1)


async def test_a_key_in_a_tool_s_error_is_hidden():
    failed = {"type": "tool-output-error", "toolCallId": "c7", "errorText": "Bad key sk-very-secret"}
    stream = events(*VERCEL_CALL, failed, {"type": "text-delta", "delta": "Sorry"}, {"type": "finish"})
    with LLMServer(in_order(stream)) as server:
        reply = await ask(f"vercel:{server.origin}", api_key_env="KEY", environ={"KEY": "sk-very-secret"})
    assert (reply.messages[1].content, reply.messages[1].error) == ("Bad key ***", "Bad key ***")


async def test_a_call_is_not_answered_where_the_request_has_no_place_for_its_result():
    with LLMServer(in_order(events({"tool": {"name": "status"}}))) as server:
        reply = await ask(server.url, protocol="http", options=BODY | {"answer": "d", "call": "tool"})
    assert (reply.messages[0].tool_calls[0].name, server.count) == ("status", 1)


@pytest.mark.parametrize("keeps_history", [False, True])
async def test_a_thread_is_reused_only_by_an_agent_that_keeps_the_history(keeps_history):
    answer = events({"type": "TEXT_MESSAGE_CHUNK", "delta": "Hello"}, {"type": "RUN_FINISHED"})
    with LLMServer(in_order(answer)) as server:
        async with client_for(f"ag-ui:{server.origin}", keeps_history=keeps_history) as client:
            await converse(client, ["one", "two"])
    first, second = server.requests
    assert (first["threadId"] == second["threadId"]) == keeps_history
    assert len(second["messages"]) == (1 if keeps_history else 3)


async def test_a_preset_without_an_id_cannot_keep_the_history():
    with pytest.raises(InputError, match="needs an id"):
        await ask(f"langgraph:{unused_url()}", question([Message("user", "Hi")]), keeps_history=True)


def test_a_path_that_starts_with_a_bracket_on_the_command_line(turnproof, tmp_path):
    log = [{"role": "user", "content": "Hi"}, {"role": "assistant", "content": "?"}]
    (tmp_path / "log.json").write_text(json.dumps({"messages": log}))
    options = "--option", f"body={json.dumps(BODY['body'])}", "--option", "answer=[0].output"
    with LLMServer(in_order(Raw([{"output": "Hello"}]))) as server:
        target = "--agent-endpoint", server.url, "--protocol", "http"
        assert turnproof("record", "log.json", "-o", "new.jsonl", *target, *options)[0] == 0
    assert parse_log((tmp_path / "new.jsonl").read_bytes(), "new").dialogs[0].turns[0].answer == "Hello"


@pytest.mark.parametrize(
    ("name", "protocol", "options"),
    [
        ("vercel-v4.txt", "http", {"answer": "@"}),
        ("vercel-v4.txt", "vercel", {}),
        ("langserve.sse", "http", {"answer": "event == 'data' && data", "done": "event == 'end'"}),
        ("langserve.sse", "langserve", {}),
        ("dify-no-message-end.sse", "dify", {}),
        ("n8n-stream.ndjson", "http", {"answer": "type == 'item' && content"}),
        ("n8n-stream.ndjson", "n8n", {}),
        ("n8n-plain.json", "n8n", {}),
        ("rasa-custom.json", "rasa", {}),
    ],
)
async def test_responses_from_public_bug_reports(shared, name, protocol, options):
    headers = {"sse": SSE, "txt": TEXT}.get(name.rpartition(".")[2], {})
    response = Raw((shared / "reported" / name).read_bytes(), headers=headers)
    assert (await reply_to(response, protocol, **options)).text == "It arrives on Friday."
