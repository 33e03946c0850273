"""Schemathesis sends generated requests, valid and not, to every documented call."""

import os
import re
import warnings
from pathlib import Path

import schemathesis
from hypothesis import HealthCheck, Phase, given, settings
from hypothesis import strategies as st
from schemathesis import GenerationMode
from schemathesis.checks import not_a_server_error
from schemathesis.specs.openapi.checks import response_schema_conformance, status_code_conformance

from tests.support.app import exchange, scripted_suite
from turnproof.server.api.uploads import Upload

EXAMPLES = int(os.environ.get("TURNPROOF_TEST_EXAMPLES", 6))
AGENT = "fuzzed"


def pinned(value):
    """No generated address is ever contacted: whatever could name one names the built-in agent, or goes."""
    if isinstance(value, bytes):
        return value.replace(b"endpoint", b"").replace(b"handler", b"")
    if isinstance(value, list):
        return [pinned(item) for item in value]
    if not isinstance(value, dict):
        return value
    kept = {key: pinned(item) for key, item in value.items() if key not in ("protocol", "options", "handler")}
    return kept | ({"endpoint": "demo:v1"} if "endpoint" in kept else {})


def real_ids(app):
    """Something at each address, so that requests get past "not found"."""
    app.call("PUT", f"agents/{AGENT}", scripted_suite("demo:v1", instructions="Help with orders."))
    [dialog] = app.call("POST", "dialogs", {"dialogs": [exchange("Hello", "")]})["ids"]
    reference = app.call("POST", "references", {"name": os.urandom(4).hex(), "dialogs": [dialog]})["id"]
    replay = app.call("POST", "replays", {"agent": AGENT, "reference": reference})["id"]
    token = app.call("POST", "tokens", {"name": "spare"})["id"]
    app.call("PUT", "agents/idle", {"agent": {"endpoint": app.url}})
    [endpoint] = (each["id"] for each in app.get("endpoints")["items"] if each["url"] == app.url)
    ids = {"dialogs": dialog, "references": reference, "replays": replay, "tokens": token}
    return ids | {"endpoints": endpoint}


def fuzz(app, operation, ids):
    section = operation.path.split("/")[2]

    @settings(max_examples=EXAMPLES, suppress_health_check=list(HealthCheck), phases=[Phase.generate])
    @given(st.one_of([operation.as_strategy(generation_mode=mode) for mode in GenerationMode]), st.booleans())
    def run(case, at_random):
        case.body = pinned(case.body)
        # A random token could be the one that these requests carry.
        if case.path_parameters and (not at_random or section == "tokens"):
            real = {"name": AGENT, "number": 1, "file": "turns.csv", "id": ids.get(section)}
            case.path_parameters = {name: real[name] for name in case.path_parameters}
        case.call_and_validate(
            headers={"Authorization": f"Bearer {app.token}"},
            checks=[not_a_server_error, status_code_conformance, response_schema_conformance],
        )

    run()


def test_no_request_makes_a_server_error(app):
    schema = schemathesis.openapi.from_url(f"{app.url}/openapi.json")
    operations = [result.ok() for result in schema.get_all_operations()]
    ids = real_ids(app)
    for operation in sorted(operations, key=lambda operation: operation.method.upper() == "DELETE"):
        fuzz(app, operation, ids)


def test_every_call_is_described(one_app):
    paths = one_app.client().get("/openapi.json").json()["paths"]
    assert [
        path for path, calls in paths.items() for call in calls.values() if not call.get("description")
    ] == []
    body = paths["/api/agents/{name}"]["put"]["requestBody"]["content"]["application/json"]["schema"]
    assert "SuiteBody" in str(body)


def test_the_manual_lists_exactly_the_calls_that_exist(one_app):
    manual = (Path(__file__).parents[2] / "docs" / "http-api.md").read_text(encoding="utf-8")
    groups = re.findall(r"`((?:[A-Z]+ )+)(/\S+)`", manual)
    listed = {(method.lower(), f"/api{path}") for methods, path in groups for method in methods.split()}
    paths = one_app.client().get("/openapi.json").json()["paths"]
    assert listed == {(method, path) for path, calls in paths.items() for method in calls}


def test_an_upload_needs_no_name_and_is_described_without_a_warning(one_app):
    with warnings.catch_warnings(action="error"):
        Upload.model_json_schema()
        Upload().model_dump()
    assert "The file" in one_app.api.post("/api/dialogs/import", content=b"").text
