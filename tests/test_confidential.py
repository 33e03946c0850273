import json

import pytest

from tests.support import planted
from tests.support.llm_server import LLMServer, error
from turnproof.agents.answer_paths import OPTIONS
from turnproof.agents.secrets import Secrets
from turnproof.agents.transport import parse_url
from turnproof.confidential import secrets_in
from turnproof.connection import Connection, public_url
from turnproof.suite import overridden


@pytest.mark.parametrize(
    "url",
    [
        "demo:v1",
        "python:shop.agent:Reply2",
        "python:acme_shop_support_bot.agents.orders:reply",
        "http://[::1]:8000/v1",
        "anthropic:https://api.anthropic.com/v1/messages",
        "https://generativelanguage.googleapis.com/v1beta/openai/",
        "https://shop.openai.azure.com/openai/deployments/gpt-4o-mini?api-version=2024-10-21",
        "http://rasa:5005/webhooks/rest/webhook",
        "https://ngw.devices.sberbank.ru:9443/api/v2/oauth",
        "http://tools/cancel_order",
        "a2a:http://localhost:9999/.well-known/agent-card.json",
        "https://bedrock-runtime.us-east-1.amazonaws.com/openai/v1/chat/completions",
        "https://dashscope.aliyuncs.com/compatible-mode/v1",
        "dify:http://shop-agent2.staging.svc.cluster.local/v1/chat-messages",
        "http://192.168.100.200:8000/v1",
        "http://shop/заказы/{{ conversation_id }}?q={{ message }}&lang=ru",
    ],
)
def test_an_ordinary_address_is_shown_whole(url):
    assert public_url(url) == url


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("http://TOKEN@host/v1", "http://host/v1"),
        ("http://ann:pa/ss#w?rd@host/v1", "http://host/v1"),
        ("openai:http://ann:p@ss@host:80/v1", "openai:http://host:80/v1"),
        ("ann:pass@host/v1", "host/v1"),
        ("http://host:80/v1?to=ann@shop&bare&sig=YQ==#frag", "http://host:80/v1?to=***&***&sig=***#***"),
        ("http://host?YWJjZA==", "http://host?***"),
        ("http://host/bot123456:AAHx/send", "http://host/***/send"),
        ("http://host/0b9f1c52-7a4e-4f0a-9c1d-2f6e8a7b3c4d/chat", "http://host/***/chat"),
        ("http://host/qzkxvbwn/v1", "http://host/***/v1"),
        ("http://host/my-secret-path/v1", "http://host/***/v1"),
        ("http://host/webhook/open-sesame", "http://host/webhook/***"),
        ("http://host/swordfish/v1", "http://host/***/v1"),
        ("http://host/api/correct-horse-battery/chat", "http://host/api/***/chat"),
        ("http://host/сезамоткройся", "http://host/***"),
        ("https://eo1x9k2m4p7q.m.hooks.example/v1", "https://***.m.hooks.example/v1"),
        ("https://quiet-river-apple-moon.tunnel.example:8443", "https://***.tunnel.example:8443"),
        ("a2a:https://api.QzKxVbWnRt.example.com", "a2a:https://api.***.example.com"),
        ("http://host/chat;jsessionid=abc", "http://host/***"),
    ],
)
def test_all_else_in_an_address_is_hidden(url, shown):
    assert public_url(url) == shown


def test_a_token_in_a_host_is_hidden_in_errors_and_not_in_an_answer_s_link():
    secrets = Secrets({})
    host = parse_url("https://Eo1X9k2M4p7q.hooks.example/v1", secrets).host
    assert secrets.scrub_error(f"the host {host} is not known") == "the host ***.hooks.example is not known"
    assert secrets.scrub_answer(f"See https://{host}/track") == f"See https://{host}/track"


def test_values_are_secret_unless_known_to_be_harmless():
    harmless = {
        "api_key_env": "SHOP_KEY",
        "headers": {"Accept": "text/plain", "Authorization": "Bearer ${KEY}", "Cookie": "a=${A}; b=${B}"},
        "options": {
            "answer": ["reply.text"],
            "ca_file": "ca.pem",
            "proxy": "http://proxy:3128",
            "body": {"q": "{{ message }}", "max_tokens": 100_000, "mode": "quick", "cache": True},
        },
    }
    assert secrets_in(harmless) == []
    unknown = {
        "api_key_env": "gsk_4a",
        "headers": {"X-Team": "b", "Cookie": "a=${A}; b=c"},
        "options": {"new": "d", "proxy": "ann:e@proxy", "body": {"pin": 1234, "auth": [{"type": "f"}]}},
    }
    assert {each.value for each in secrets_in(unknown)} == {
        "gsk_4a",
        "b",
        "a=${A}; b=c",
        "d",
        "ann:e@proxy",
        1234,
        "f",
    }


