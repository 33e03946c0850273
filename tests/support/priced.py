"""An agent whose tokens and latency a test chooses."""

from tests.support.replays import write_log

TURNS = 12
PRICES = """currency: RUB
per: 1000
models:
  small: {input: 1, cached: 0.1, output: 2}
  large: {input: 10, output: 20}
"""
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 100,
    "prompt_tokens_details": {"cached_tokens": 500},
    "completion_tokens_details": {"reasoning_tokens": 40},
}
SUITE = """agent: {endpoint: "python:tests.support.priced:agent", model: small}
simulations:
  - {name: asks, goal: Ask, repeats: 4, script: ["Question 1", "Question 2"], checks: [{says: Answer}]}
"""


def write_inputs(folder):
    """gt.jsonl, suite.yaml and prices.yaml."""
    write_log(folder / "gt.jsonl", {f"d{n}": [(f"Question {n}", f"Answer {n}")] for n in range(TURNS)})
    (folder / "prices.yaml").write_text(PRICES)
    (folder / "suite.yaml").write_text(SUITE)


def answer_to(messages):
    return messages[-1]["content"].replace("Question", "Answer")


def agent(messages):
    return {"content": answer_to(messages), "usage": USAGE}
