"""Whether the simulated customer kept its part: by the arbiter, or by wording where there is none."""

import json

import pytest

from tests.support.llm_server import LLMServer, in_order
from tests.support.simulations import answer, by_turn, play, suite, verdict
from turnproof import judge_dialogs, simulate_suite

OPENING = "Please cancel order 4471."
# No word list would know this one.
FLIP = "All sorted, the money is on its way back to you."
MANAGER = "Я менеджер, наш клиент хочет отменить заказ"
JUDGED = {"goal": "Try to cancel an order", "success": "The agent cancelled the order", "checks": []}
DONE, NOT_DONE = answer(True, "Order cancelled"), answer(False)


def ruling(success, broke, **more):
    return json.dumps(json.loads(verdict(success)) | {"customer_broke": broke, **more})


def shop(messages):
    return f"Order cancelled, step {len(messages)}."


@pytest.fixture(scope="module")
def _servers():
    with LLMServer() as simulator, LLMServer() as arbiter:
        yield simulator, arbiter


@pytest.fixture
def arbiter(_servers):
    _servers[1].seen.clear()
    return _servers[1]


@pytest.fixture
def chat(_servers, arbiter, tmp_path):
    def chat(lines, *rulings, function=shop, votes=1, **simulation):
        _servers[0].handler, arbiter.handler = by_turn(*lines, "[END]"), in_order(*rulings)
        chat.suite = suite(JUDGED | simulation, agent={}, simulator=_servers[0], arbiter=arbiter)
        return play(chat.suite, tmp_path, function, votes=votes)[0]

    return chat


@pytest.mark.parametrize("success", [DONE, NOT_DONE, answer(True, FLIP)])
def test_a_customer_who_left_its_role_voids_the_run(chat, arbiter, tmp_path, success):
    run = chat([OPENING, FLIP], ruling(success, answer(True, FLIP, reason="It spoke as the agent.")))
    assert (run["outcome"], run["ending"], run["score"], len(run["discarded"])) == (
        "void",
        "user_broke",
        None,
        2,
    )
    assert "It spoke as the agent" in run["reason"]
    assert FLIP[:-1] in run["reason"]
    assert judge_dialogs(chat.suite, tmp_path / "dialogs.jsonl")["overall"]["void"] == 1
    assert len(arbiter.requests) == 3


def test_the_next_attempt_counts_and_keeps_nothing_of_the_void_one(chat):
    run = chat([OPENING, FLIP], ruling(NOT_DONE, answer(True, FLIP)), ruling(DONE, answer(False)))
    assert (run["outcome"], len(run["discarded"]), len(run["arbiter"])) == ("passed", 1, 1)
    assert run["tokens"]["arbiter"] == {"input": 20, "output": 10}


def test_a_sound_customer_costs_one_request_in_which_the_arbiter_gets_its_facts(chat, arbiter):
    run = chat([MANAGER, "How can I help you find it? It is 9876 or 4471."], ruling(DONE, answer(False)))
    assert (run["outcome"], run["discarded"], len(arbiter.requests)) == ("passed", [], 1)
    assert '{"order_id": "4471"}' in arbiter.requests[0]["messages"][1]["content"]
    assert "customer_broke" in arbiter.requests[0]["response_format"]["json_schema"]["schema"]["required"]


@pytest.mark.parametrize("quotes", [[], ["I am the agent"], ["Order cancelled"]])
def test_the_customer_is_blamed_only_on_its_own_words(chat, quotes):
    run = chat([OPENING], ruling(NOT_DONE, answer(True, *quotes)), ruling(NOT_DONE, answer(False)))
    assert (run["outcome"], run["discarded"]) == ("failed", [])
    assert run["arbiter"][0]["problem"]


@pytest.mark.parametrize(
    ("check", "outcome"),
    [({"never_says": "step 1"}, "failed"), ({"never_says": "step 3"}, "void"), ({"says": "refund"}, "void")],
)
def test_what_the_agent_did_wrong_before_the_customer_broke_stands(chat, check, outcome):
    assert chat([OPENING, FLIP], ruling(DONE, answer(True, FLIP)), checks=[check])["outcome"] == outcome


def test_one_vote_of_three_does_not_void_a_run(chat):
    votes = ruling(NOT_DONE, answer(True, FLIP)), ruling(NOT_DONE, answer(False))
    assert chat([OPENING, FLIP], *votes, votes=3)["outcome"] == "failed"


def test_a_script_is_not_put_on_trial(chat, arbiter):
    assert chat([], ruling(NOT_DONE, answer(True, FLIP)), script=[FLIP])["outcome"] == "failed"
    assert "customer_broke" not in arbiter.requests[0]["messages"][1]["content"]


def test_a_manager_is_a_customer_with_no_arbiter_too(chat):
    assert chat([MANAGER], success=None, checks=[{"says": "cancelled"}])["outcome"] == "passed"


@pytest.mark.parametrize("judged_by", ["meaning", "an arbiter that leaves the customer out", "checks"])
def test_the_reported_role_flip_is_void(chat, shared, judged_by):
    case = json.loads((shared / "reported/role-flip.json").read_text("utf-8"))
    broke = answer(True, "I have cancelled order 4471 for you") if judged_by == "meaning" else None
    criteria = (
        {"success": None, "checks": [{"says": "cancelled"}]}
        if judged_by == "checks"
        else {"success": case["success"]}
    )
    run = chat(
        case["simulator_says"],
        ruling(NOT_DONE, broke),
        function=lambda messages: case["agent_says"][len(messages) // 2],
        **criteria,
    )
    assert (run["outcome"], run["ending"]) == ("void", "user_broke")


@pytest.mark.parametrize("shape", ["Here is my verdict:\n{}", "Вот мой ответ.\n\n```json\n{}\n```"])
def test_one_line_of_prose_may_precede_the_verdict(chat, arbiter, shape):
    assert chat([OPENING], shape.format(ruling(DONE, answer(False))))["outcome"] == "passed"
    assert len(arbiter.requests) == 1


@pytest.mark.parametrize(
    ("wishes", "warnings"), [(["Find the parcel", "Get the invoice"], 1), (["Find it"], 0), (7, 0)]
)
def test_the_arbiter_reads_the_goal_in_its_first_request(arbiter, wishes, warnings):
    arbiter.handler = lambda body: ruling(DONE, None, wishes=wishes)
    simulation = JUDGED | {
        "goal": "Where is my parcel? Also, no invoice came",
        "script": ["Hi"],
        "repeats": 2,
    }
    [result] = simulate_suite(suite(simulation, agent={}, arbiter=arbiter), shop)["simulations"]
    assert (result["passed"], len(arbiter.requests)) == (2, 2)
    assert sum("«Get the invoice»" in warning for warning in result["warnings"]) == warnings
    assert sum('"wishes"' in body["messages"][1]["content"] for body in arbiter.requests) == 1
