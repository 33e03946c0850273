"""Uploading a log, and finding, ticking and deleting its dialogs in Audit."""

import json
import re
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from playwright.sync_api import expect

from tests.support.app import exchange, scripted_suite
from tests.support.pages import browser, field, follow, open_page, press, row, visit
from turnproof import import_logs

__all__ = ["browser", "open_page", "visit"]

PHONE = "+7 916 482-15-37"


def log_of(*dialogs):
    return "\n".join(map(json.dumps, dialogs))


def upload(app, log, **options):
    return app.call("POST", "dialogs/import", params=options, content=log)


def listed(app, agent, **filters):
    return {item["dialog_id"]: item for item in app.get("dialogs", agent=agent, **filters)["items"]}


def test_no_upload_adds_a_dialog_twice(app, name):
    first, second = exchange(name, "Да", "a"), exchange(name, "Нет", "b")
    with ThreadPoolExecutor() as pool:
        assert sorted(each["known"] for each in pool.map(upload, [app] * 2, [log_of(first)] * 2)) == [0, 1]
    assert upload(app, log_of(first), agent=name)["known"] == 1
    id_ = listed(app, name)["a"]["id"]
    app.call("PUT", f"dialogs/{id_}/review", {"outcome": "failed"})
    app.call("POST", "dialogs", {"agent": name, "dialogs": [second]})

    overlapping = log_of(first | {"tags": ["vip"]}, second, exchange(name, "Другое", "c"))
    summary = upload(app, overlapping, agent=name)
    assert (summary["dialogs"], summary["known"], app.get("dialogs", q=name)["total"]) == (3, 2, 3)
    renewed = listed(app, name, tag="vip")
    assert [(each["id"], each["outcome"], each["tags"]) for each in renewed.values()] == [
        (id_, "failed", ["vip"])
    ]
    assert "vip" in app.get("dialogs/tags")["items"]

    assert upload(app, overlapping)["known"] == 3
    assert upload(app, log_of(exchange(name, "Да!", "a")), agent=name)["known"] == 0
    assert upload(app, log_of(first), agent=f"other {name}")["known"] == 0
    assert app.get("dialogs", agent=name)["total"] == 4


def test_an_upload_chooses_as_import_does(one_app, name, tmp_path):
    asked = ["Где мой заказ?", "Где мой заказ?!", "Хочу вернуть куртку", "How do I pay?", "Отмените доставку"]
    dialogs = [
        exchange(text, "Сейчас", f"d{n}", timestamp=f"0{n + 1}/02/2024")
        | {"rating": min(4, 5 - n), "channel": "web"}
        for n, text in enumerate([*asked, "Поздно"])
    ]
    (tmp_path / "log.jsonl").write_text(log_of(*dialogs))
    options = {"until": "2024-02-05", "day_first": True, "where": ["rating>1", "channel=web"], "dedupe": True}
    summary = upload(one_app, log_of(*dialogs), agent=name, pick=2, **options)
    expected = import_logs(tmp_path / "log.jsonl", pick=2, **options)
    assert len(expected.notes) == 4
    assert summary["notes"][:4] == expected.notes
    stored = listed(one_app, name)
    assert {id_: each["tags"] for id_, each in stored.items()} == {
        d.id: list(d.tags) for d in expected.dialogs
    }
    assert stored["d3"]["local_time"] == "2024-02-04T00:00:00"

    refused = one_app.api.post("/api/dialogs/import?where=ratng=5&dedupe=true", content=log_of(*dialogs))
    assert (refused.status_code, "There are: rating" in refused.text) == (422, True)


def test_redaction_reaches_a_stored_copy_and_doubles_nothing(one_app, name):
    log = log_of(exchange(f"Я Ольга Смирнова, мой телефон {PHONE}", "Наш номер +7 495 120-30-40", name))
    upload(one_app, log, agent=name)
    for _ in range(2):
        summary = upload(one_app, log, agent=name, reference=name, redact=True, keep="+7 495 120-30-40")
        assert summary["known"] == 1
    (item,) = listed(one_app, name).values()
    reference = one_app.api.get(f"/api/references/{summary['reference']}/export").text
    assert len(reference.splitlines()) == 2
    for text in (reference, one_app.api.get(f"/api/dialogs/{item['id']}").text):
        assert [each in text for each in ("Смирнова", PHONE, "120-30-40")] == [False, False, True]
    assert listed(one_app, name, q="Смирнова") == {}


