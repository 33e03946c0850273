"""A distinct secret in every place that can hold one, and a service that gives them all back."""

import json
import re
from base64 import b64decode
from pathlib import Path

import psycopg

from tests.support.app import exchange
from tests.support.llm_server import LLMServer, echo, error, last_user, tool_call
from turnproof.suite import dump_suite, suite_from_json

_PLANTED = re.compile(rb"pl4nted[a-z0-9]*", re.IGNORECASE)


def secret(*names):
    return "Pl4nted0" + "0".join(names)


def leaks(*contents):
    """The secrets in these texts or bytes, in any case: the index of words has them in lower case."""
    joined = b"\n".join(each.encode() if isinstance(each, str) else each for each in contents)
    return {found.decode() for found in _PLANTED.findall(joined)}


def handler(origin, owner):
    address = origin.replace("//", f"//{secret(owner, 'user')}@")
    query = f"key={secret(owner, 'key')}&t={secret(owner, 't')}"
    return {
        "endpoint": f"{address}/{owner}/{secret(owner, 'path')}/v1?{query}",
        "headers": {
            "Cookie": f"session={secret(owner, 'cookie')}; lang=en",
            "X-Auth-Token": secret(owner, "header"),
            "X-Team": secret(owner, "team"),
            "Accept-Language": "ru",
        },
    }


def connection(origin, owner):
    proxy = origin.replace("//", f"//ann:{secret(owner, 'proxy')}@")
    return handler(origin, owner) | {"options": {"proxy": proxy, "body": {"api_key": secret(owner, "body")}}}


def suite(origin):
    """`fails` meets an error of the agent, `looks` one of a handler, and `tells` an answer with secrets."""
    tool = handler(origin, "tool")
    tool["headers"]["Authorization"] = f"Bearer {secret('tool', 'bearer')}"
    simulations = [
        {"name": word, "goal": word, "script": [word], "checks": [{"says": "said"}]}
        for word in ("fails", "looks", "tells", "mocks")
    ]
    simulations[-1]["mocks"] = {"look": {"handler": handler(origin, "mock")}}
    return {
        "agent": connection(origin, "agent") | {"tools": [{"name": "look", "handler": tool}]},
        "simulator": connection(origin, "simulator"),
        "arbiter": connection(origin, "arbiter"),
        "more_arbiters": [connection(origin, "second")],
        "simulations": simulations,
    }


def received(seen):
    """The secrets that a request brought."""
    basic = [b64decode(value[6:]) for value in seen.headers.values() if value.startswith("Basic ")]
    return leaks(repr(seen), *basic)


class Indiscreet(LLMServer):
    """An agent, its proxy and its tools in one."""

    def __init__(self):
        super().__init__(self._answer)

    def _answer(self, body):
        told = " ".join(sorted(received(self.seen[-1])))
        if "messages" not in body:
            return error(422, f"Refused {told}")
        if (said := last_user(body)) == "fails":
            return error(500, f"Broken {told}")
        if said in ("looks", "mocks") and body["messages"][-1]["role"] == "user":
            return tool_call("look", {})
        return f"You said {told}" if said == "tells" else echo(body)


def replay(app, name, **options):
    words = ("fails", "tells", "hello")
    ids = app.call("POST", "dialogs", {"dialogs": [exchange(w, f"You said: {w}", w) for w in words]})["ids"]
    reference = app.call("POST", "references", {"name": name, "dialogs": ids})["id"]
    started = app.call("POST", "replays", {"reference": reference, "agent": name, **options})
    return app.replayed(started["id"])


def use_everything(app, name, suite):
    """Saves and imports the suite, and runs it in every way. Gives what the server answered meanwhile."""
    settings = app.call("PUT", "settings", {"retries": 0, "arbiter": suite["arbiter"]})
    app.call("POST", f"agents/{name}/import", content="# Магазин\n" + dump_suite(suite_from_json(suite)))
    app.settled(name)
    saved = app.call(
        "PUT", f"agents/{name}", suite | {"agent": suite["agent"] | {"instructions": "Be brief."}}
    )
    app.settled(name)
    answers = [
        app.call("POST", f"agents/{name}/chat", {"message": "tells"}),
        app.api.post(f"/api/agents/{name}/drafts").text,
        app.call("POST", "connection-test", {"role": "arbiter", "connection": settings["arbiter"]}),
        replay(app, name),
    ]
    app.call("POST", "references", {"name": f"{name} told", "dialogs": [answers[0]["id"]]})
    return json.dumps([settings, saved, answers])


def all_answers(app):
    """Of every GET that the API has, for every agent, version, dialog, reference and replay."""
    lists = {kind: app.get(kind, limit=1000)["items"] for kind in ("dialogs", "replays")}
    lists |= {kind: app.get(kind)["items"] for kind in ("agents", "references")}
    paths = {"/api/dialogs?q=said"}
    for path, methods in app.api.get("/openapi.json").json()["paths"].items():
        for item in lists.get(path.split("/")[2], [{}]) if "get" in methods else ():
            for number in range(1, item["version"] + 1) if path.startswith("/api/agents") else [1]:
                version = f"?version={number}" if path.endswith("{name}/export") else ""
                paths.add(
                    path.format_map({"id": 1, "file": "report.html", **item, "number": number}) + version
                )
    return "\n".join(app.api.get(path).text for path in paths)


def stored_bytes(app):
    """Of the database's files, with whatever deleted rows they still hold."""
    if not (url := getattr(app, "database", None)):
        return b"".join(path.read_bytes() for path in app.data.glob("turnproof.db*"))
    with psycopg.connect(url, autocommit=True) as connection:
        connection.execute("CHECKPOINT")
        folder, oid = connection.execute(
            "SELECT current_setting('data_directory'), oid::text FROM pg_database "
            "WHERE datname = current_database()"
        ).fetchone()
        # Long values are compressed in the files, so they are read as rows too.
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'").fetchall()
        rows = [connection.execute(f"SELECT t::text FROM {table} t").fetchall() for (table,) in tables]
    return repr(rows).encode() + b"".join(path.read_bytes() for path in Path(folder, "base", oid).iterdir())
