"""Against servers built on the official a2a-sdk."""

import asyncio
import socket
from collections import defaultdict
from contextlib import asynccontextmanager

import pytest
import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes, create_rest_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCard, AgentInterface
from a2a.utils.errors import InvalidParamsError
from starlette.applications import Starlette

from tests.support.agent_calls import ask, client_for, converse, question
from tests.support.llm_server import LLMServer, Raw, in_order
from turnproof.dialog import Message
from turnproof.errors import ServiceError


class Remembers(AgentExecutor):
    """Answers with all that it has heard in the context, in a message that does not name the context."""

    def __init__(self):
        self.heard = defaultdict(list)

    async def execute(self, context, event_queue):
        self.heard[context.context_id].append(context.get_user_input())
        await event_queue.enqueue_event(new_text_message(" ".join(self.heard[context.context_id])))

    async def cancel(self, context, event_queue):
        raise NotImplementedError


class OwnIdsOnly(Remembers):
    async def execute(self, context, event_queue):
        if context.context_id == "c1":
            raise InvalidParamsError("Unknown context")
        self.heard[context.context_id].append(context.get_user_input())
        text = " ".join(self.heard[context.context_id])
        await event_queue.enqueue_event(new_text_message(text, context_id=context.context_id))


class Cancels(Remembers):
    """Runs a task that asks for the order's number."""

    async def execute(self, context, event_queue):
        task = context.current_task or new_task_from_user_message(context.message)
        if not context.current_task:
            await event_queue.enqueue_event(task)
        updater, text = TaskUpdater(event_queue, task.id, task.context_id), context.get_user_input()
        if text == "crash":
            await updater.failed(updater.new_agent_message([new_text_part("The database is down")]))
        elif context.current_task:
            await updater.add_artifact([new_text_part("Заказ ")], "done")
            await updater.add_artifact([new_text_part(f"{text} отменён")], "done", append=True)
            await updater.complete()
        else:
            await updater.add_artifact([new_text_part("Отменяю.")])
            await updater.requires_input(updater.new_agent_message([new_text_part("Какой номер?")]))


@asynccontextmanager
async def serving(executor, binding="JSONRPC", card_served=True, handling=DefaultRequestHandler):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Cards often name an address that holds only inside their container.
        interface = AgentInterface(
            url="http://127.0.0.1:1/agent", protocol_binding=binding, protocol_version="1.0"
        )
        card = AgentCard(name="shop", supported_interfaces=[interface])
        handler = handling(executor, InMemoryTaskStore(), card)
        routes = create_agent_card_routes(card) if card_served else []
        if binding == "JSONRPC":
            routes += create_jsonrpc_routes(handler, "/agent")
        else:
            routes += create_rest_routes(handler, path_prefix="/agent")
        server = uvicorn.Server(uvicorn.Config(Starlette(routes=routes), log_config=None, ws="none"))
        running = asyncio.create_task(server.serve([listener]))
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            await running


both_bindings = pytest.mark.parametrize("binding", ["JSONRPC", "HTTP+JSON"])


@both_bindings
async def test_each_conversation_has_its_own_context(binding):
    async with serving(Remembers(), binding) as url, client_for(f"a2a:{url}") as client:
        answers = await asyncio.gather(converse(client, ["a", "b"], "c1"), converse(client, ["x", "y"], "c2"))
    assert answers == [["a", "a b"], ["x", "x y"]]


@both_bindings
async def test_an_agent_that_takes_only_its_own_context_ids(binding):
    async with serving(OwnIdsOnly(), binding) as url, client_for(f"a2a:{url}") as client:
        assert await converse(client, ["a", "b"]) == ["a", "a b"]


@both_bindings
async def test_a_task_that_waits_for_the_user_is_continued(binding):
    async with serving(Cancels(), binding) as url, client_for(f"{url}/.well-known/agent-card.json") as client:
        assert await converse(client, ["Отмени", "4471", "crash"]) == [
            "Отменяю.\n\nКакой номер?",
            "Заказ 4471 отменён",
            "the task is in TASK_STATE_FAILED: The database is down",
        ]


async def test_without_a_card_the_endpoint_is_the_json_rpc_address():
    async with serving(Remembers(), card_served=False) as url:
        assert (await ask(f"a2a:{url}/agent")).text == "Hi"
        with pytest.raises(ServiceError, match="URL"):
            await ask(f"a2a:{url}/wrong")


async def test_an_older_card_is_refused():
    card = Raw({"name": "old", "protocolVersion": "0.3.0"})
    with LLMServer(in_order(card)) as server, pytest.raises(ServiceError, match=r"no A2A 1\.0"):
        await ask(f"a2a:{server.origin}")


class AnswersAtOnce(DefaultRequestHandler):
    async def on_message_send(self, params, context):
        params.configuration.return_immediately = True
        return await super().on_message_send(params, context)


class Slow(Remembers):
    async def execute(self, context, event_queue):
        task = new_task_from_user_message(context.message)
        await event_queue.enqueue_event(task)
        updater = TaskUpdater(event_queue, task.id, task.context_id)
        await updater.start_work(updater.new_agent_message([new_text_part("Looking")]))
        await asyncio.sleep(0.2)
        await updater.add_artifact([new_text_part("Shipped")])
        await updater.complete()


@both_bindings
async def test_an_unfinished_task_is_polled(binding):
    async with serving(Slow(), binding, handling=AnswersAtOnce) as url:
        reply = await ask(f"a2a:{url}")
    assert (reply.text, reply.error) == ("Shipped", None)


async def test_settings_that_a2a_cannot_carry_are_named():
    request = question([Message("system", "Be brief."), Message("user", "Hi")], temperature=0, seed=1)
    async with serving(Remembers()) as url, client_for(f"a2a:{url}") as client:
        await client.reply(request)
    assert client.dropped_parameters == {"temperature", "seed", "system_prompt"}
