"""An agent whose tools come from an MCP server."""

import json
import re

import pytest
from playwright.sync_api import expect

from tests.support.app import exchange
from tests.support.mcp_server import mcp_shop
from tests.support.pages import browser, field, open_page, visit
from tests.support.simulations import CANCEL, SCRIPT, SHOP

__all__ = ["browser", "open_page", "visit"]


@pytest.fixture(scope="module")
def shop():
    with mcp_shop() as server:
        yield server


def suite_with(mcp, **agent):
    return {"agent": SHOP | {"tools": [{"mcp": mcp}], **agent}, "simulations": [CANCEL | {"script": SCRIPT}]}


def test_simulations_call_the_server_and_replays_get_its_definitions(one_app, name, shop, llm):
    one_app.call("PUT", f"agents/{name}", suite_with(shop.url))
    assert one_app.settled(name)["status"] == "passed"
    assert "cancel_order" in dict(shop.calls)

    one_app.call("PUT", f"agents/{name}", {"agent": suite_with(shop.url, endpoint=llm.url)["agent"]})
    log = json.dumps(exchange("Hi", "You said: Hi"))
    reference = one_app.call("POST", "dialogs/import", params={"reference": name}, content=log)["reference"]
    one_app.replayed(one_app.call("POST", "replays", {"agent": name, "reference": reference})["id"])
    assert len(llm.requests[0]["tools"]) == 3


def test_a_server_gets_no_variable_that_the_operator_has_not_allowed(one_app, name, shop):
    shop.calls.clear()
    one_app.call("PUT", f"agents/{name}", suite_with({"endpoint": shop.url, "api_key_env": "HOME"}))
    agent = one_app.settled(name)
    assert agent["status"] != "passed"
    assert "--allow-env" in json.dumps(agent)
    assert shop.calls == []


@pytest.mark.browser
def test_the_editor_shows_a_server_as_its_address(one_app, name, shop, visit):
    one_app.call("PUT", f"agents/{name}", suite_with(shop.url))
    page = visit("agents", name, "editor")
    expect(field(page, "MCP server")).to_have_value(re.compile(re.escape(shop.url)))
