import json
import os
import re
import signal
import subprocess
import sys

import pytest

from tests.support.limits import capped
from tests.support.replays import write_log
from turnproof.compare.tool_calls import call_fault
from turnproof.dialog import Tool, ToolCall
from turnproof.patterns import PatternError, fault_of, find_all

ENDLESS, BAIT = "(a|aa)+$", "a" * 80 + "!"


@pytest.mark.parametrize(
    "pattern",
    [r"T-\d+", r"(?i)заказ \w+", r"\d{2,}", r"\d{,2}x", "item{s}", r"\{\w+}", r"[{]s", r"\N{DIGIT ONE}"],
)
def test_a_pattern_matches_as_in_python(pattern):
    text = "Заказ T-101: 12x item{s} and items"
    assert find_all(pattern, text) == [match.span() for match in re.finditer(pattern, text)] != []


@pytest.mark.parametrize("pattern", ["(", "a{1000000000}", "((a{999}){999}){999}", "(" * 5000 + ")" * 5000])
def test_a_pattern_that_is_broken_or_would_fill_the_memory_is_refused(pattern):
    assert fault_of(pattern)
    with pytest.raises(PatternError):
        find_all(pattern, "a")


@pytest.mark.parametrize(
    ("pattern", "code", "said"), [(r"(\w+\s?)+#\d+", 1, "3 days"), (ENDLESS, 2, "takes too long")]
)
def test_a_pattern_that_backtracks_ends_the_comparison_and_passes_nothing(tmp_path, pattern, code, said):
    text = "Your order has been shipped and will arrive at your door within {} days " + BAIT + " #"
    logs = [write_log(tmp_path / f"{days}.jsonl", {"d": [("When?", text.format(days))]}) for days in (3, 9)]
    command = [sys.executable, "-m", "turnproof", "compare", *logs, "--varies", pattern]
    done = subprocess.run(command, cwd=tmp_path, preexec_fn=capped, capture_output=True, text=True)
    assert (done.returncode, said in done.stdout + done.stderr) == (code, True), done.stderr


def fault(schema, arguments):
    return call_fault(ToolCall("1", "t", json.dumps(arguments)), [Tool("t", parameters=schema)])


@pytest.mark.parametrize(
    ("schema", "arguments"),
    [
        ({"properties": {"a": {"pattern": ENDLESS}}}, {"a": BAIT}),
        (
            {"properties": {"a": {"$schema": "http://json-schema.org/draft-07/schema#", "pattern": ENDLESS}}},
            {"a": BAIT},
        ),
        ({"additionalProperties": False, "patternProperties": {ENDLESS: {}}}, {BAIT: 1}),
        ({"unevaluatedProperties": False, "patternProperties": {ENDLESS: {}}}, {BAIT: 1}),
    ],
)
def test_the_patterns_of_a_tools_schema_are_bounded_too(monkeypatch, schema, arguments):
    monkeypatch.setattr("turnproof.patterns.SECONDS", 0.05)
    with pytest.raises(PatternError, match="takes too long"):
        fault(schema, arguments)


@pytest.mark.parametrize(
    ("arguments", "fits"), [({"x_1": "T-1"}, True), ({"x_1": "1"}, False), ({"y": "T-1"}, False), ({}, True)]
)
def test_the_patterns_of_a_tools_schema_apply(arguments, fits):
    schema = {"patternProperties": {"^x_": {"pattern": r"^T-\d"}}, "additionalProperties": False}
    assert (fault(schema, arguments) is None) == fits


def test_the_scoring_process_ends_with_a_command_that_is_killed():
    work = "import os, time; os.write(2, b'%d\\\\n' % os.getpid()); time.sleep(600)"
    script = f'from turnproof.compare.model_process import call_blocking; call_blocking(exec, "{work}", {{}})'
    with subprocess.Popen([sys.executable, "-c", script], stderr=subprocess.PIPE) as command:
        child = int(command.stderr.readline())
        command.kill()
        try:
            command.communicate(timeout=60)  # the child holds the other end of this pipe
        except subprocess.TimeoutExpired:
            os.kill(child, signal.SIGKILL)
            raise
