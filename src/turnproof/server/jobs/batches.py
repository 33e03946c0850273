"""What the batches of a replay and of a sampling have in common."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import replace

from dbos import DBOS

from turnproof.agents import Client, Reply, Request
from turnproof.money.budget import Budget
from turnproof.server.jobs.failures import explain, require_attempts_left
from turnproof.server.store.database import OUTAGES


def one_at_a_time(client: Client, budget: Budget | None) -> Client:
    """A shared client as one batch sees it: one place in the queue is one request at a time."""
    capped, turn = budget.around(client) if budget else client, asyncio.Lock()

    async def reply(request: Request) -> Reply:
        async with turn:
            return await capped.reply(request)

    own = client.through(reply)
    own.limits = replace(client.limits, concurrency=1)
    return own


@asynccontextmanager
async def failing_to(fail: Callable[[str], None]) -> AsyncIterator[None]:
    """`fail` stores the reason."""
    try:
        yield
    except OUTAGES:
        raise
    except Exception as error:
        await asyncio.to_thread(fail, explain(error))


async def require_fit(workflow_id: str) -> None:
    workflow = await DBOS.get_workflow_status_async(workflow_id)
    require_attempts_left((workflow and workflow.recovery_attempts) or 0)
