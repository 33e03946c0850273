"""What simulations cost: time beside a bare loop that sends the same requests, and the prompts' length."""

import json
import re
import sys
from collections import defaultdict
from functools import partial

from benchmarks import conversations
from benchmarks.peers import HERE as PEERS
from benchmarks.scripted import Scripted
from benchmarks.simulations import COUNT, LATENCY, simulate
from benchmarks.table import Row, close_to
from benchmarks.timing import side_by_side, timed
from tests.support.llm_server import LLMServer

CONCURRENCY = 64
#: Each role's model in the suite, and the most prompt characters that it should get in a conversation.
PROMPT_TARGETS = {"simulator": ("customer", 8000), "arbiter": ("judge", 6100)}


def measure(bench):
    suite, requests = bench.folder / "suite.json", bench.folder / "requests.json"
    ours = partial(simulate, suite, "--concurrency", CONCURRENCY, codes=(1,))
    with LLMServer(conversations.models) as recorder:
        conversations.write_suite(suite, recorder.url, COUNT)
        ours()
    by_order = defaultdict(list)
    for body in recorder.requests:
        by_order[re.search(r"order (\d+)", json.dumps(body["messages"]))[1]].append(body)
    requests.write_text(json.dumps(list(by_order.values())))

    with Scripted(conversations.models, LATENCY) as models:
        conversations.write_suite(suite, models.url, COUNT)
        floor = partial(
            timed, [sys.executable, PEERS / "bare_conversations.py", requests, models.url, CONCURRENCY]
        )
        checked = partial(models.expecting, COUNT * conversations.REQUESTS)
        took = side_by_side({"ours": checked(ours), "floor": checked(floor)}, bench.runs)
    job = f"{COUNT} simulations of {conversations.TURNS} turns, concurrency {CONCURRENCY}, 200 ms models"
    yield close_to(job, took["ours"], "a bare aiohttp loop", took["floor"], at_most=1.4)

    for role, (model, most) in PROMPT_TARGETS.items():
        prompts = [body["messages"] for body in recorder.requests if body["model"] == model]
        whole = sum(len(message["content"]) for prompt in prompts for message in prompt) // COUNT
        fixed = sum(len(prompt[0]["content"]) for prompt in prompts) // COUNT
        job, share = f"The {role}'s prompts in one conversation", f"{fixed / whole:.0%} is a fixed start"
        yield Row(job, f"{whole:,} characters", result=share, target=f"at most {most:,}", met=whole <= most)
