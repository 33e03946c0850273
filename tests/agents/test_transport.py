import asyncio
import logging
import ssl
from contextlib import AsyncExitStack

import pytest
import trustme

from tests.support.agent_calls import ask, client_for, converse
from tests.support.llm_server import LLMServer, Raw, error, in_order, tool_call, unused_url
from turnproof.agents import Limits
from turnproof.agents.openai_chat import OPENAI_KEY
from turnproof.agents.protocol import Context
from turnproof.agents.secrets import Secrets
from turnproof.agents.transport import Transport
from turnproof.connection import Connection, public_url
from turnproof.errors import InputError, ServiceError

KEY = "sk-very-secret-0123"
WITH_KEY = {"api_key_env": "KEY", "environ": {"KEY": f"{KEY}\n"}}


async def test_requests_carry_the_key_the_test_mark_and_extra_headers():
    environ = {"KEY": KEY, "TEAM": "blue"}
    with LLMServer() as server:
        await ask(server.url, api_key_env="KEY", headers={"X-Team": "team ${TEAM}"}, environ=environ)
    expected = {"Authorization": f"Bearer {KEY}", "X-Turnproof-Test": "1", "X-Team": "team blue"}
    assert {name: server.seen[0].headers[name] for name in expected} == expected


@pytest.mark.parametrize(
    "protocol", ["openai", "responses", "anthropic", "azure", "yandex", "gigachat", "a2a", "dify"]
)
async def test_a_vendor_s_variable_is_not_sent_elsewhere(protocol):
    names = (
        "OPENAI_API_KEY",
        "ANTHROPIC_API_KEY",
        "AZURE_OPENAI_API_KEY",
        "YC_API_KEY",
        "GIGACHAT_CREDENTIALS",
    )
    with LLMServer(in_order(error(400, "no"))) as server:
        await ask(server.url, protocol=protocol, model="gpt://f/m", environ=dict.fromkeys(names, KEY))
    assert server.seen[0].headers["X-Turnproof-Test"] == "1"
    assert KEY not in str(server.seen)


@pytest.mark.parametrize(
    ("url", "key"),
    [
        ("https://api.openai.com/v1", KEY),
        ("http://api.openai.com/v1", None),
        ("https://api.openai.com.example.test/v1", None),
        ("https://api.openai.com@example.test/v1", None),
    ],
)
async def test_which_hosts_are_openai_s(url, key):
    async with AsyncExitStack() as resources:
        context = Context(url, Limits(), Secrets({"OPENAI_API_KEY": KEY}), resources)
        assert Transport(Connection(endpoint=url), context).key(*OPENAI_KEY) == key


async def test_an_unset_variable_is_named_but_a_pasted_key_is_not_repeated():
    with pytest.raises(InputError, match="SHOP_KEY is not set"):
        await ask(unused_url(), api_key_env="SHOP_KEY")
    with pytest.raises(InputError, match="not the key itself") as raised:
        await ask(unused_url(), api_key_env=KEY)
    assert KEY not in str(raised.value)


async def test_a_header_cannot_hold_a_line_break():
    with pytest.raises(InputError, match="line break"):
        await ask(unused_url(), headers={"X-Team": "blue\r\nX-Admin: 1"})


async def test_a_redirect_is_not_followed():
    with LLMServer() as elsewhere, LLMServer(in_order(Raw("", 307, {"Location": elsewhere.url}))) as server:
        with pytest.raises(ServiceError, match=f"redirect to {elsewhere.url}"):
            await ask(server.url, **WITH_KEY)
        assert elsewhere.count == 0


async def test_an_echoed_key_is_in_no_answer_error_or_log(caplog):
    caplog.set_level(logging.INFO, "turnproof")
    answers = [tool_call("f", {"key": KEY}), f"Yours is {KEY}", error(500, "x" * 480 + KEY)]
    with LLMServer(in_order(*answers)) as server:
        answered, failed = await ask(server.url, **WITH_KEY), await ask(server.url, **WITH_KEY)
        server.handler = in_order(error(401, f"Incorrect API key: {KEY}"))
        with pytest.raises(ServiceError) as raised:
            await ask(server.url, **WITH_KEY)
    assert answered.text == "Yours is ***"
    assert KEY[:6] not in f"{answered} {failed} {raised.value} {caplog.text}"


async def test_a_placeholder_key_does_not_change_answers():
    with LLMServer(in_order("Install ollama")) as server:
        reply = await ask(server.url, api_key_env="KEY", environ={"KEY": "ollama"})
    assert reply.text == "Install ollama"


