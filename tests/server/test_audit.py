import gzip
import json

import pytest

from tests.support.app import exchange, scripted_suite
from turnproof.logs import read_log


def post(app, agent, *dialogs):
    return app.call("POST", "dialogs", {"agent": agent, "dialogs": list(dialogs)})["ids"]


def found(app, agent, **filters):
    page = app.get("dialogs", agent=agent, **filters)
    assert page["total"] == len(page["items"])
    return [item["dialog_id"] for item in page["items"]]


def test_search_ignores_case_and_yo_and_takes_no_text_for_syntax(app, name):
    call = {"id": "1", "function": {"name": "find_city", "arguments": json.dumps({"city": "Тверь"})}}
    post(
        app,
        name,
        exchange("Где ЗАКАЗ №4471?", "Заказ отменён", "a"),
        exchange("Зеленая ёлка", "Discount: 100% OR more", "b"),
        {
            "dialog_id": "c",
            "messages": [{"role": "user", "content": "?"}, {"role": "assistant", "tool_calls": [call]}],
        },
    )
    expected = {
        "заказ": ["a"],
        "ОТМЕНЕН": ["a"],
        "отмен 4471": ["a"],
        "ЗЕЛЁНАЯ Елка": ["b"],
        "заказ ёлка": [],
        "DISCOUNT": ["b"],
        '100% "OR': ["b"],
        "тверь find_city": ["c"],
        "%": [],
        "' & !:* \0": [],
        " ": ["c", "b", "a"],
    }
    assert {query: found(app, name, q=query) for query in expected} == expected


def test_filters_by_date_use_the_time_in_the_log(app, name):
    post(
        app,
        name,
        exchange("a", "b", "night", timestamp="2024-03-25T23:30:00Z"),
        exchange("a", "b", "next", timestamp="26.03.2024 09:00"),
        exchange("a", "b", "undated", timestamp="soon"),
    )
    assert found(app, name) == ["undated", "next", "night"]
    assert found(app, name, until="2024-03-25") == ["night"]
    assert found(app, name, since="2024-03-26", until="2024-03-26") == ["next"]
    assert found(app, name, until="2024-03-26T02:00:00+03:00") == []
    assert found(app, name, source="simulation") == []
    second = app.get("dialogs", agent=name, limit=1, offset=1)
    assert (second["total"], second["items"][0]["dialog_id"]) == (3, "next")


def test_odd_text_and_numbers_are_stored_as_they_are(app, name):
    text = "<script>\0 '; -- 😀 \\u0000"
    [id_] = post(app, name, exchange(text, "ok", "a\0b") | {"account": 2**62})
    dialog = app.get(f"dialogs/{id_}")
    assert (dialog["dialog_id"], dialog["messages"][0]["content"], dialog["metadata"]) == (
        "a\0b",
        text,
        {"account": 2**62},
    )
    assert app.api.get(f"/api/dialogs/{10**30}").status_code == 422
    assert app.api.get("/api/dialogs", params={"agent": "\0"}).json()["total"] == 0


def test_a_deleted_dialog_is_no_longer_found(app, name):
    [id_] = post(app, name, exchange("Паспорт 4510", "Принято"))
    app.call("DELETE", f"dialogs/{id_}")
    assert found(app, name, q="паспорт") == []
    assert app.api.get(f"/api/dialogs/{id_}").status_code == 404


def test_an_upload_is_read_as_the_command_line_reads_it(app, name):
    table = "Диалог;Роль;Текст\r\n007;Клиент;Где заказ?\r\n007;Бот;В пути\r\n".encode("cp1251")
    query = {"agent": name, "filename": "chats.csv.gz"}
    summary = app.call("POST", "dialogs/import", params=query, content=gzip.compress(table))
    assert (summary["dialogs"], summary["turns"], summary["format"]) == (1, 1, "table")
    assert found(app, name, source="import", q="пути") == ["007"]


def test_every_public_sample_uploads(one_app, name, shared):
    kinds = ("openai", "sharegpt", "langfuse", "otel", "adk")
    samples = [path for kind in kinds for path in (shared / "formats" / kind).glob("*.json*")]
    assert samples
    for path in samples:
        summary = one_app.call("POST", "dialogs/import", params={"agent": name}, content=path.read_bytes())
        assert summary["dialogs"] == len(read_log(path).dialogs), path


def test_a_broken_upload_names_its_line_and_stores_nothing(one_app, name):
    lines = json.dumps(exchange("a", "b")) + "\n{broken\n"
    response = one_app.api.post(
        "/api/dialogs/import", params={"agent": name, "filename": "log.jsonl"}, content=lines
    )
    assert response.status_code == 422
    assert "log.jsonl, line 2" in response.json()["message"]
    assert found(one_app, name) == []


@pytest.mark.parametrize("body", [b'{"dialogs": NaN}', rb'{"agent": "\ud800"}', b"[" * 5000, b"\xff"])
def test_json_that_cannot_be_stored_is_refused(one_app, body):
    assert one_app.api.post("/api/dialogs", content=body).json()["code"] == "invalid"


def test_a_person_overrules_a_verdict(app, name, llm):
    app.call("PUT", f"agents/{name}", scripted_suite(llm.url, repeats=2))
    first, second = (run["dialog"] for run in app.settled(name)["simulations"][0]["runs"])
    assert app.get(f"dialogs/{first}")["result"]["evidence"][0]["quote"] == "said"

    app.call("PUT", f"dialogs/{first}/review", {"outcome": "passed"})
    overruled = app.call("PUT", f"dialogs/{second}/review", {"outcome": "failed", "note": "Грубо"})
    assert (overruled["verdict"], overruled["outcome"], overruled["review"]["note"]) == (
        "passed",
        "failed",
        "Грубо",
    )
    assert app.get(f"agents/{name}")["status"] == "failed"
    assert found(app, name, outcome="failed") == ["talk-2"]
    agreement = app.get("agreement", agent=name)
    assert (agreement["reviewed"], agreement["share"], agreement["false_passes"]) == (2, 0.5, 1)

    app.call("DELETE", f"dialogs/{second}/review")
    assert app.get(f"agents/{name}")["status"] == "passed"
    assert app.get("agreement", agent=name)["share"] == 1


def test_a_dialog_becomes_a_simulation_in_one_call(one_app, name):
    one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": "demo:v1", "tools_visible": True}})
    chat = one_app.call("POST", f"agents/{name}/chat", {"message": "Где мой заказ 4471?"})
    names = [
        one_app.call("POST", f"dialogs/{chat['id']}/simulation", {"agent": name})["simulation"]
        for _ in range(2)
    ]
    agent = one_app.settled(name)
    assert [simulation["name"] for simulation in agent["simulations"]] == names
    assert (agent["version"], agent["status"]) == (3, "passed")
