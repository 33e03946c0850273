"""A small file that stands for a huge suite is refused, under a cap on memory and processor time."""

import json
import subprocess
import sys
from functools import partial

import pytest

from tests.support.app import exchange
from tests.support.limits import capped

MEGABYTE = "x" * 1_000_000
TALK = {"name": "talk", "goal": "Talk", "script": ["Hello"], "checks": [{"says": "e"}]}


def aliases(count=5000, use="*a"):
    return f"agent:\n  endpoint: demo:v1\n  state:\n    a: &a {MEGABYTE}\n    b:\n" + f"    - {use}\n" * count


def filled(uses, value, **simulation):
    agent = {"endpoint": "demo:v1", "instructions": "{{ a }}" * uses, "arguments": {"a": value}}
    return json.dumps({"agent": agent, "simulations": [TALK | simulation]})


OVERSIZED = [
    (aliases, "characters, with its aliases written out"),
    (partial(aliases, use="*a : 1"), "characters, with its aliases written out"),
    (partial(filled, 5000, MEGABYTE), "agent.instructions: with the arguments filled in"),
    (partial(filled, 5000, "x", arguments={"a": MEGABYTE}), "simulations[0].arguments: with the arguments"),
    (partial(filled, 1, MEGABYTE, repeats=2000), "simulations[0].repeats: over all repeats"),
]


def run(folder, *arguments):
    command = [sys.executable, *arguments]
    return subprocess.run(command, cwd=folder, preexec_fn=partial(capped, 1), capture_output=True, text=True)


@pytest.mark.parametrize(("write", "said"), OVERSIZED)
def test_it_is_refused(tmp_path, write, said):
    (tmp_path / "suite.yaml").write_text(write())
    done = run(tmp_path, "-m", "turnproof", "simulate", "suite.yaml")
    assert (done.returncode, said in done.stderr) == (2, True), done.stderr[-500:]


def test_an_example_that_many_simulations_name_is_held_once(tmp_path):
    (tmp_path / "log.jsonl").write_text(json.dumps(exchange("Hello", MEGABYTE)))
    simulations = [TALK | {"name": f"s{n}", "script": None, "example": "log.jsonl"} for n in range(5000)]
    (tmp_path / "suite.json").write_text(json.dumps({"simulations": simulations}))
    load = "import turnproof.simulate.suite_file as f; print(len(f.load_suite('suite.json').simulations))"
    assert run(tmp_path, "-c", load).stdout == "5000\n"
