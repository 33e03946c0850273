"""A chat outlives its process, its page and its version, and says which version it is with."""

from concurrent.futures import ThreadPoolExecutor

import pytest
from playwright.sync_api import expect

from tests.support.app import eventually, running_server
from tests.support.llm_server import LLMServer, Raw, last_user, tool_call
from tests.support.pages import browser, field, follow, open_page, press, visit

__all__ = ["browser", "open_page", "visit"]

HANDLER = f"{__name__}:add"


def add(state):
    state["sum"] += 10
    return state["sum"]


def calling(body):
    last = body["messages"][-1]
    return tool_call(last["content"], {}) if last["role"] == "user" else f"Got {last['content']}"


def say(app, agent, message, chat=None):
    return app.call("POST", f"agents/{agent}/chat", {"message": message, "dialog": chat and chat["id"]})


def test_a_chat_goes_on_after_a_restart(tmp_path, llm, gate):
    gate.holds = lambda body: last_user(body) == "lost"
    tools = [{"name": "count", "sequence": [1, 2]}, {"name": "add", "handler": f"python:{HANDLER}"}]
    answer = Raw({"choices": [{"message": {"content": "Hello"}}], "conversation_id": "theirs"})
    with LLMServer(calling) as model, LLMServer(lambda body: answer) as keeper, ThreadPoolExecutor() as pool:
        with running_server(tmp_path, "--allow-python", HANDLER) as app:
            app.call(
                "PUT", "agents/tools", {"agent": {"endpoint": model.url, "tools": tools, "state": {"sum": 0}}}
            )
            for name, server in (("keeper", keeper), ("slow", llm)):
                app.call("PUT", f"agents/{name}", {"agent": {"endpoint": server.url, "keeps_history": True}})
            chat = say(app, "tools", "add", say(app, "tools", "count"))
            kept, cut_short = say(app, "keeper", "one"), say(app, "slow", "one")
            pool.submit(say, app, "slow", "lost", cut_short)
            eventually(lambda: gate.waiting)
            app.kill()

        with running_server(tmp_path, "--allow-python", HANDLER) as app:
            chat = say(app, "tools", "add", say(app, "tools", "count", chat))
            answers = [m["content"] for m in chat["messages"] if m["role"] == "assistant" and m["content"]]
            assert answers == ["Got 1", "Got 10", "Got 2", "Got 20"]
            assert len(model.requests[-1]["messages"]) == 15

            say(app, "keeper", "two", kept)
            assert keeper.requests[-1] == {
                "messages": [{"role": "user", "content": "two"}],
                "conversation_id": "theirs",
            }
            for name, refusal in (("slow", "may have acted"), ("keeper", "has ended")):
                refused = app.api.post(
                    f"/api/agents/{name}/chat", json={"message": "Hi", "dialog": cut_short["id"]}
                )
                assert (refused.status_code, refusal in refused.text) == (409, True)


@pytest.mark.browser
def test_a_chat_keeps_its_text_and_never_passes_for_a_newer_version(visit, one_app, name, llm, gate):
    def save(instructions):
        one_app.call("PUT", f"agents/{name}", {"agent": {"endpoint": llm.url, "instructions": instructions}})

    save("Old")
    page = visit("agents", name, "chat")
    field(page, "Message").fill("First")
    page.keyboard.press("Enter")
    field(page, "Message").fill("Second")
    follow(page, "Versions")
    expect(page.locator(".diff").first).to_be_visible()
    follow(page, "Chat")
    press(page, "RU")
    expect(field(page, "Сообщение")).to_have_value("Second")
    gate.opened.set()
    expect(page.locator(".agent .bubble")).to_have_text("You said: First")

    save("New")
    follow(page, "Открыть в Аудите")
    follow(page, "Продолжить чат")
    expect(page.locator(".notice")).to_contain_text("Этот чат шёл с версией 1")
    press(page, "Отправить")
    expect(page.locator(".agent .bubble")).to_have_text("You said: Second")
    expect(page.get_by_text("Версия 2 · Открыть в Аудите")).to_be_visible()
    assert [message["content"] for message in llm.requests[-1]["messages"]] == ["New", "Second"]
