"""A job through each interface. Each function runs it in a folder that has its files, and gives a Timing."""

import json
import sys
import time
from contextlib import ExitStack

from benchmarks.features.inputs import HANDLER, LOG, RULE, SUITE
from benchmarks.timing import ROOT, TURNPROOF, Timing, cpu_seconds_of, require, timed
from tests.support.app import TOKEN, running_server, running_worker
from tests.support.postgres import running_postgres

#: For each command, the flags that its inputs follow, and its function.
_COMMANDS = {
    "replay": (["--gt"], "replay_log"),
    "compare": ([None, None], "compare_logs"),
    "record": ([None, "-o"], "record"),
    "sample": ([None], "sample"),
    "simulate": ([None], "simulate_suite"),
    "judge": ([None, "--dialogs"], "judge_dialogs"),
    "import": ([None], "import_logs"),
}
_IN_PYTHON = """
import json, sys, turnproof
function, inputs, options = json.loads(sys.argv[1])
result = getattr(turnproof, function)(*inputs, **options)
sys.exit(turnproof.exit_code(result) if isinstance(result, dict) and "out" in options else 0)
"""


def _environment(folder):
    return {
        "PYTHONPATH": str(ROOT),
        "TURNPROOF_SCORE_CACHE": str(folder / "scores"),
        "TURNPROOF_TOKEN": TOKEN,
    }


def _pairs(options):
    for name, values in options.items():
        for value in values if isinstance(values, list) else [values]:
            yield name.replace("_", "-"), value


def _final(state):
    """Asked ever less often, or the asking would be much of the server's work."""
    started = time.perf_counter()
    while (found := state()) == "running":
        time.sleep(max(0.05, (time.perf_counter() - started) / 20))
    return found


def _save_agent(app, folder):
    app.call("PUT", f"agents/{folder.name}", json.loads((folder / SUITE).read_bytes()))


def _upload_reference(app, folder):
    upload = {"params": {"reference": folder.name}, "content": (folder / LOG).read_bytes()}
    return app.call("POST", "dialogs/import", **upload)["reference"]


class Interfaces(ExitStack):
    """A server starts when a job first needs it, and stays."""

    def __init__(self, folder):
        super().__init__()
        self._folder, self._servers, self._last_replay = folder, {}, None

    def cli(self, job, folder):
        name, *inputs = job.command
        words = [word for pair in zip(_COMMANDS[name][0], inputs, strict=True) for word in pair if word]
        flags = [f"--{k}" if v is True else f"--{k}={v}" for k, v in _pairs(self._options(job, folder))]
        return self._timed([TURNPROOF, name, *words, *flags], job, folder)

    def python(self, job, folder):
        (name, *inputs), options = job.command, self._options(job, folder)
        function = _COMMANDS[name][1]
        if options.pop("dry_run", False):
            function = "estimate_replay"
            del options["out"]
        if candidates := options.pop("candidate", None):
            function, inputs = "replay_candidates", [*inputs, candidates]
        call = json.dumps([function, inputs, options])
        return self._timed([sys.executable, "-c", _IN_PYTHON, call], job, folder)

    def pytest(self, job, folder):
        command = [sys.executable, "-m", "pytest", "-q", "--disable-plugin-autoload", "-p", "turnproof"]
        command += [f"--turnproof={name}={value}" for name, value in _pairs(job.options)]
        command += ["-p", "xdist", "-n", job.workers] if job.workers > 1 else []
        return self._timed([*command, job.command[1]], job, folder)

    def server(self, job, folder):
        """From the request that starts the work until its result can be read."""
        app, *workers = self._server(job.workers)
        work = getattr(self, f"_{job.command[0]}_on_server")(app, job, folder)
        pids = [each.process.pid for each in (app, *workers)]
        cpu, started = sum(map(cpu_seconds_of, pids)), time.perf_counter()
        code = work()
        seconds, cpu = time.perf_counter() - started, sum(map(cpu_seconds_of, pids)) - cpu
        require(code in job.codes, f"The server's result would exit with {code}:\n{app.log[-3000:]}")
        return Timing(seconds, cpu, 0, 0, code, "")

    def _timed(self, command, job, folder):
        return timed(command, cwd=folder, env=_environment(folder), codes=job.codes)

    def _options(self, job, folder):
        options = ({} if job.command[0] in ("record", "sample") else {"out": "out"}) | job.options
        if "publish" in options:
            options["publish"] = f"{self._server(1)[0].url}/#/agents/{folder.name}"
        return options

    def _server(self, workers):
        if workers not in self._servers:
            folder = self._folder / f"server-{workers}"
            env, allowed = _environment(folder), ["--allow-python", HANDLER, "--allow-python", RULE]
            database = self.enter_context(running_postgres()).new_database() if workers > 1 else None
            storage = ["--database", database] if database else []
            app = self.enter_context(running_server(folder, *storage, *allowed, env=env))
            others = [
                self.enter_context(running_worker(folder, database, env=env)) for _ in range(1, workers)
            ]
            if others:  # or the first to look would take a short run whole
                app.call("PUT", "settings", {"worker_concurrency": 4})
            self._servers[workers] = app, *others
        return self._servers[workers]

    def _import_on_server(self, app, job, folder):
        query = {name: value for name, value in job.options.items() if name != "out"} | {"agent": folder.name}
        upload = {"params": query, "content": (folder / job.command[1]).read_bytes()}
        return lambda: 0 if app.call("POST", "dialogs/import", **upload)["dialogs"] else 2

    def _simulate_on_server(self, app, _job, folder):
        def work():
            _save_agent(app, folder)
            status = _final(lambda: app.get(f"agents/{folder.name}")["status"])
            return {"passed": 0, "failed": 1}.get(status, 3)

        return work

    def _sample_on_server(self, app, _job, folder):
        _save_agent(app, folder)
        path = f"references/{_upload_reference(app, folder)}"

        def work():
            app.call("POST", f"{path}/samples", {"agent": folder.name, "version": 1})
            return 0 if _final(lambda: app.get(path)["sampling"]["state"]) == "done" else 3

        return work

    def _replay_on_server(self, app, job, folder):
        wanted = {name: value for name, value in job.options.items() if name == "varies"}
        if job.before:
            wanted |= {"reference": self._last_replay["reference"], "baseline": self._last_replay["id"]}
        else:
            _save_agent(app, folder)
            wanted["reference"] = _upload_reference(app, folder)

        def work():
            self._last_replay = app.call("POST", "replays", wanted | {"agent": folder.name})
            path = f"replays/{self._last_replay['id']}"
            _final(lambda: app.get(path)["state"])
            conclusion = app.get(f"{path}/report")["conclusion"]
            return {"unchanged": 0, "improvement": 0, "regression": 1}.get(conclusion, 3)

        return work
