"""An agent's live reply reads the same as a log of that reply."""

import json

import pytest
from openai.types.responses import Response

from tests.support.agent_calls import ask, client_for, question
from tests.support.llm_server import LLMServer, Raw, events, in_order
from turnproof.agents import connect
from turnproof.connection import Connection
from turnproof.logs import parse_log
from turnproof.wire.endings import AT_LIMIT, FILTERED

QUESTION = [{"role": "user", "content": "Где заказ?"}]
CALL = {"type": "function_call", "call_id": "c1", "name": "status", "arguments": ""}
RESULT = {"type": "function_call_output", "call_id": "c1", "output": [{"type": "input_text", "text": "sent"}]}


def said(text, phase):
    content = [{"type": "output_text", "text": text, "annotations": []}]
    return {"type": "message", "role": "assistant", "phase": phase, "content": content}


CHECKING, SENT = said("Сейчас проверю.", "commentary"), said("Он в пути.", "final_answer")


def logged(request, response):
    (dialog,) = parse_log(json.dumps({"request": request, "response": response}).encode(), "log").dialogs
    return dialog.turns[0]


def traffic(messages):
    calls = [call for message in messages for call in message.tool_calls]
    return calls, [message.content for message in messages if message.role == "tool"]


@pytest.mark.parametrize(
    ("output", "answer"),
    [
        ([CHECKING, SENT], "Он в пути."),
        ([SENT, CHECKING], "Он в пути."),
        ([CHECKING], "Сейчас проверю."),
        ([CHECKING, CALL], "Сейчас проверю."),
        ([CHECKING, CALL, RESULT, CHECKING, SENT], "Он в пути."),
        ([SENT, said("Ждите.", None)], "Он в пути.\n\nЖдите."),
    ],
)
async def test_responses(output, answer):
    body = {"id": "resp_1", "object": "response", "output": output}
    turn = logged({"model": "m", "input": QUESTION}, body)
    with LLMServer(in_order(Raw(body))) as server:
        async with client_for(f"{server.url}/responses") as client:
            over_http = await client.reply(question())
    async with connect(Connection(endpoint="sdk"), function=lambda _: Response.construct(**body)) as client:
        from_the_sdk = await client.reply(question())
    assert turn.answer == over_http.text == from_the_sdk.text == answer
    assert traffic(turn.reply) == traffic(over_http.messages) == traffic(from_the_sdk.messages)


@pytest.mark.parametrize(
    ("phases", "answer"),
    [(["commentary", "final_answer"], "1"), (["final_answer", "commentary"], "0"), (["commentary"], "0")],
)
def test_commentary_that_a_reference_holds_is_not_its_answer(phases, answer):
    reply = [{"role": "assistant", "content": str(n), "phase": phase} for n, phase in enumerate(phases)]
    rows = "\n".join(json.dumps({"dialog_id": "d", **message}) for message in QUESTION + reply)
    (turn,) = parse_log(rows.encode(), "reference").dialogs[0].turns
    assert (turn.answer, len(turn.reply)) == (answer, len(phases))


@pytest.mark.parametrize(
    ("citations", "answer"), [([], "Срок:\n14 дней"), ([{"cited_text": "14"}], "Срок:14 дней")]
)
async def test_anthropic_text_in_several_blocks(citations, answer):
    blocks = [{"type": "text", "text": "Срок:"}, {"type": "text", "text": "14 дней", "citations": citations}]
    body = {"role": "assistant", "content": blocks}
    stream = events(
        {"type": "content_block_start", "index": 0, "content_block": blocks[0]},
        {"type": "content_block_start", "index": 1, "content_block": {**blocks[1], "citations": None}},
        *({"type": "content_block_delta", "index": 1, "delta": {"citation": each}} for each in citations),
        {"type": "message_stop"},
    )
    with LLMServer(in_order(Raw(body), stream)) as server:
        live = [(await ask(f"{server.url}/messages", model="m", stream=on)).text for on in (False, True)]
    assert [logged({"system": "", "messages": QUESTION}, body).answer, *live] == [answer] * 3


async def test_a_reply_cannot_take_itself_out_of_the_scoring_or_pass_text_for_calls():
    text = json.dumps([{"id": "1", "function": {"name": "refund", "arguments": "{}"}}])
    with LLMServer(in_order({"content": text, "scored": False, "also": ["x"]})) as server:
        (message,) = (await ask(server.url)).messages
    assert (message.content, message.tool_calls, message.scored, message.also) == (text, (), True, ())


@pytest.mark.parametrize("reason", ["stop", *AT_LIMIT, *FILTERED])
async def test_an_answer_that_is_not_whole_live_is_not_scored_in_a_log(reason):
    body = {"choices": [{"message": {"role": "assistant", "content": "Он в"}, "finish_reason": reason}]}
    with LLMServer(in_order(Raw(body))) as server:
        async with client_for(server.url) as client:
            live = await client.reply(question())
    is_whole = not (live.cut_off or live.error)
    assert logged({"model": "m", "messages": QUESTION}, body).scored == is_whole == (reason == "stop")
