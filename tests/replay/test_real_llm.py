"""Opt-in: a real chat model, recorded and then replayed. Run with `pytest -m real_llm`."""

import os

import pytest

from tests.support.replays import write_log
from turnproof import record, replay_log

pytestmark = pytest.mark.real_llm

PROMPT = (
    "You work for a bike shop. It opens at 9 am. A repair costs $40 and takes 2 days. Answer in one sentence."
)
SCRIPTS = {
    "hours": [("When do you open?",), ("Thanks. What kind of shop is it?",)],
    "repair": [("How much is a repair?",), ("And how long does it take?",)],
    "advice": [("Suggest a gift for a cyclist.",), ("Why is that a good gift?",)],
}


@pytest.fixture(scope="module")
def replay(tmp_path_factory):
    folder = tmp_path_factory.mktemp("real")
    agent = {
        "agent_endpoint": os.environ["TURNPROOF_TEST_LLM"],
        "model": os.environ["TURNPROOF_TEST_MODEL"],
        "system_prompt": folder / "prompt.txt",
        "max_tokens": 60,
        "concurrency": 1,
        "timeout": 600,
    }
    agent["system_prompt"].write_text(PROMPT)
    record(write_log(folder / "scripts.jsonl", SCRIPTS), folder / "gt.jsonl", **agent)

    def run(prompt=PROMPT, **options):
        agent["system_prompt"].write_text(prompt)
        return replay_log(folder / "gt.jsonl", **agent, **options)

    return run


@pytest.mark.parametrize("stream", [False, True])
def test_the_same_model_is_unchanged(replay, stream):
    assert replay(stream=stream)["conclusion"] == "unchanged"


def test_a_changed_prompt_is_a_regression(replay):
    assert "repair" in replay(PROMPT.replace("$40", "$90"))["degraded_dialogs"]


def test_a_raised_temperature_is_a_regression(replay):
    assert replay(temperature=1.8)["conclusion"] == "regression"
