"""The examples in docs/agents.md, with each address replaced by a loopback server's."""

import re
import runpy
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from tests.support.agent_calls import ask, client_for, converse
from tests.support.llm_server import LLMServer, Raw, events, in_order
from turnproof import plugins
from turnproof.agents import protocol_name, protocol_names, registry
from turnproof.connection import Connection
from turnproof.errors import InputError

PAGE = (Path(__file__).parents[2] / "docs" / "agents.md").read_text(encoding="utf-8")
ROWS = dict(re.findall(r"\| `([\w-]+)` \| `(\{endpoint.*?\})` \|", PAGE))
TEXT = "You said: Hi"
CARD = {"supportedInterfaces": [{"url": "/", "protocolBinding": "HTTP+JSON"}]}
ANSWERS = {
    "responses": [Raw({"output": [{"type": "message", "content": [{"type": "output_text", "text": TEXT}]}]})],
    "anthropic": [Raw({"content": [{"type": "text", "text": TEXT}]})],
    "a2a": [Raw(CARD), Raw({"message": {"parts": [{"text": TEXT}]}})],
    "rasa": [Raw([{"text": TEXT}])],
    "dify": [events({"event": "message", "answer": TEXT}, {"event": "message_end"})],
    "n8n": [Raw({"output": TEXT})],
    "langserve": [Raw({"output": TEXT})],
    "langgraph": [Raw({"messages": [{"type": "ai", "content": TEXT}]})],
    "vercel": [events({"type": "text-delta", "delta": TEXT}, {"type": "finish"})],
    "vercel-4": [Raw(f'0:"{TEXT}"\nd:{{}}\n')],
    "ag-ui": [events({"type": "TEXT_MESSAGE_CONTENT", "delta": TEXT}, {"type": "RUN_FINISHED"})],
    "http": [Raw({"reply": TEXT})],
}


def block(containing):
    return next(code for code in re.findall(r"```\w+\n(.*?)```", PAGE, re.DOTALL) if containing in code)


def pointed_at(server, example):
    settings = YAML(typ="safe").load(example)
    protocol = protocol_name(Connection(**settings))
    endpoint = re.sub(r"https?://[^/]+", server.origin, settings["endpoint"])
    return {**settings, "endpoint": endpoint, "protocol": protocol, "environ": {"AGENT_KEY": "secret-key"}}


@pytest.mark.parametrize("protocol", sorted(set(protocol_names()) - {"demo", "python"}))
async def test_each_row_s_example(protocol):
    with LLMServer(in_order(*ANSWERS.get(protocol, [TEXT]))) as server:
        settings = pointed_at(server, ROWS[protocol])
        assert (settings["protocol"], (await ask(**settings)).text) == (protocol, TEXT)


async def test_the_python_agent(tmp_path, monkeypatch):
    (tmp_path / "documented_bot.py").write_text(block("def answer"))
    monkeypatch.syspath_prepend(tmp_path)
    settings = YAML(typ="safe").load(ROWS["python"].replace("bot", "documented_bot"))
    assert (await ask(**settings)).text == TEXT


async def test_the_http_service():
    answer = Raw({"session": 17, "messages": [{"text": "Hello"}, {"text": "Well?"}]})
    with LLMServer(in_order(answer)) as server:
        async with client_for(**pointed_at(server, block("their_id: session"))) as client:
            assert await converse(client, ["one", "two"]) == ["Hello\n\nWell?"] * 2
    assert server.requests == [{"session": "", "text": "one"}, {"session": 17, "text": "two"}]


async def test_a_deployed_agent_recognises_test_traffic(tmp_path):
    (tmp_path / "app.py").write_text(block("def tools_for"))
    app = runpy.run_path(tmp_path / "app.py", {"sandbox_tools": "sandbox", "real_tools": "real"})
    with LLMServer(lambda _: app["tools_for"](server.seen[-1].headers)) as server:
        assert (await ask(server.url)).text == "sandbox"


async def test_another_package_adds_a_protocol(tmp_path, monkeypatch):
    (tmp_path / "shouting.py").write_text(block("class Shout"))
    (tmp_path / "broken.py").write_text("raise RuntimeError('no licence')")
    (tmp_path / "gateway.py").write_text(
        "from turnproof.agents.anthropic import Anthropic as A\nclass G(A): ..."
    )
    installed = tmp_path / "shouting-1.dist-info"
    installed.mkdir()
    (installed / "METADATA").write_text("Name: shouting\nVersion: 1\n")
    (installed / "entry_points.txt").write_text(
        "[turnproof.protocols]\nshout = shouting:Shout\nbroken = broken:B\na-gateway = gateway:G\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(plugins, "_installed", plugins._installed.__wrapped__)
    monkeypatch.setattr(registry, "plugins", plugins.plugins.__wrapped__)
    assert (await ask("shout:!")).text == "HI!"
    urls = ["http://bot.test/SHOUT/?a=1", "http://bot.test/v1", "https://api.anthropic.com"]
    assert [registry.protocol_name(Connection(endpoint=url)) for url in urls] == [
        "shout",
        "openai",
        "anthropic",
    ]
    with pytest.raises(InputError, match="could not be loaded: no licence"):
        await ask("broken:x")