async def test_credentials_in_the_url_are_used_and_never_shown():
    with LLMServer(in_order(error(401, "ann:hunter22 and abcd1234 are wrong"))) as server:
        endpoint = f"http://ann:hunter22@127.0.0.1:{server.port}/v1?token=abcd1234"
        with pytest.raises(ServiceError) as raised:
            await ask(endpoint)
    assert server.seen[0].headers["Authorization"] == "Basic YW5uOmh1bnRlcjIy"
    public = public_url(endpoint)
    assert public == f"{server.url}?token=***"
    assert not any(secret in f"{raised.value} {public}" for secret in ("hunter22", "abcd1234"))


async def test_cookies_do_not_pass_from_one_dialog_to_another():
    answer = Raw({"choices": [{"message": {"content": "Hello"}}]}, headers={"Set-Cookie": "session=1"})
    with LLMServer(in_order(answer)) as server:
        async with client_for(f"http://localhost:{server.port}/v1") as client:
            await converse(client, ["1", "2"])
    assert "Cookie" not in server.seen[1].headers


async def test_a_proxy_from_the_options():
    with LLMServer() as agent, LLMServer(in_order("From the proxy")) as proxy:
        reply = await ask(agent.url, options={"proxy": f"http://ann:secret@127.0.0.1:{proxy.port}"})
    assert (reply.text, agent.count) == ("From the proxy", 0)
    assert proxy.seen[0].headers["Proxy-Authorization"] == "Basic YW5uOnNlY3JldA=="


async def test_a_proxy_from_the_environment(monkeypatch):
    with LLMServer(in_order("Direct")) as agent, LLMServer(in_order("From the proxy")) as proxy:
        monkeypatch.setenv("HTTP_PROXY", proxy.origin)
        assert (await ask(agent.url)).text == "From the proxy"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert (await ask(agent.url)).text == "Direct"


async def test_a_proxy_s_trouble_is_named_as_such(monkeypatch):
    with LLMServer(in_order(error(403, "Blocked"))) as proxy:
        with pytest.raises(ServiceError, match=f"through the proxy 127.0.0.1:{proxy.port}"):
            await ask(unused_url(), options={"proxy": proxy.origin})
        with pytest.raises(ServiceError, match=r"through the proxy.*HTTP 403"):
            await ask(unused_url().replace("http", "https"), options={"proxy": proxy.origin})
        monkeypatch.setenv("ALL_PROXY", f"socks5://127.0.0.1:{proxy.port}")
        with pytest.raises(InputError, match="NO_PROXY"):
            await ask(unused_url())


async def test_tls_is_verified_and_a_private_ca_can_be_trusted(tmp_path):
    authority, ca_file = trustme.CA(), str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(ca_file)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    with LLMServer(ssl=context) as server:
        assert (await ask(server.url, options={"ca_file": ca_file})).text == "You said: Hi"
        with pytest.raises(ServiceError, match=r"not trusted.*ca_file"):
            await ask(server.url)
        with pytest.raises(ServiceError, match="not trusted"):
            await ask(f"https://localhost:{server.port}/v1", options={"ca_file": ca_file})
        with pytest.raises(InputError, match="ca_file"):
            await ask(server.url, options={"ca_file": str(tmp_path / "absent.pem")})
    assert server.count == 1


async def test_https_goes_through_a_proxy_s_tunnel_which_never_sees_the_key(tmp_path):
    authority, ca_file = trustme.CA(), str(tmp_path / "ca.pem")
    authority.cert_pem.write_to_path(ca_file)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    seen = []

    async def copy(reader, writer):
        while data := await reader.read(65536):
            seen.append(data)
            writer.write(data)
        writer.close()

    async def tunnel(reader, writer):
        seen.append(await reader.readuntil(b"\r\n\r\n"))
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", agent.port)
        writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        await asyncio.gather(copy(reader, far_writer), copy(far_reader, writer), return_exceptions=True)

    with LLMServer(ssl=context) as agent:
        async with await asyncio.start_server(tunnel, "127.0.0.1", 0) as proxy:
            address = f"http://ann:secret@127.0.0.1:{proxy.sockets[0].getsockname()[1]}"
            reply = await ask(agent.url, options={"proxy": address, "ca_file": ca_file}, **WITH_KEY)
    assert reply.text == "You said: Hi"
    assert seen[0].startswith(f"CONNECT 127.0.0.1:{agent.port} ".encode())
    assert b"YW5uOnNlY3JldA==" in seen[0]
    assert KEY.encode() not in b"".join(seen)
    assert "Proxy-Authorization" not in agent.seen[0].headers