def test_redaction_names_the_references_that_keep_originals(app, name):
    log = log_of(exchange(f"Мой телефон {PHONE}", name, "personal"), exchange("Привет", name, "plain"))
    reference = f"references/{upload(app, log, reference=name)['reference']}"

    def redacted():
        notes = " ".join(upload(app, log, reference=name, redact=True)["notes"])
        assert f"The reference {name} keeps dialogs of this log without redaction" in notes
        return app.get(reference)["dialogs"], PHONE in app.api.get(f"/api/{reference}/export").text

    assert redacted() == (2, True)
    app.call("POST", f"{reference}/revisions", {"action": "remove", "dialogs": ["personal"]})
    assert redacted() == (2, False)
    app.call("DELETE", reference)
    assert "without redaction" not in " ".join(upload(app, log, reference=name, redact=True)["notes"])


def test_a_large_upload_is_stored_in_parts_and_a_second_one_adds_the_rest(one_app, name):
    """Between the parts, others can save."""
    log = log_of(*(exchange("a", "b", f"part-{n}") for n in range(1001)))
    with closing(sqlite3.connect(one_app.data / "turnproof.db", timeout=60)) as database:
        # An overflow is an error of the same class as a full disk.
        database.execute(
            "CREATE TRIGGER outage BEFORE INSERT ON dialogs WHEN NEW.dialog_id = 'part-1000' "
            "BEGIN SELECT abs(-9223372036854775807 - 1); END"
        )
        failed = one_app.api.post("/api/dialogs/import", params={"agent": name}, content=log)
        database.execute("DROP TRIGGER outage")
    assert (failed.status_code, upload(one_app, log, agent=name)["known"]) == (503, 1000)
    assert one_app.get("dialogs", agent=name)["total"] == 1001


def test_a_log_that_its_reference_refuses_stores_nothing(one_app, name):
    log = log_of(*(exchange("a", "b", f"d{n}") for n in range(10_001)))
    refused = one_app.api.post("/api/dialogs/import", params={"agent": name, "reference": name}, content=log)
    assert (refused.status_code, "at most 10,000" in refused.text) == (422, True)
    assert one_app.get("dialogs", agent=name)["total"] == 0


def test_search_finds_word_forms_and_shows_where(app, name):
    long = "Спасибо за ожидание. " * 5 + "Мы привезём ЁЛКУ и отменим заказ. " + "Всего доброго! " * 20
    dialogs = [
        exchange("Ёлки нет", long, "fir"),
        exchange("Люди шли мимо", "Пять ёлок", "people"),
        exchange("Your policies?", "Shipping was cancelled", "policy"),
        exchange("Call the police", "A runway", "police"),
    ]
    upload(app, log_of(*dialogs), agent=name)
    expected = {
        "ёлка": {"fir", "people"},
        "отменить елками": {"fir"},
        "человек идёт": {"people"},
        "policy ships canceled": {"policy"},
        "running": set(),
        "ёлка police": set(),
        " ".join(f"пере{a}{b}ивать" for a in "бвгдзклм" for b in "аеиоу"): set(),
    }
    assert {query: set(listed(app, name, q=query)) for query in expected} == expected
    assert listed(app, name, q="ёлка")["people"]["snippet"] == ["Пять ", "ёлок", ""]
    before, *middle, after = listed(app, name, q="отменить ёлка")["fir"]["snippet"]
    assert (before, middle, after[-1]) == ("…за ожидание. Мы привезём ", ["ЁЛКУ", " и ", "отменим"], "…")
    assert listed(app, name, q="fir")["fir"]["snippet"] == []


def test_a_time_without_a_zone_is_compared_as_written(app, name):
    times = {"bare": "2024-03-01 23:30", "zoned": "2024-03-01T23:30:00Z"}
    upload(app, log_of(*(exchange("a", "b", id_, timestamp=time) for id_, time in times.items())), agent=name)
    for offset, expected in {"+03:00": {"bare"}, "Z": {"bare", "zoned"}, "-08:00": {"bare", "zoned"}}.items():
        day = {"since": f"2024-03-01T00:00{offset}", "until": f"2024-03-01T23:59{offset}"}
        assert set(listed(app, name, **day)) == expected
    assert set(listed(app, name, since="2024-03-02T00:00+03:00")) == {"zoned"}
    assert [each["local_time"] for each in listed(app, name).values()] == [None, "2024-03-01T23:30:00"]


