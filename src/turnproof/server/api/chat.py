"""Trying an agent by hand. A chat is stored after each turn, so that any process can go on with it."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, TypedDict, cast

from fastapi import APIRouter, Request
from pydantic import Field

from turnproof import dialog
from turnproof.agents import Client
from turnproof.server.api.aside import aside
from turnproof.server.api.common import AgentName, Number, Shape, TheSite
from turnproof.server.api.dialogs import Dialog, get_dialog
from turnproof.server.jobs.leases import Leases
from turnproof.server.refusals import Conflict
from turnproof.server.site import Setup, Site, load_setup
from turnproof.server.store import agents, dialogs
from turnproof.server.store.tables import ChatRow, Json, VersionRow
from turnproof.simulate.conversation import Conversation
from turnproof.simulate.tools.answering import tool_runner
from turnproof.simulate.tools.state import State, fresh_state, snapshot
from turnproof.simulate.users.user import Interrupted, ScriptUser
from turnproof.suite import AgentDefinition
from turnproof.wire.dialogs import message_from_json

router = APIRouter(prefix="/agents", tags=["Agents"])

#: How long a chat's connection stays open without use.
IDLE_SECONDS = 30 * 60


class Turn(Shape):
    message: str = Field(pattern=r"\S", max_length=100_000)
    dialog: Number | None = None
    """The chat so far, which stays with its version. Without it, a new chat with the newest version."""


class Memory(TypedDict):
    conversation_id: str
    #: The tools' data, and how far each mock's sequence has got.
    state: State
    calls: dict[str, int]
    #: What the protocol keeps, such as the agent's own id for the conversation.
    protocol: Any


@dataclass
class Chat:
    setup: Setup
    version_id: int
    name: str
    messages: list[dialog.Message]
    memory: Memory
    stored_id: int | None = None
    asked: int = 1


@dataclass(frozen=True)
class Line:
    """A chat's open connection."""

    agent: AgentDefinition
    client: Client
    one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)


@router.post("/{name}/chat")
@aside
async def chat_with_agent(name: AgentName, turn: Turn, site: TheSite, request: Request) -> Dialog:
    """Say one thing to the agent. The chat is kept in Audit, and can go on later, also after a restart."""
    lines: Leases[Line] = request.app.state.chats
    chat = await asyncio.to_thread(_load, site, name, turn.dialog)
    setup, id_ = chat.setup, chat.memory["conversation_id"]
    # A line that is open has been checked only for whoever opened it, and back then.
    await asyncio.to_thread(site.allowed, setup)
    async with lines.hold((id_, setup.identity), lambda: _connect(site, setup)) as line, line.one_at_a_time:
        agent, client = line.agent, line.client
        if turn.dialog:
            await asyncio.to_thread(_take_turn, site, chat, turn.dialog, client.keeps_history)
        memory = chat.memory
        if memory["protocol"]:
            client.conversations[id_] = memory["protocol"]
        environ, tools = site.permissions.environ(), agent.tool_definitions() if agent.shows_calls else ()
        answer_call = tool_runner(
            agent, environ=environ, conversation_id=id_, state=memory["state"], calls=memory["calls"]
        )
        conversation = Conversation(client, tools, answer_call, chat.messages, lambda: asyncio.sleep(0), id_)
        # The failure stands in the dialog, as the agent's message with an `error`.
        with suppress(Interrupted):
            agent_first = agent.speaks_first and not turn.dialog
            await conversation.play(ScriptUser([turn.message]), 1, agent_first=agent_first)
        memory["state"], memory["protocol"] = snapshot(memory["state"]), client.conversations.get(id_)
        said = dialog.Dialog(chat.name, tuple(conversation.messages), tuple(tools))
        return await asyncio.to_thread(_store, site, chat, said)


def _load(site: Site, name: str, stored_id: int | None) -> Chat:
    with site.database.read() as session:
        agent = agents.get(session, name)
        if stored_id:
            listed, row = dialogs.find(session, stored_id)[0], session.get(ChatRow, stored_id)
            version = row and session.get_one(VersionRow, row.version_id)
            if not row or not version or version.agent_id != agent.id:
                raise Conflict("This chat has ended. Start a new one.")
            setup = load_setup(session, version)
            return Chat(setup, version.id, listed.dialog_id, [], cast(Memory, row.memory), stored_id)
        version = agents.version(session, agent)
        setup = load_setup(session, version)
    openings: dict[dialog.Role, str | None] = {
        "system": setup.agent.system_prompt(),
        "assistant": setup.agent.greeting,
    }
    messages = [dialog.Message(role, text) for role, text in openings.items() if text]
    memory = Memory(
        conversation_id=os.urandom(16).hex(), state=fresh_state(setup.agent), calls={}, protocol=None
    )
    return Chat(setup, version.id, f"chat-{os.urandom(4).hex()}", messages, memory)


@asynccontextmanager
async def _connect(site: Site, setup: Setup) -> AsyncIterator[Line]:
    agent = (await asyncio.to_thread(site.ready, setup)).agent
    async with site.connect(agent.connection(), setup.keys.get("agent"), setup.settings.limits()) as client:
        yield Line(agent, client)


def _take_turn(site: Site, chat: Chat, stored_id: int, keeps_history: bool) -> None:
    """Read what was said, and count the next message before it is sent, since a crash may lose its answer."""
    with site.database.write() as session:
        listed, transcript = dialogs.find(session, stored_id, locked=True)
        row = session.get_one(ChatRow, stored_id)
        chat.messages = [message_from_json(message) for message in transcript.dialog["messages"]]
        has_failed = any(message.role == "assistant" and message.error for message in chat.messages)
        if keeps_history and (has_failed or row.asked > listed.turns):
            raise Conflict("The agent may have acted on the message that failed. Start a new chat.")
        row.asked += 1
        chat.asked, chat.memory = row.asked, cast(Memory, snapshot(row.memory))


def _store(site: Site, chat: Chat, said: dialog.Dialog) -> Dialog:
    entry = dialogs.entry(said, "chat", agent=chat.setup.name, version=chat.setup.version)
    with site.database.write() as session:
        if id_ := chat.stored_id:
            dialogs.rewrite(session, id_, entry)
            row = session.get(ChatRow, id_)
            if not row or row.asked != chat.asked:
                raise Conflict("This chat has gone on elsewhere. Open it again.")
            row.memory = cast(Json, chat.memory)
        else:
            [id_] = dialogs.add(session, [entry])
            if session.get(VersionRow, chat.version_id):  # the agent may have been deleted meanwhile
                session.add(ChatRow(id=id_, version_id=chat.version_id, asked=1, memory=chat.memory))
    return get_dialog(id_, site)
