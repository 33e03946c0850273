"""The web app with 100,000 stored dialogs. Run: python -m benchmarks.server [--postgres] [--dialogs N]

Times the calls behind each page over loopback HTTP, on an idle server and during a run, and the time from
a save to the agent's first request. The dialogs are generated, half in Russian and half in English. Their
words come from a short list, so that a search matches far more dialogs than it would in real logs.
"""

import argparse
import json
import random
import sys
import tempfile
import threading
import time
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from pathlib import Path
from statistics import median, quantiles

from tests.support.app import running_server, scripted_suite
from tests.support.llm_server import LLMServer, echo
from tests.support.postgres import running_postgres

PAGE_TARGET_MS, SAVE_TARGET_MS = 200, 1000
AGENTS, VERSIONS, UPLOAD = 10, 12, 10_000
WORDS = [
    "заказ доставка отменён курьер завтра адрес оплата возврат пожалуйста спасибо перенести статус ещё на в",
    "order delivery cancelled courier tomorrow address payment refund please thanks move status again to a",
]
CALLS = {
    "Agents": "agents",
    "An agent": "agents/agent-0",
    "Version history": "agents/agent-0/versions",
    "A version": "agents/agent-0/versions/2",
    "Audit": "dialogs",
    "Audit, last page": "dialogs?offset={last}",
    "Audit by agent and source": "dialogs?agent=agent-3&source=simulation",
    "Audit by outcome": "dialogs?outcome=failed",
    "Audit by simulation": "dialogs?simulation=talk&version=2",
    "Audit by date": "dialogs?since=2024-03-01&until=2024-06-01",
    "Search, a common word": "dialogs?q=ЗАКАЗ",
    "Search, three common words": "dialogs?q=заказ отменен курьер",
    "Search, words of every dialog": "dialogs?q=you said",
    "Search, one letter": "dialogs?q=a",
    "Search, a rare word": "dialogs?q=447100",
    "Search with filters": "dialogs?q=order&agent=agent-1&since=2024-03-01",
    "A dialog": "dialogs/{middle}",
    "Agreement": "agreement",
    "References": "references",
    "Replays": "replays",
    "A report of 200 dialogs": "replays/1/report",
    "Settings": "settings",
}


def dialog_line(number, rng):
    words = WORDS[number % 2].split()
    began = datetime(2024, 1, 1, tzinfo=UTC) + timedelta(minutes=rng.randrange(500_000))
    messages = []
    for _ in range(4):
        text = " ".join([*rng.choices(words, k=12), str(rng.randrange(10**6))])
        messages += [
            {"role": "user", "content": text, "timestamp": began.isoformat()},
            {"role": "assistant", "content": f"You said: {text}"},
        ]
    return json.dumps({"dialog_id": f"d{number}", "messages": messages}, ensure_ascii=False)


def fill(app, agent, dialogs):
    rng = random.Random(1)

    def upload(numbers, **query):
        lines = "\n".join(dialog_line(number, rng) for number in numbers)
        return app.call("POST", "dialogs/import", params=query, content=lines)

    for start in range(0, dialogs, UPLOAD):
        upload(range(start, min(start + UPLOAD, dialogs)), agent=f"agent-{start // UPLOAD % AGENTS}")
    for version in range(VERSIONS):
        for number in range(AGENTS):
            suite = scripted_suite(agent.url, repeats=5, says="said" if version % 3 else "never")
            app.call("PUT", f"agents/agent-{number}", suite)
        app.settled(f"agent-{AGENTS - 1}")
    reference = upload(range(200), reference="Sample")["reference"]
    app.replayed(app.call("POST", "replays", {"agent": "agent-0", "reference": reference})["id"])


def time_calls(app, dialogs, samples):
    times = {name: [] for name in CALLS}
    for _ in range(samples):
        for name, path in CALLS.items():
            started = time.perf_counter()
            app.api.get("/api/" + path.format(last=dialogs - 50, middle=dialogs // 2)).raise_for_status()
            times[name].append((time.perf_counter() - started) * 1000)
    return times


def time_saves(app, samples):
    """Each save also cancels a run, as it does when someone edits."""
    times, asked = [], threading.Event()

    def note(body):
        if body["messages"][0]["content"] == str(len(times)):
            asked.set()
        return echo(body)

    with LLMServer(note, record=False) as agent:
        for number in range(samples):
            asked.clear()
            started = time.perf_counter()
            app.call("PUT", "agents/edited", scripted_suite(agent.url, repeats=50, instructions=str(number)))
            asked.wait()
            times.append((time.perf_counter() - started) * 1000)
        app.call("DELETE", "agents/edited")
    return times


def p95(times):
    return quantiles(times, n=20, method="inclusive")[-1]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", action="store_true", help="a throw-away PostgreSQL instead of SQLite")
    parser.add_argument("--dialogs", type=int, default=100_000)
    parser.add_argument("--samples", type=int, default=40)
    options = parser.parse_args()
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        database = (
            ["--database", stack.enter_context(running_postgres()).new_database()] if options.postgres else []
        )
        agent = stack.enter_context(LLMServer(record=False))
        app = stack.enter_context(running_server(folder, *database))
        fill(app, agent, options.dialogs)
        saves = time_saves(app, options.samples)
        idle = time_calls(app, options.dialogs, options.samples)
        agent.latency = 0.2
        app.call("PUT", "agents/agent-0", scripted_suite(agent.url, repeats=2000, script=["Hello"] * 4))
        busy = time_calls(app, options.dialogs, options.samples)
        assert app.get("agents/agent-0")["status"] == "running", "the run ended before the measurement"
        print(f"{app.get('dialogs')['total']:,} dialogs in {'PostgreSQL' if database else 'SQLite'}; ms")

    print(f"{'Call':30}{'median':>8}{'p95':>8}{'p95 in a run':>14}")
    for name in CALLS:
        print(f"{name:30}{median(idle[name]):8.0f}{p95(idle[name]):8.0f}{p95(busy[name]):14.0f}")
    print(f"{'Save to first request':30}{median(saves):8.0f}{p95(saves):8.0f}")
    slowest = max(map(p95, [*idle.values(), *busy.values()]))
    if slowest >= PAGE_TARGET_MS or p95(saves) >= SAVE_TARGET_MS:
        sys.exit(
            f"Missed: the targets are {PAGE_TARGET_MS} ms for a call and {SAVE_TARGET_MS} ms for a save."
        )


if __name__ == "__main__":
    main()
