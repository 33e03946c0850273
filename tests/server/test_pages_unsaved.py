"""Typed text outlives another tab, another language and a colleague's save."""

import pytest
from playwright.sync_api import expect

from tests.support.pages import (
    browser,
    field,
    follow,
    open_page,
    press,
    shop_suite,
    type_into,
    visit,
)

__all__ = ["browser", "open_page", "visit"]
pytestmark = pytest.mark.browser


def test_text_that_cannot_be_saved_yet_outlives_a_tab_and_a_language(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", shop_suite())
    page = visit("agents", name, "editor")
    page.locator("summary", has_text="Further options").first.click()
    field(page, "Protocol options").fill('{"answer": oops')
    expect(page.get_by_text("Unsaved changes")).to_be_visible()
    press(page, "Add an argument")
    type_into(page.locator(".pair-row").first, {"Value": "Ромашка"})
    follow(page, "Versions")
    expect(page.locator(".item")).to_have_count(1)
    follow(page, "Editor")
    press(page, "RU")
    expect(field(page, "Параметры протокола")).to_have_value('{"answer": oops')
    expect(field(page, "Значение")).to_have_value("Ромашка")
    press(page, "Сохранить и запустить")
    expect(page.get_by_role("alert")).to_have_count(2)
    press(page, "Отменить правки")
    expect(field(page, "Параметры протокола")).to_have_value("")
    assert one_app.get(f"agents/{name}")["version"] == 1
