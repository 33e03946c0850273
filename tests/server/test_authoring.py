import pytest

from tests.support.app import scripted_suite
from tests.support.llm_server import LLMServer, error


def test_a_simulation_from_a_dialog_holds_the_agent_to_its_values(one_app, name):
    agent = {"endpoint": "demo:v1", "tools": [{"name": "cancel_order", "mock": {"status": "cancelled"}}]}
    one_app.call("PUT", f"agents/{name}", {"agent": agent})
    chat = one_app.call("POST", f"agents/{name}/chat", {"message": "Отмените заказ 4471"})
    one_app.call("POST", f"agents/{name}/chat", {"message": "Да", "dialog": chat["id"]})
    one_app.call("POST", f"dialogs/{chat['id']}/simulation", {"agent": name})
    settled = one_app.settled(name)
    assert settled["status"] == "passed"

    settled["suite"]["agent"]["endpoint"] = "demo:v2"
    one_app.call("PUT", f"agents/{name}", settled["suite"])
    [simulation] = one_app.settled(name)["simulations"]
    assert (simulation["status"], simulation["reason"]) == ("failed", "The agent never said «3 рабочих дней»")

    # The run that failed gives the criteria that it broke, and not its own answers.
    draft = one_app.get(f"dialogs/{simulation['runs'][0]['dialog']}/simulation", agent=name)
    assert draft["failed"]
    assert draft["simulation"]["checks"] == settled["suite"]["simulations"][0]["checks"]


@pytest.mark.parametrize("role", ["agent", "simulator", "arbiter"])
def test_a_refused_key_names_the_role(one_app, llm, name, role):
    with LLMServer() as refusing:
        refusing.handler = lambda body: error(401, "Incorrect API key")
        suite = scripted_suite(llm.url, instructions="Be brief.")
        suite[role] = suite.get(role, {}) | {"endpoint": refusing.url}
        suite["simulations"][0] |= {"simulator": {"script": None}, "arbiter": {"success": "Hi"}}.get(role, {})
        one_app.call("PUT", f"agents/{name}", suite)
        assert one_app.settled(name)["simulations"][0]["reason"].startswith(f"The {role} failed: http")
        if role == "simulator":
            refusal = one_app.api.post(f"/api/agents/{name}/drafts", headers={"Turnproof-Language": "ru"})
            assert refusal.json()["message"].startswith("Не работает симулятор: http")
