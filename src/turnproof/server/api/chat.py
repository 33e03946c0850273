"""Trying an agent by hand."""

import asyncio
import os
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field

from fastapi import APIRouter, Request
from pydantic import Field

from turnproof import dialog
from turnproof.server.api.aside import aside
from turnproof.server.api.common import AgentName, Number, Shape, TheSite
from turnproof.server.api.dialogs import Dialog, get_dialog
from turnproof.server.jobs.leases import Leases
from turnproof.server.refusals import Conflict
from turnproof.server.site import Setup, Site
from turnproof.server.store import dialogs
from turnproof.simulate.conversation import Conversation
from turnproof.simulate.tools.answering import tool_runner
from turnproof.simulate.users.user import Interrupted, ScriptUser

router = APIRouter(prefix="/agents", tags=["Agents"])

IDLE_SECONDS = 30 * 60


class Turn(Shape):
    message: str = Field(pattern=r"\S", max_length=100_000)
    dialog: Number | None = None
    """The chat so far; without it, a new chat with the newest version."""


@dataclass
class Chat:
    """Held in memory, since the mocks' sequences and the agent's own session belong to it."""

    setup: Setup
    conversation: Conversation
    keeps_history: bool
    stored_id: int | None = None
    one_at_a_time: asyncio.Lock = field(default_factory=asyncio.Lock)


@router.post("/{name}/chat")
@aside
async def chat_with_agent(name: AgentName, turn: Turn, site: TheSite, request: Request) -> Dialog:
    """Say one thing to the agent. The chat is kept in Audit and can go on for at least 30 idle minutes."""
    chats: Leases[Chat] = request.app.state.chats
    setup = await asyncio.to_thread(site.newest, name)
    chat_id = f"chat-{os.urandom(4).hex()}"
    if turn.dialog:
        chat_id = (await asyncio.to_thread(get_dialog, turn.dialog, site)).dialog_id
        if (name, chat_id) not in chats:
            raise Conflict("This chat has ended. Start a new one.")
    async with chats.hold((name, chat_id), lambda: _begin(site, setup)) as chat, chat.one_at_a_time:
        conversation = chat.conversation
        if chat.keeps_history and any(m.role == "assistant" and m.error for m in conversation.messages):
            raise Conflict("The agent may have acted on the message that failed. Start a new chat.")
        # The failure stands in the dialog, as the agent's message with an `error`.
        with suppress(Interrupted):
            agent_first = chat.setup.agent.speaks_first and not turn.dialog
            await conversation.play(ScriptUser([turn.message]), 1, agent_first=agent_first)
        return await asyncio.to_thread(_store, site, chat, chat_id)


@asynccontextmanager
async def _begin(site: Site, setup: Setup) -> AsyncIterator[Chat]:
    agent = (await asyncio.to_thread(site.ready, setup)).agent
    site.permissions.check(setup.suite)
    openings: dict[dialog.Role, str | None] = {"system": agent.system_prompt(), "assistant": agent.greeting}
    async with site.connect(agent.connection(), setup.keys.get("agent"), setup.settings.limits()) as client:
        id_ = os.urandom(16).hex()
        conversation = Conversation(
            client,
            agent.tool_definitions() if agent.shows_calls else (),
            tool_runner(agent, environ=site.permissions.environ(), conversation_id=id_),
            [dialog.Message(role, text) for role, text in openings.items() if text],
            on_change=lambda: asyncio.sleep(0),
            id=id_,
        )
        yield Chat(setup, conversation, client.keeps_history)


def _store(site: Site, chat: Chat, chat_id: str) -> Dialog:
    said = dialog.Dialog(chat_id, tuple(chat.conversation.messages), tuple(chat.conversation.tools))
    entry = dialogs.entry(said, "chat", agent=chat.setup.name, version=chat.setup.version)
    with site.database.write() as session:
        if chat.stored_id:
            dialogs.rewrite(session, chat.stored_id, entry)
        else:
            [chat.stored_id] = dialogs.add(session, [entry])
    return get_dialog(chat.stored_id, site)
