"""Two workers against one on a throw-away PostgreSQL. Run: python -m benchmarks.workers [--latency SECONDS]

The server's own jobs are the first worker. Each holds eight conversations of four turns with a loopback
agent, whose latency is the limit. `--latency 0` shows what limits the rate after that.
"""

import argparse
import tempfile
import time
from pathlib import Path

from tests.support.app import running_server, running_worker, scripted_suite
from tests.support.llm_server import LLMServer
from tests.support.postgres import running_postgres

PER_WORKER, TURNS = 8, 4


def conversations_a_second(app, agent, count):
    started = time.perf_counter()
    app.call("PUT", "agents/shop", scripted_suite(agent.url, repeats=count, script=["Hello"] * TURNS))
    while (standing := app.get("agents")["items"][0])["status"] == "running":
        time.sleep(0.1)
    assert standing["passed"] == count, standing
    return count / (time.perf_counter() - started)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--latency", type=float, default=0.5, help="seconds that the agent takes for a turn")
    parser.add_argument("--conversations", type=int, default=160)
    options = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as folder,
        running_postgres() as cluster,
        LLMServer(latency=options.latency, record=False) as agent,
        running_server(Path(folder), "--database", database := cluster.new_database()) as app,
    ):
        app.call("PUT", "settings", {"concurrency": 2 * PER_WORKER, "worker_concurrency": PER_WORKER})

        def rate():
            conversations_a_second(app, agent, 2 * PER_WORKER)  # loads what the first conversation needs
            return conversations_a_second(app, agent, options.conversations)

        one = rate()
        with running_worker(Path(folder), database):
            two = rate()
    print(f"One worker:  {one:.2f} conversations a second")
    print(f"Two workers: {two:.2f}, which is {two / one:.2f} times as many")
    if options.latency:
        print(f"The agent's latency alone allows {PER_WORKER / TURNS / options.latency:.2f} for each worker.")


if __name__ == "__main__":
    main()
