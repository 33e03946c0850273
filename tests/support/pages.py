"""Driving the web app as a person does. Import the fixtures into a test module to use them."""

from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support.app import PATIENCE
from tests.support.browser import browser, open_page

__all__ = ["browser", "open_page", "visit"]

expect.set_options(timeout=PATIENCE * 1000 / 4)


@pytest.fixture
def visit(one_app, open_page):
    """Sign in and open the page at these parts of an address."""

    def visit(*parts, query="", token=one_app.token, **options):
        with one_app.client() as client:
            cookies = client.post("/api/session", json={"token": token}).cookies
        jar = [{"name": name, "value": value, "url": one_app.url} for name, value in cookies.items()]
        address = "/".join(quote(str(part), safe="") for part in parts)
        return open_page(f"{one_app.url}/#/{address}{query}", storage_state={"cookies": jar}, **options)

    return visit


def press(scope, name):
    scope.get_by_role("button", name=name, exact=True).last.click()


def follow(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def field(scope, label):
    return scope.get_by_label(label, exact=True).first


def type_into(scope, values):
    for label, value in values.items():
        field(scope, label).fill(value)


def error_of(scope, label):
    return field(scope, label).locator("xpath=following-sibling::*[@role='alert']")


def row(page, text):
    return page.locator(".item").filter(has_text=text)


def shop_suite(**agent):
    """The demo agent with one simulation that needs no model."""
    simulation = {
        "name": "cancel",
        "goal": "Cancel an order",
        "script": ["Cancel order 4471", "Yes"],
        "checks": [{"says": "is cancelled|been cancelled"}],
    }
    return {
        "agent": {"endpoint": "demo:v1", "instructions": "Be brief.", "tools_visible": True, **agent},
        "simulations": [simulation],
    }
