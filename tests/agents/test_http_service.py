from urllib.parse import parse_qs

import pytest

from tests.support.agent_calls import ask, client_for, converse, question
from tests.support.llm_server import LLMServer, Raw, events, in_order, unused_url
from turnproof.agents import Usage
from turnproof.errors import InputError, ServiceError

AWKWARD = 'Он сказал: "да"\\n\n&admin=1#{{ api_key }} ${KEY} 100%'
BODY = {"body": {"text": "{{ message }}"}}


async def answer_of(response, **options):
    with LLMServer(in_order(response)) as server:
        return await ask(server.origin, protocol="http", options=BODY | options, retries=0)


async def test_the_user_s_text_stays_a_value():
    options = {
        "body": {"q": "{{message}}", "nested": [{"prompt": "User: {{ message }}"}], "n": 1},
        "query": {"text": "{{ message }}", "key": "{{ api_key }}"},
        "answer": "reply",
    }
    with LLMServer(in_order(Raw({"reply": "Hello"}))) as server:
        async with client_for(
            f"{server.origin}/chats/{{{{ conversation_id }}}}/send?v=2",
            protocol="http",
            options=options,
            headers={"X-Session": "{{ conversation_id }}"},
            api_key_env="KEY",
            environ={"KEY": "secret-key"},
        ) as client:
            assert await converse(client, [AWKWARD], "я?1") == ["Hello"]
    (seen,) = server.seen
    assert seen.body == {"q": AWKWARD, "nested": [{"prompt": f"User: {AWKWARD}"}], "n": 1}
    assert (seen.path, seen.query) == ("/chats/я?1/send", {"v": "2", "text": AWKWARD, "key": "secret-key"})
    assert seen.headers.getall("X-Session") == ["%D1%8F%3F1"]
    assert "Authorization" not in seen.headers
    assert client.keeps_history


async def test_forms_and_get_requests():
    with LLMServer(in_order(Raw({"reply": "Hello"}))) as server:
        for place in ("form", "query"):
            options = {place: {"text": "{{ message }}"}, "answer": "reply"}
            await ask(server.origin, question(AWKWARD), protocol="http", options=options)
    form, get = server.seen
    assert (form.method, parse_qs(form.body)) == ("POST", {"text": [AWKWARD]})
    assert (get.method, get.query) == ("GET", {"text": AWKWARD})


async def test_a_service_that_is_sent_the_history_keeps_none():
    body = {"id": "{{ conversation_id }}", "history": "{{ history }}", "text": "{{ message }}"}
    with LLMServer(in_order(Raw({"reply": "Hello"}))) as server:
        async with client_for(
            server.origin, protocol="http", options={"body": body, "answer": "reply"}
        ) as client:
            await converse(client, ["one", "two"])
    history = [{"role": "user", "content": "one"}, {"role": "assistant", "content": "Hello"}]
    assert server.requests[1] == {"id": "c1", "history": history, "text": "two"}
    assert not client.keeps_history


@pytest.mark.parametrize(
    ("response", "options", "texts"),
    [
        (Raw({"a": [{"t": "One"}, {"t": "Two"}]}), {"answer": "a[*].t"}, ["One", "Two"]),
        (Raw({"a": [{"t": "One"}, {"t": "Two"}]}), {"answer": "$.a.1.t"}, ["Two"]),
        (Raw({"ответ": {"ok": 1}}), {"answer": '"ответ"'}, ['{"ok": 1}']),
        (Raw("Привет", headers={"Content-Type": "text/plain"}), {"answer": "@"}, ["Привет"]),
        (events({"d": "Hel"}, {"other": 1}, {"d": "lo"}, "[DONE]"), {"answer": "d"}, ["Hello"]),
        (events("It is", " 5", ("end", "-")), {"answer": "event == 'message' && data"}, ["It is 5"]),
        (
            events({"d": "O"}, {"d": "ne", "last": True}, {"d": "Two"}, ("end", {})),
            {"answer": "d", "message_end": "last", "done": "event == 'end'"},
            ["One", "Two"],
        ),
    ],
)
async def test_finding_the_answer(response, options, texts):
    reply = await answer_of(response, **options)
    assert [message.content for message in reply.messages] == texts


