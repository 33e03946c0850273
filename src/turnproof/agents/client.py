"""The one client: a concurrency limit, a timeout and a retry policy around any protocol."""

import asyncio
import logging
import os
import random
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from copy import copy
from dataclasses import replace
from typing import Any, Self

from turnproof.agents import registry
from turnproof.agents.health import Health
from turnproof.agents.interleaving import its_turn
from turnproof.agents.protocol import Agent, Cause, Context, Failure, Limits, Reply, Request
from turnproof.agents.secrets import Secrets
from turnproof.agents.throttle import Throttle
from turnproof.connection import Connection, public_url
from turnproof.dialog import Message, ToolCall
from turnproof.errors import ServiceError, TurnproofError
from turnproof.messages import edited, msg
from turnproof.messages.printable import printable
from turnproof.wire.reasoning import without_reasoning

logger = logging.getLogger("turnproof")
# Without a handler, Python would print each warning across the progress bar.
logger.addHandler(logging.NullHandler())

FIRST_BACKOFF = 0.5
LONGEST_BACKOFF = 8.0
LONGEST_RETRY_AFTER = 120.0
#: Seconds that a refused first request waits to see whether those sent beside it fare better.
SECOND_OPINION = 3.0

_RETRIED = {Cause.TRANSIENT, Cause.EMPTY, Cause.GARBLED, Cause.BUSY, Cause.UNREACHABLE}
_LONGEST_ERROR = 500
_DEFAULT_LIMITS = Limits()


