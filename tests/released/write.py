"""Has a release write what users keep, and packs it as VERSION.tar.xz beside this file.

Run it from the project's root, with the Python of an environment that holds the release and its `dev` extra:

    python -m tests.released.write
"""

import json
import os
import shutil
import signal
import sqlite3
import subprocess
import sys
import tarfile
import tempfile
from contextlib import closing
from pathlib import Path
from urllib.parse import quote

from tests.support.app import running_server, scripted_suite
from tests.support.postgres import running_postgres
from turnproof.version import __version__

HERE = Path(__file__).parent
KEY = "the-stored-key"
#: Never resolved: the test reaches it through a proxy of its own.
KEYED_AGENT = {"endpoint": "http://shop.invalid/v1", "model": "small"}
QUESTIONS = [f"Вопрос {number}" for number in range(6)]
ANSWERED = 4
_AGENT = ("--agent-endpoint", "python:tests.released.agent:answer", "--concurrency", "1")
INTERRUPTED = {
    "replay": ("replay", "--gt", "echo.jsonl", *_AGENT, "--out", "interrupted-replay"),
    "record": ("record", "echo.jsonl", *_AGENT, "-o", "recorded.jsonl"),
    "simulate": ("simulate", "echo.json", *_AGENT, "--out", "interrupted-simulate"),
}


def write_files(folder):
    def run(code, *arguments, **env):
        env = {**os.environ, "PYTHONPATH": str(HERE.parents[1]), **env}
        done = subprocess.run([sys.executable, "-m", "turnproof", *arguments], cwd=folder, env=env)
        assert done.returncode == code, arguments

    run(0, "init", "starter")
    shutil.copy(folder / "starter/gt_dialogs.jsonl", folder / "accepted.jsonl")
    run(1, "replay", "--gt", "starter/gt_dialogs.jsonl", "--agent-endpoint", "demo:v2", "--out", "replay")
    run(0, "accept", "replay", "--gt", "accepted.jsonl", "--turn", "en-too-late:3")
    run(0, "accept", "replay", "--gt", "accepted.jsonl", "--turn", "ru-memory:3", "--replace")
    run(1, "simulate", "starter/suite.yaml", "--agent-endpoint", "demo:v2", "--out", "simulate")
    for name in ("replay/report.json", "simulate/simulations.json"):
        for other in set((folder / name).parent.iterdir()) - {folder / name}:
            other.unlink()

    lines = (
        json.dumps({"dialog_id": question, "role": role, "content": text}) + "\n"
        for question in QUESTIONS
        for role, text in (("user", question), ("assistant", f"Вы сказали: {question}"))
    )
    (folder / "echo.jsonl").write_text("".join(lines))
    (folder / "echo.json").write_text(json.dumps(scripted_suite("", repeats=len(QUESTIONS), says="сказали")))
    for arguments in INTERRUPTED.values():
        run(-signal.SIGKILL, *arguments, INTERRUPT_AFTER=str(ANSWERED))


def fill(app):
    """Adds a person's work to the demo, and gives what the API then answers, by path."""
    replays = [app.replayed(replay["id"]) for replay in app.get("replays")["items"]]
    turns = [{"dialog_id": "en-too-late", "turn": 3}]
    app.call("POST", f"replays/{replays[0]['id']}/accept", {"turns": turns})
    (name,) = (quote(agent["name"]) for agent in app.get("agents")["items"])
    dialogs = app.get("dialogs", limit=1000)["items"]
    app.call("PUT", f"dialogs/{dialogs[0]['id']}/review", {"outcome": "failed", "note": "Слишком сухо"})
    app.call("PUT", "agents/keyed", {"agent": {**KEYED_AGENT, "api_key": KEY}})
    paths = [
        *("agents", "agents/keyed", f"agents/{name}", f"agents/{name}/versions", "agreement", "settings"),
        *("references", "replays", "dialogs?limit=1000", "dialogs?limit=1000&q=заказ"),
        *(f"agents/{name}/versions/{number}" for number in (1, 2, 3, 4)),
        *(f"replays/{replay['id']}{part}" for replay in replays for part in ("", "/report")),
        *(f"dialogs/{dialog['id']}" for dialog in dialogs),
        "references/1/export",
    ]
    return {path: answer_at(app, path) for path in paths}


def answer_at(app, path):
    response = app.api.get(f"/api/{path}").raise_for_status()
    return [json.loads(line) for line in response.iter_lines()] if "export" in path else response.json()


def write_database(folder, scratch, *arguments):
    with running_server(scratch, "--demo", *arguments) as app:
        (folder / "data").mkdir(parents=True)
        (folder / "answers.json").write_text(json.dumps(fill(app), ensure_ascii=False), encoding="utf-8")
    shutil.copy(app.data / "secret.key", folder / "data")
    return app.data


def without_owner(entry):
    return entry.replace(uid=0, gid=0, uname="", gname="", deep=False)


def main():
    with tempfile.TemporaryDirectory() as temporary, running_postgres() as postgres:
        scratch, folder = Path(temporary), Path(temporary, "kept")
        folder.mkdir()
        write_files(folder)
        data = write_database(folder / "sqlite", scratch / "sqlite")
        with closing(sqlite3.connect(data / "turnproof.db")) as database:
            database.execute("VACUUM INTO ?", [str(folder / "sqlite/data/turnproof.db")])
        url = postgres.new_database()
        write_database(folder / "postgres", scratch / "postgres", "--database", url)
        postgres.client("pg_dump", url, "--no-owner", "--file", folder / "postgres/dump.sql")
        with tarfile.open(HERE / f"{__version__}.tar.xz", "w:xz") as archive:
            archive.add(folder, ".", filter=without_owner)


if __name__ == "__main__":
    main()