@pytest.mark.parametrize(
    ("response", "options", "problem"),
    [
        (Raw({"text": "Hello"}), {}, 'nothing at d in the answer: {"text": "Hello"}'),
        (Raw({"d": "Sorry", "fault": "db is down"}), {"error": "fault"}, "db is down"),
        (Raw("<p>Hello</p>", headers={"Content-Type": "text/html"}), {"answer": "@"}, "not valid JSON"),
        (events({"d": "Hel"}), {"done": "finished"}, "stream ended"),
        (events({"d": "Hel"}, '{"d": "l'), {}, "stream ended"),
        (events({"d": "Hel"}, ("error", "crashed")), {}, "crashed"),
    ],
)
async def test_what_is_no_answer(response, options, problem):
    assert problem in (await answer_of(response, **{"answer": "d", **options})).error


@pytest.mark.parametrize(
    ("options", "problem"),
    [
        ({"answer": None}, "needs the option answer"),
        ({"answer": "a[["}, "not a JMESPath"),
        ({"body": {"text": "{{ mesage }}"}}, "Unknown placeholder 'mesage'"),
        ({"body": {"text": "Hi"}}, "what the user says"),
        ({"body": '{"text": "{{ message }}"}'}, "as a mapping"),
        ({"query": "q={{ message }}"}, "must be a mapping"),
        ({"query": {"id": "{{ their_id }}"}}, "option their_id"),
        ({"query": {"key": "{{ api_key }}"}}, "api_key_env"),
        ({"method": "SEND IT"}, "method"),
    ],
)
async def test_a_bad_description_is_refused(options, problem):
    with pytest.raises(InputError, match=problem):
        await ask(unused_url(), protocol="http", options={**BODY, "answer": "d", **options})


@pytest.mark.parametrize(("path", "channel"), [("", "rest"), ("/webhooks/shop/webhook", "shop")])
async def test_rasa(path, channel):
    said = [
        {"recipient_id": "c1", "text": "Hey"},
        {"recipient_id": "c1", "image": "a.jpg"},
        {"text": "Well?"},
    ]
    with LLMServer(in_order(Raw(said), Raw([]))) as server:
        async with client_for(f"rasa:{server.origin}{path}") as client:
            assert await converse(client, ["one", "two"]) == ["Hey\n\nWell?", "empty answer"]
    assert server.seen[0].path == f"/webhooks/{channel}/webhook"
    assert server.requests == [{"sender": "c1", "message": "one"}, {"sender": "c1", "message": "two"}]


def dify_stream(*pieces, end=True):
    usage = {"prompt_tokens": 7, "completion_tokens": 2}
    ending = [{"event": "message_end", "conversation_id": "theirs", "metadata": {"usage": usage}}] * end
    stream = events(
        *({"event": e, "answer": text, "conversation_id": "theirs"} for e, text in pieces), *ending
    )
    stream.body = "event: ping\n\n" + stream.body
    return stream


@pytest.mark.parametrize(
    "pieces",
    [
        [("message", "Hel"), ("message", "lo")],
        [("agent_thought", "Hm"), ("agent_message", "Hel"), ("agent_message", "lo")],
        [("agent_message", "Hel"), ("agent_message", "lo"), ("message", "Hello")],
        [("message", "Something rude"), ("message_replace", "Hello")],
    ],
)
async def test_dify(pieces):
    with LLMServer(in_order(dify_stream(*pieces))) as server:
        async with client_for(f"dify:{server.url}", options={"body": {"inputs": {"shop": "A"}}}) as client:
            assert await converse(client, ["one", "two"]) == ["Hello", "Hello"]
            assert (await client.reply(question("three", "c2"))).usage == Usage(7, 2)
    assert server.seen[0].path == "/v1/chat-messages"
    assert [(b["query"], b["user"], b["conversation_id"], b["inputs"]) for b in server.requests] == [
        ("one", "c1", "", {"shop": "A"}),
        ("two", "c1", "theirs", {"shop": "A"}),
        ("three", "c2", "", {"shop": "A"}),
    ]


async def test_dify_failures():
    spent = events({"event": "error", "status": 400, "code": "provider_quota_exceeded", "message": "Spent"})
    with LLMServer(in_order(dify_stream(("message", "Hel"), end=False), spent)) as server:
        assert "stream ended" in (await ask(f"dify:{server.url}")).error
        with pytest.raises(ServiceError, match="quota"):
            await ask(f"dify:{server.url}")


async def test_settings_that_the_template_has_no_place_for_are_named():
    options = {"body": {"text": "{{ message }}", "t": "{{ temperature }}"}, "answer": "text"}
    with LLMServer(in_order(Raw({"text": "Hello"}))) as server:
        async with client_for(server.url, protocol="http", options=options) as client:
            await client.reply(question(temperature=0, seed=1))
    assert client.dropped_parameters == {"seed"}
