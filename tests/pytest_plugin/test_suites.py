import json

import pytest

from tests.support.app import exchange
from tests.support.llm_server import LLMServer

SIMULATIONS = [
    {"name": name, "goal": "Say hello", "script": ["hello"], "checks": [{"says": wanted}]}
    for name, wanted in [("greets", "hello"), ("parts", "goodbye"), ("unselected", "x")]
]


@pytest.mark.parametrize(("workers", "at_once"), [("0", [2]), ("2", [1, 2])])
def test_each_selected_simulation_is_a_test(pytester, workers, at_once):
    pytester.makefile(".suite.json", shop=json.dumps({"simulations": SIMULATIONS}))
    with LLMServer(latency=0.3) as server:
        options = [
            "-n",
            workers,
            "-k",
            "not unselected",
            "--agent-endpoint",
            server.url,
            "--turnproof",
            "gate=similarity",
        ]
        result = pytester.runpytest_subprocess("-p", "no:schemathesis", *options)
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*parts-1, failed: The agent never said «goodbye»"])
    assert (server.count, server.most_in_flight in at_once) == (2, True)


def test_a_broken_suite_is_a_collection_error(pytester):
    pytester.makefile(".yaml", suite="simulations:\n  - nme: x")
    result = pytester.runpytest_subprocess("-p", "no:schemathesis")
    result.stdout.fnmatch_lines(["*line 2*unknown key 'nme'*"])
    result.assert_outcomes(errors=1)


def test_rules_fail_the_simulations_and_dialogs_that_break_them(pytester):
    talks = [
        {"name": word, "goal": "Talk", "script": [word], "checks": [{"says": "said"}]}
        for word in ("hi", "$100")
    ]
    rule = {"name": "no-money", "never_says": {"text": "$100"}, "min_pass_rate": 0.9}
    pytester.makefile(".json", rules=json.dumps({"rules": [rule]}))
    pytester.makefile(".suite.json", shop=json.dumps({"simulations": talks}))
    log = [json.dumps(exchange(word, f"You said: {word}", word)) for word in ("hi", "$100")]
    pytester.makefile(".dialogs.jsonl", shop="\n".join(log))
    with LLMServer() as server:
        options = "--agent-endpoint", server.url, "--turnproof", "rules=rules.json"
        result = pytester.runpytest_subprocess("-p", "no:schemathesis", *options)
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines(
        ["Rule no-money: 0 of 1 answer*", "Rule no-money: 1 of 2 answers (50%), 90% needed"]
    )
