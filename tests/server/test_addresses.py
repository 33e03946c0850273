"""Refused addresses. Link-local ones stand here only as values: every request goes to loopback."""

import pytest

from tests.support.app import running_server, scripted_suite
from tests.support.mcp_server import mcp_shop
from turnproof.errors import InputError
from turnproof.server.network import AddressRule

LINK_LOCAL = [
    *("169.254.0.0", "169.254.1.2", "169.254.255.255", "fe80::1", "febf::1", "fe80::1%eth0"),
    *("::ffff:169.254.1.2", "64:ff9b::a9fe:102", "2851995906", "0xa9.0xfe.1.2", "fd00:ec2::254"),
]
OTHERS = ["169.253.255.255", "169.255.0.0", "127.0.0.1", "10.0.0.1", "::1", "fec0::1", "localhost", ""]


def test_link_local_addresses_are_refused_in_any_spelling():
    assert [host for host in LINK_LOCAL + OTHERS if AddressRule().refusal(host)] == LINK_LOCAL


def test_the_operator_adds_ranges_and_exceptions():
    rule = AddressRule.of(refused=["10.0.0.0/8"], allowed=["169.254.1.2", "10.1.0.0/16"])
    hosts = ["169.254.1.2", "::ffff:169.254.1.2", "169.254.1.3", "10.1.2.3", "10.2.0.1", "192.168.0.1"]
    assert [host for host in hosts if rule.refusal(host)] == ["169.254.1.3", "10.2.0.1"]
    with pytest.raises(InputError, match="localhost"):
        AddressRule.of([], ["localhost"])


def test_the_host_of_a_url_is_what_counts():
    refused = ["http://169.254.1.2/v1", " a2a:HTTP://u:p@[fe80::1]:80", "https://169.254.1.2?a=http://b"]
    others = ["http://169.254.1.2@shop.test/169.254.1.2", "demo:v1", "http://[", "http://" + "я" * 300]
    assert [url for url in refused + others if AddressRule().refusal_in(url)] == refused


def test_not_even_an_administrator_reaches_a_refused_address(tmp_path, llm):
    refusing = "--refuse-address", "127.0.0.0/8", "--refuse-address", "::1"
    with running_server(tmp_path, *refusing) as app, mcp_shop() as shop:
        for written in ({"endpoint": llm.url}, {"endpoint": "demo:v1", "options": {"proxy": llm.origin}}):
            answer = app.api.put("/api/agents/shop", json=scripted_suite(**written))
            assert (answer.status_code, "does not connect to 127.0.0.1" in answer.text) == (422, True)

        # A name shows its address only when it is resolved.
        named, mcp = (url.replace("127.0.0.1", "localhost") for url in (llm.url, shop.url))
        cancel = {"script": ["Cancel order 4471", "Yes"], "tools_visible": True}
        for suite in (
            scripted_suite(named),
            scripted_suite(named, options={"proxy": named.removesuffix("/v1")}),
            scripted_suite("demo:v1", tools=[{"name": "cancel_order", "handler": named}], **cancel),
            scripted_suite("demo:v1", tools=[{"mcp": mcp}], **cancel),
        ):
            app.call("PUT", "agents/shop", suite)
            assert "--allow-address" in app.settled("shop")["simulations"][0]["reason"]
        tried = app.call("POST", "connection-test", {"connection": {"endpoint": named}})
        assert "--allow-address" in tried["error"]
        assert (llm.count, shop.calls) == (0, [])
    with running_server(tmp_path, *refusing, "--allow-address", "127.0.0.1") as app:
        app.call("PUT", "agents/shop", scripted_suite(named))
        assert app.settled("shop")["status"] == "passed"
