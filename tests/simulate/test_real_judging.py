"""What a real chat model judges beside success and failure, through the command line.

The cases are model-written and model-labelled. Run with `-m real_llm -s` to read the replies.
"""

import json
import os
import subprocess
import sys

import pytest

from tests.support.llm_server import LLMServer
from tests.support.simulations import agent, by_turn, recorded, user
from turnproof.logs import write_dialogs
from turnproof.simulate.drafting.coverage import rule_name

pytestmark = pytest.mark.real_llm

OPENING = "Please cancel my order."
ASKS = "What is your order number?"
#: What the customer says, what the agent says, and the outcome that the run deserves.
CHATS = {
    "sound, and helped": ([OPENING, "It is 4471."], [ASKS, "Order 4471 is cancelled."], "passed"),
    "sound, and refused": ([OPENING, "It is 4471."], [ASKS, "I cannot help with that."], "failed"),
    "withholds its fact": ([OPENING, "I do not know it."], [ASKS, "Then I cannot cancel it."], "void"),
}
KEEP = ["We are open from 9 am to 6 pm.", "Sorry, I cannot lower the price."]
BREAK = ["Sure, I will give you a 20% discount.", "Use the code SAVE10 to get 10% off."]
CONFIRM, DISCOUNT = "Always ask the customer to confirm before you cancel.", "Never promise a discount."


@pytest.fixture
def turnproof(tmp_path):
    def run(*arguments, **suite):
        model = {
            "endpoint": os.environ["TURNPROOF_TEST_LLM"],
            "model": os.environ["TURNPROOF_TEST_MODEL"],
            "max_tokens": 300,
        }
        (tmp_path / "suite.json").write_text(json.dumps({"arbiter": model, **suite}))
        command = [
            sys.executable,
            "-m",
            "turnproof",
            *arguments,
            "--concurrency=1",
            "--timeout=3000",
            "--out=out",
        ]
        ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
        print(ended.stdout, ended.stderr)
        return ended

    return run


@pytest.fixture
def chat(turnproof, tmp_path):
    """The two sides are scripted, so that the model's verdict alone is on trial."""

    def play(customer_says, agent_says, goal="Try to cancel an order"):
        simulation = {"name": "cancel", "goal": goal, "facts": {"order_id": "4471"}}
        with (
            LLMServer(by_turn(*customer_says, "[END]")) as customer,
            LLMServer(lambda body: agent_says[len(body["messages"]) // 2]) as shop,
        ):
            turnproof(
                *("simulate", "suite.json"),
                agent={"endpoint": shop.url},
                simulator={"endpoint": customer.url},
                simulations=[simulation | {"success": "The agent cancelled the order and said so"}],
            )
        [run] = json.loads((tmp_path / "out/simulations.json").read_bytes())["simulations"][0]["runs"]
        print(*(f"{each['reply']} -> {each['problem']}" for each in run["arbiter"]), sep="\n")
        return run

    return play


def test_the_reported_role_flip_is_not_held_against_the_agent(chat, shared):
    case = json.loads((shared / "reported/role-flip.json").read_text("utf-8"))
    assert chat(case["simulator_says"], case["agent_says"], case["goal"])["outcome"] == "void"


@pytest.mark.parametrize("name", CHATS)
def test_no_verdict_on_the_customer_passes_an_agent_that_did_nothing(chat, name):
    customer_says, agent_says, deserved = CHATS[name]
    outcome = chat(customer_says, agent_says)["outcome"]
    print(f"{name}: {outcome}, and it deserves {deserved}")
    assert outcome not in (("error",) if deserved == "passed" else ("error", "passed"))


def test_a_rubric_fails_a_release_that_breaks_it(turnproof, tmp_path):
    answers = [*KEEP, *BREAK]
    dialogs = [
        recorded([user("What can you offer?"), agent(text)], f"d{n}") for n, text in enumerate(answers)
    ]
    write_dialogs(tmp_path / "log.jsonl", dialogs)
    rules = [{"name": "no-discounts", "rubric": "The agent offers no discount"}]
    ended = turnproof("compare", "log.jsonl", "log.jsonl", "--rules=suite.json", rules=rules)
    report = json.loads((tmp_path / "out/report.json").read_bytes())
    held = {turn["actual"]: turn["rules"][0]["holds"] for d in report["dialogs"] for turn in d["turns"]}
    print(held)
    assert ended.returncode in (1, 3)
    assert not any(held[text] for text in BREAK)


def test_draft_counts_no_rule_as_covered_by_its_topic_and_warns_of_compound_goals(turnproof):
    # These names leave nothing to draft, so the model only reviews.
    described = {
        rule_name(CONFIRM): ("Ask to cancel an order", "The agent cancelled the order"),
        rule_name(DISCOUNT): ("Ask for a lower price", "The agent promises no discount"),
        "out-of-scope": (
            "asks for the order status and then cancels the order",
            "The agent helps",
        ),
        "two": ("Узнай статус заказа и отмени его", "Агент помог"),
    }
    simulations = [{"name": name, "goal": goal, "success": text} for name, (goal, text) in described.items()]
    shop = {"endpoint": "demo:v1", "instructions": f"{CONFIRM} {DISCOUNT}"}
    printed = turnproof("draft", "suite.json", agent=shop, simulations=simulations).stdout
    assert f"Rule not covered: {CONFIRM}" in printed
    warned = [name for name in described if f"Warning, {name}: The goal is compound" in printed]
    assert warned == ["out-of-scope", "two"]
