"""Real `turnproof serve` and `turnproof worker` processes on loopback."""

import os
import re
import subprocess
import sys
import time
from contextlib import contextmanager
from urllib.parse import quote

import httpx2

TOKEN = "the-token-for-tests"
PATIENCE = 120


def eventually(probe, patience=PATIENCE):
    """The first true value that `probe` gives."""
    deadline = time.monotonic() + patience
    while not (value := probe()):
        assert time.monotonic() < deadline, "gave up waiting"
        time.sleep(0.05)
    return value


class Process:
    def __init__(self, folder, arguments, ready, env, **options):
        folder.mkdir(parents=True, exist_ok=True)
        self.data = folder / "data"
        self._log = folder / f"{arguments[0]}-{os.urandom(3).hex()}.log"
        command = [sys.executable, "-m", "turnproof", *map(str, arguments), "--data", self.data]
        with self._log.open("w") as log:
            self.process = subprocess.Popen(
                command, stdout=log, stderr=log, env={**os.environ, **env}, **options
            )
        self._ready = ready

    @property
    def log(self):
        return self._log.read_text()

    def wait_until_ready(self):
        def announcement():
            assert self.process.poll() is None, self.log
            return re.search(self._ready, self.log)

        return eventually(announcement)

    def kill(self):
        self.process.kill()
        self.process.wait()


class App(Process):
    token = TOKEN

    def connect(self):
        announcement = self.wait_until_ready()
        self.link, self.url = announcement[0].strip(), announcement[1]
        self.api = self.client(TOKEN)

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return httpx2.Client(base_url=self.url, headers=headers, timeout=PATIENCE, trust_env=False)

    def call(self, method, path, body=None, **options):
        """The JSON of an answer that must be a success."""
        response = self.api.request(method, f"/api/{path}", json=body, **options)
        assert response.is_success, f"{response.status_code}: {response.text}\n{self.log[-3000:]}"
        return response.json() if response.content else None

    def get(self, path, **parameters):
        return self.call("GET", path, params=parameters)

    def settled(self, name):
        """The agent, once nothing of it is running."""
        return self._after(f"agents/{quote(name)}", "status")

    def replayed(self, replay_id):
        return self._after(f"replays/{replay_id}", "state")

    def _after(self, path, field):
        return eventually(lambda: (found := self.get(path))[field] != "running" and found)


@contextmanager
def running_server(folder, *arguments, env=None, **options):
    """Starting another on the same folder afterwards is a restart."""
    env = {"TURNPROOF_TOKEN": TOKEN, **(env or {})}
    app = App(folder, ["serve", "--port", 0, *arguments], r"(http://\S+)/#\S+\n", env, **options)
    try:
        app.connect()
        with app.api:
            yield app
    finally:
        app.kill()


@contextmanager
def running_worker(folder, database, *arguments, env=None):
    worker = Process(folder, ["worker", "--database", database, *arguments], "is running", env or {})
    try:
        worker.wait_until_ready()
        yield worker
    finally:
        worker.kill()


def scripted_suite(endpoint, *, repeats=1, script=("Hello",), says="said", **agent):
    """One simulation, `talk`, that needs no model and passes with an agent that echoes."""
    simulation = {"name": "talk", "goal": "Talk", "repeats": repeats, "script": list(script)}
    return {
        "agent": {"endpoint": endpoint, **agent},
        "simulations": [{**simulation, "checks": [{"says": says}]}],
    }


def exchange(question, answer, dialog_id="d1", **fields):
    """A dialog of one turn, as POST /api/dialogs takes it."""
    messages = [{"role": "user", "content": question, **fields}, {"role": "assistant", "content": answer}]
    return {"dialog_id": dialog_id, "messages": messages}