class Client:
    def __init__(self, connection: Connection, agent: Agent, context: Context) -> None:
        self.connection = connection
        self.keeps_history = agent.keeps_history
        self.limits = context.limits
        #: Parameters that the server rejected, and that are left out or replaced since.
        self.dropped_parameters = context.dropped_parameters
        self.conversations = context.conversations
        self._agent = agent
        self._secrets = context.secrets
        self._settings = connection.model_dump(
            include={"temperature", "seed", "max_tokens"}, exclude_none=True
        )
        self._throttle = Throttle(context.limits.concurrency)
        self._health = Health()
        self.in_flight = 0
        self._settled = asyncio.Event()
        self._ended: str | None = None
        # Jitter must not move the global generator, which a Python agent may have seeded.
        self._random = random.Random()

    async def reply(self, request: Request) -> Reply:
        """A turn that failed for good is a Reply with an error. Raises only when the run should end."""
        if self._settings:
            request = replace(request, **self._settings)
        attempt, started = 0, 0.0
        while True:
            await self._throttle.acquire(first=attempt > 0)
            try:
                if self._ended:
                    raise ServiceError(self._ended)
                started = started or time.monotonic()
                try:
                    async with its_turn.get()():
                        return await self._attempt(request)
                except Failure as caught:
                    # Its frames hold the body that was read, which may be megabytes.
                    failure = caught.with_traceback(None)
                again = self._may_retry(failure, attempt)
                await self._end_if_hopeless(failure, started, last_attempt=not again)
                wait = self._backoff(failure, attempt) if again or self._will_restart(failure) else 0
                if again:
                    reason = self._describe(failure)
                    logger.info(
                        "%s: %s; retrying in %.1f s", request.conversation_id, printable(reason), wait
                    )
                if failure.cause is Cause.BUSY:
                    # The slot is kept meanwhile, or the queue would run into the same refusal.
                    self._throttle.slow_down()
                    await asyncio.sleep(wait)
                    wait = 0
            finally:
                self._throttle.release()
            await asyncio.sleep(wait)
            attempt += 1
            if not again:
                return self._give_up(request, failure, attempt)

    def through(self, reply: Callable[[Request], Awaitable[Reply]]) -> Self:
        """The same client, but its requests go to `reply`, which may count, hold or refuse them."""
        twin = copy(self)
        vars(twin)["reply"] = reply
        return twin

    async def _attempt(self, request: Request) -> Reply:
        started = time.perf_counter()
        self.in_flight += 1
        try:
            async with asyncio.timeout(self.limits.timeout):
                reply = await self._agent.reply(request)
        except (Failure, TurnproofError):
            raise
        except TimeoutError:
            raise Failure(msg("timeout: no answer in {timeout:g} s", self.limits.timeout)) from None
        except Exception as error:
            raise Failure(f"{type(error).__name__}: {error}", Cause.REJECTED) from error
        finally:
            self.in_flight -= 1
        latency_ms = reply.latency_ms or (time.perf_counter() - started) * 1000
        if reply.error:
            raise Failure(reply.error, Cause.REJECTED)
        position = len(request.messages)
        messages = tuple(self._clean(m, position + i) for i, m in enumerate(reply.messages))
        spoke = any(m.role == "assistant" and (m.content.strip() or m.tool_calls) for m in messages)
        if not spoke and not request.allow_empty:
            if reply.cut_off:
                raise Failure(
                    msg("empty answer: the token limit was reached before any text"), Cause.REJECTED
                )
            raise Failure(msg("empty answer"), Cause.EMPTY)
        self._health.note_answer()
        self._settled.set()
        self._throttle.speed_up()
        return Reply(messages, reply.usage, latency_ms, reply.cut_off)

    def _clean(self, message: Message, position: int) -> Message:
        scrub = self._secrets.scrub_answer
        content = scrub(
            without_reasoning(message.content) if message.role == "assistant" else message.content
        )
        if content == message.content and not message.tool_calls and not message.error:
            return message
        calls = tuple(
            ToolCall(call.id or f"call{position:03}{i:02}", call.name, scrub(call.arguments))
            for i, call in enumerate(message.tool_calls)
        )
        error = message.error and self._secrets.scrub_error(message.error)
        return replace(message, content=content, tool_calls=calls, error=error)

    def _may_retry(self, failure: Failure, attempt: int) -> bool:
        if self.keeps_history and failure.cause is not Cause.UNREACHABLE:
            return False
        return attempt < self.limits.retries and _is_worth_waiting(failure)

    def _will_restart(self, failure: Failure) -> bool:
        """The caller starts such a dialog over, so the pause before that is taken here."""
        return self.keeps_history and self.limits.retries > 0 and _is_worth_waiting(failure)

    def _backoff(self, failure: Failure, attempt: int) -> float:
        if failure.wait is not None and not attempt:
            return failure.wait
        # A server that refuses again after its own Retry-After was too hopeful, so that is only a minimum.
        own = min(FIRST_BACKOFF * 2.0 ** min(attempt, 16), LONGEST_BACKOFF) * self._random.uniform(0.75, 1)
        return max(failure.wait or 0, own)

    async def _end_if_hopeless(self, failure: Failure, started: float, *, last_attempt: bool) -> None:
        if failure.cause is Cause.MISDIRECTED and self.in_flight:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), SECOND_OPINION)
        if not self._ended and self._health.is_hopeless(failure, started=started, last_attempt=last_attempt):
            advice = failure.advice or msg("Request after request fails. Check that the service is healthy.")
            problem = edited(self._describe(failure), lambda text: text.rstrip("."))
            self._ended = self._secrets.scrub_error(
                msg("{url}: {problem}. {advice}", public_url(self.connection.endpoint), problem, advice)
            )
            self._settled.set()
        if self._ended:
            raise ServiceError(self._ended)

    def _give_up(self, request: Request, failure: Failure, attempts: int) -> Reply:
        if failure.cause is Cause.EMPTY and request.messages and request.messages[-1].role == "tool":
            # An agent may act and have nothing to add: that is a turn of tool calls only.
            logger.warning("%s: no text after a tool's result", request.conversation_id)
            # One that keeps history needs the empty message as the mark of what it has been sent.
            return Reply((Message("assistant"),) if self.keeps_history else ())
        error = self._describe(failure) + (msg(" (after {n} attempts)", attempts) if attempts > 1 else "")
        logger.warning("%s: %s; giving up", request.conversation_id, printable(error))
        return Reply(error=error)

    def _describe(self, failure: Failure) -> str:
        # Scrubbed before it is shortened, so that no half of a key is left.
        return edited(self._secrets.scrub_error(str(failure)), _shortened)


def _shortened(error: str) -> str:
    words = " ".join(error.split())
    text = "".join(filter(str.isprintable, words[:_LONGEST_ERROR]))
    return text + "…" if len(words) > _LONGEST_ERROR else text


def _is_worth_waiting(failure: Failure) -> bool:
    return failure.cause in _RETRIED and (failure.wait or 0) <= LONGEST_RETRY_AFTER


@asynccontextmanager
async def connect(
    connection: Connection,
    limits: Limits = _DEFAULT_LIMITS,
    *,
    environ: Mapping[str, str] = os.environ,
    function: Callable[..., Any] | None = None,
    shared: dict[str, Any] | None = None,
) -> AsyncIterator[Client]:
    """Checks the settings and sends nothing. With `function`, that is the agent and the endpoint a label."""
    async with AsyncExitStack() as resources:
        name, address = ("python", "") if function else registry.resolve(connection)
        secrets = Secrets(environ, vars(connection))
        context = Context(address, limits, secrets, resources, {} if shared is None else shared)
        agent: Agent
        if function:
            from turnproof.agents.python import PythonCallable

            agent = PythonCallable(connection, context, function)
        else:
            agent = registry.load(name)(connection, context)
        yield Client(connection, agent, context)
