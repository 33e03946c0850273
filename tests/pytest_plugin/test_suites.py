import json

import pytest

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
