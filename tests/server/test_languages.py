"""What the database holds is worded when it is read, in the language that the request names."""

from urllib.parse import quote

from tests.support.llm_server import error

RUSSIAN = {"Turnproof-Language": "ru"}
CANCEL = {
    "name": "cancel",
    "goal": "Cancel",
    "script": ["empty answer"],
    "checks": [{"says": "bye"}],
    "repeats": 1,
}


def reason(app, name, **options):
    [simulation] = app.call("GET", f"agents/{quote(name)}", **options)["simulations"]
    dialog = app.call("GET", f"dialogs/{simulation['runs'][0]['dialog']}", **options)
    assert dialog["result"]["reason"] == simulation["reason"]
    assert dialog["messages"][0]["content"] == "empty answer"
    return simulation["reason"]


def test_a_stored_reason_is_read_in_either_language(app, name, llm):
    app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url}, "simulations": [CANCEL]})
    app.settled(name)
    assert reason(app, name, headers=RUSSIAN) == "Агент не сказал «bye»"
    assert reason(app, name) == "The agent never said «bye»"


def test_advice_names_a_field_for_the_pages_and_a_flag_for_scripts(one_app, llm):
    llm.handler = lambda body: error(404, "model not found")
    probe = {"connection": {"endpoint": llm.url}}
    languages = ({}, {"Turnproof-Language": "en"}, RUSSIAN)
    plain, english, russian = (
        one_app.call("POST", "connection-test", probe, headers=h)["error"] for h in languages
    )
    assert plain.endswith("--model (model in a suite).")
    assert english.endswith("Check the field “Model”.")
    assert russian.endswith("Проверьте поле «Модель».")


def test_a_refusal_and_its_fields_are_in_the_language(one_app):
    answer = one_app.api.put("/api/settings", json={"concurrency": 0}, headers=RUSSIAN).json()
    assert answer["message"] == "concurrency: Значение должно быть не меньше 1"
    assert answer["errors"] == [{"path": ["concurrency"], "message": "Значение должно быть не меньше 1"}]