def test_the_paths_into_an_answer_are_harmless():
    assert secrets_in({"options": dict.fromkeys(OPTIONS, "reply.text")}) == []


def test_another_server_gets_no_key_of_the_options():
    options = {
        "proxy": "http://ann:pass@proxy",
        "query": {"key": "k"},
        "body": {"shop": "Ромашка", "auth": ["a", "b"]},
    }
    own = Connection(endpoint="http://shop/v1", options=options)
    assert overridden(own, endpoint="http://shop/v2").options == options
    assert overridden(own, endpoint="http://other/v1").options == options | {
        "query": {},
        "body": {"shop": "Ромашка", "auth": []},
    }


def test_an_answer_may_repeat_a_setting_that_is_no_key():
    headers = {"X-Shop": "Ромашка-маркет", "Cookie": "city=Novosibirsk; sid=opensesame"}
    secrets = Secrets({}, {"headers": headers, "options": {"body": {"order": "ORD-2024-000123"}}})
    answer = "Ромашка-маркет: ORD-2024-000123 is in Novosibirsk"
    assert secrets.scrub_answer(f"{answer}, opensesame") == f"{answer}, ***"
    assert secrets.scrub_error(answer) == "***: *** is in ***"


@pytest.mark.parametrize(
    "quoted",
    ["k3y/<a b>+long", "k3y%2F%3Ca+b%3E%2Blong", r"k3y\/<a b>+long", "k3y/&lt;a b&gt;+long", "k3y/<a"],
)
def test_a_key_is_hidden_in_any_spelling_and_when_cut_short(quoted):
    secrets = Secrets({}, {"options": {"body": {"api_key": "k3y/<a b>+long"}}})
    assert secrets.scrub_error(f"bad {quoted}...") == "bad ***..."


def test_no_secret_reaches_the_terminal_or_a_file(turnproof, tmp_path):
    log = [
        {"dialog_id": word, "role": role, "content": text}
        for word in ("hello", "fails", "looks", "tells")
        for role, text in (("user", word), ("assistant", f"You said: {word}"))
    ]
    (tmp_path / "gt.jsonl").write_text("\n".join(map(json.dumps, log)))
    (out := tmp_path / "out").mkdir()
    agent = "--agent", "suite.json"
    with planted.Indiscreet() as service:
        (tmp_path / "suite.json").write_text(json.dumps(planted.suite(service.origin)))
        printed = [
            turnproof(*command, "--retries", 0)[1]
            for command in (
                ("simulate", "suite.json", "--out", out / "simulate"),
                ("replay", "--gt", "gt.jsonl", *agent, "--run-handlers", "--out", out / "replay"),
                ("record", "gt.jsonl", *agent, "-o", out / "recorded.jsonl"),
            )
        ]
        service.handler = lambda body: error(401, " ".join(planted.received(service.seen[-1])))
        printed += [turnproof(command, "suite.json")[1] for command in ("simulate", "draft")]
    written = [path.read_bytes() for path in out.rglob("*") if path.is_file()]
    assert len(written) > 12
    assert all(told in b"".join(written) for told in (b"Broken ***", b"Refused ***", b"You said ***"))
    assert all("HTTP 401: ***" in text for text in printed[-2:])
    assert planted.leaks(*printed, *written) == set()


def test_an_mcp_server_s_error_shows_no_secret(turnproof, tmp_path):
    with LLMServer() as service:
        service.handler = lambda body: error(400, " ".join(planted.received(service.seen[-1])), code=-32600)
        agent = {"endpoint": "demo:v1", "tools": [{"mcp": planted.handler(service.origin, "mcp")}]}
        (tmp_path / "suite.json").write_text(json.dumps({"agent": agent}))
        _, printed = turnproof("draft", "suite.json")
    assert (service.count > 0, "The MCP server" in printed, planted.leaks(printed)) == (True, True, set())


def test_a_stand_in_is_refused_before_any_request(turnproof, tmp_path):
    with LLMServer() as service:
        suite = planted.suite(service.origin)
        suite["agent"]["headers"]["Cookie"] = "stored_secret_0a1b"
        (tmp_path / "suite.json").write_text(json.dumps(suite))
        code, printed = turnproof("simulate", "suite.json")
    assert (code, service.count) == (2, 0)
    assert "headers.Cookie: stored_secret_0a1b stands for a secret" in printed