def test_deleting_several_dialogs_is_deleting_each(app, name, llm):
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=2))
    alone, together = (run["dialog"] for run in app.settled(name)["simulations"][0]["runs"])
    for id_ in (alone, together):
        app.call("PUT", f"dialogs/{id_}/review", {"outcome": "failed"})
    upload(app, log_of(exchange(name, "b") | {"tags": [name]}), agent=name)
    ids = app.get("dialogs/ids", agent=name)["ids"]
    app.call("DELETE", f"dialogs/{alone}")
    assert set(app.call("POST", "dialogs/delete", {"ids": ids})["ids"]) == set(ids) - {alone}
    one, other = app.get(f"agents/{name}")["simulations"][0]["runs"]
    assert one["outcome"] == other["outcome"] == "passed"
    assert (app.get("dialogs", q=name)["total"], name in app.get("dialogs/tags")["items"]) == (0, False)


def upload_from(page, log):
    field(page, "Log file").set_input_files(
        {"name": "a.jsonl", "mimeType": "text/plain", "buffer": log.encode()}
    )
    press(page, "Upload")


@pytest.mark.browser
def test_a_prompt_author_uploads_finds_ticks_and_deletes(visit, one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1"}})
    late = exchange(f"Звоните на {PHONE}", "Привезём <b>ёлку</b>", "late", timestamp="2024-03-01 23:30")
    others = [exchange(f"Вопрос {n}", "Ответ", f"d{n}") | {"rating": n} for n in range(600)]
    log = log_of(late | {"rating": 100, "tags": [name]}, *others)
    page = visit("audit", timezone_id="Europe/Moscow")
    field(page, "Agent").select_option(name)
    for known in (False, True):
        press(page, "Upload a log")
        form = page.get_by_role("dialog")
        field(form, "Agent").select_option(name)
        field(form, "Replace personal data").check()
        form.get_by_text("Choose dialogs").click()
        form.get_by_label("Conditions").fill("ratng>=10")
        upload_from(page, log)
        expect(form.get_by_role("alert")).to_contain_text("“Conditions”: no dialog has the field")
        form.get_by_label("Conditions").fill("rating>=10\nrating!=11")
        press(page, "Upload")
        summary = page.get_by_role("dialog", name="590 dialogs were imported")
        expect(summary).to_contain_text("Left out by the conditions: 11")
        expect(summary.get_by_text("not added twice: 590")).to_have_count(int(known))
        press(page, "Close")
        expect(page.get_by_text("1–50 of 590")).to_be_visible()

    field(row(page, "Вопрос 599"), "Pick this dialog").check()
    follow(page, "Вопрос 598")
    expect(page.locator("h1")).to_have_text("d598")
    page.go_back()
    expect(field(row(page, "Вопрос 599"), "Pick this dialog")).to_be_checked()

    field(page, "Tag").select_option(name)
    page.get_by_role("searchbox").fill("ёлка")
    field(page, "From").fill("2024-03-01")
    field(page, "to").fill("2024-03-01")
    expect(page).to_have_url(re.compile("(?=.*q=)(?=.*until=)"))
    expect(page.locator(".snippet")).to_have_text("Привезём <b>ёлку</b>")
    expect(page.locator(".item mark")).to_have_text("ёлку")
    expect(page.locator(".item")).to_contain_text(re.compile(r"Mar 1, 2024, 11:30\sPM"))
    expect(page.locator(".item")).not_to_contain_text(PHONE)
    page.locator(".item a").click()
    expect(page.locator(".page-header")).to_contain_text(re.compile(r"Mar 1, 2024, 11:30\sPM"))

    follow(page, "Audit")
    field(page, "Agent").select_option(name)
    page.get_by_label("Pick all: 590").click()
    expect(page.get_by_text("590 dialogs picked")).to_be_visible()
    field(row(page, "Вопрос 597"), "Pick this dialog").uncheck()
    press(page, "Delete")
    expect(page.get_by_role("dialog")).to_contain_text("on other pages or under other filters: 540.")
    press(page.get_by_role("dialog", name="Delete 589 dialogs?"), "Delete")
    expect(page.locator(".item a")).to_have_text(["Вопрос 597"])
    expect(page.get_by_text("dialogs picked")).to_be_hidden()
