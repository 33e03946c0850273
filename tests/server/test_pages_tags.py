import pytest
from playwright.sync_api import expect

from tests.support.pages import browser, field, open_page, press, row, shop_suite, visit

__all__ = ["browser", "open_page", "visit"]
pytestmark = pytest.mark.browser


def test_a_simulations_tags_are_edited_in_its_form(one_app, name, visit):
    suite = shop_suite()
    suite["simulations"][0]["tags"] = ["orders"]
    one_app.call("PUT", f"agents/{name}", suite)
    page = visit("agents", name, "simulations")
    press(row(page, "Cancel an order"), "Edit")
    page.get_by_text("Further options").last.click()
    expect(field(page, "Tags")).to_have_value("orders")
    field(page, "Tags").fill("orders\nотмена")
    press(page, "Save and run")
    expect(field(page, "Tags")).to_be_hidden()
    assert one_app.get(f"agents/{name}")["suite"]["simulations"][0]["tags"] == ["orders", "отмена"]
