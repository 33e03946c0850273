"""One repeat of one simulation. The CLI, pytest and the server all call this."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any
from uuid import uuid4

from turnproof.dialog import Dialog, Message
from turnproof.errors import InputError
from turnproof.logs import dialog_field
from turnproof.messages import msg
from turnproof.simulate.cast import BudgetSpent, Cast, Metered, missing_model
from turnproof.simulate.conversation import AgentFailed, Conversation
from turnproof.simulate.judging.customer import Customer
from turnproof.simulate.judging.run_result import judge, new_result, set_aside
from turnproof.simulate.results import Ending, RunResult
from turnproof.simulate.tools.answering import tool_runner
from turnproof.simulate.tools.state import fresh_state, snapshot, state_changes
from turnproof.simulate.users.example_user import ExampleUser
from turnproof.simulate.users.model_user import ModelUser
from turnproof.simulate.users.user import Interrupted, ScriptUser, User
from turnproof.suite import AgentDefinition, Simulation, Suite

#: At one repeat, when the simulated user breaks or an agent that keeps its own history fails.
MAX_ATTEMPTS = 3
_UNFINISHED = ("user_broke", "error", "budget")

OnMessages = Callable[[Dialog], Awaitable[None]]


@dataclass(frozen=True, slots=True)
class Run:
    result: RunResult
    dialog: Dialog


async def run_repeat(
    suite: Suite,
    simulation: Simulation,
    repeat: int,
    cast: Cast,
    *,
    on_messages: OnMessages | None = None,
    dialog_id: str | None = None,
    history: Sequence[Message] = (),
) -> Run:
    """`history` is a conversation already under way, which the user takes over."""
    if not suite.agent or not cast.agent:
        raise InputError("The suite has no `agent`.")
    if history and cast.agent.keeps_history:
        raise InputError("An agent that keeps its own history cannot be handed a conversation half-way.")
    result = new_result(dialog_id or f"{simulation.name}-{repeat}", repeat)
    agent = Metered(cast.agent, "agent", cast, result["tokens"])
    for number in range(1, MAX_ATTEMPTS + 1):
        attempt = _Attempt(suite.agent, simulation, agent, result["dialog_id"], number, history, on_messages)
        conversation, restarts = attempt.conversation, False
        customer = Customer(simulation, len(conversation.messages)) if simulation.needs_simulator else None
        if cast.seed is not None:
            conversation.seed = cast.seed + repeat
        try:
            result["ending"] = await conversation.play(
                _user(simulation, cast, result, number),
                simulation.turn_limit,
                agent_first=suite.agent.speaks_first and not history,
            )
        except BudgetSpent:
            set_aside(result, "budget")
        except Interrupted as stop:
            restarts = isinstance(stop, AgentFailed) and cast.agent.keeps_history
            set_aside(result, stop.ending, str(stop))
        if not conversation.messages:
            # A log holds a message a line, so a dialog with none would vanish from it.
            conversation.messages.append(Message("assistant", error=result["reason"]))
        dialog = attempt.finished(result["ending"])
        if result["ending"] not in _UNFINISHED:
            await judge(result, suite, simulation, dialog, cast, customer)
        if number == MAX_ATTEMPTS or not (restarts or result["ending"] == "user_broke"):
            break
        discarded, tokens = [*result["discarded"], result["reason"]], result["tokens"]
        result = new_result(result["dialog_id"], repeat)
        result.update({"discarded": discarded, "tokens": tokens})
    _describe(result, dialog)
    return Run(result, attempt.finished("user_broke") if result["ending"] == "user_broke" else dialog)


async def judge_dialog(
    suite: Suite, simulation: Simulation, dialog: Dialog, cast: Cast, repeat: int = 1
) -> Run:
    result = new_result(dialog.id, repeat)
    _describe(result, dialog)
    # A conversation that `simulate` could not finish is no fairer to judge later.
    ending = dialog_field(dialog, "ending")
    if ending in _UNFINISHED:
        set_aside(result, ending)
    else:
        await judge(result, suite, simulation, dialog, cast)
    return Run(result, dialog)


def _describe(result: RunResult, dialog: Dialog) -> None:
    result["turns"] = len(dialog.turns)
    before, after = dialog_field(dialog, "initial_state"), dialog_field(dialog, "final_state")
    if isinstance(before, dict) and isinstance(after, dict):
        result["state_changes"] = list(state_changes(before, after))


class _Attempt:
    """Has its own conversation id, state and place in the mocks' sequences."""

    def __init__(
        self,
        definition: AgentDefinition,
        simulation: Simulation,
        agent: Metered,
        dialog_id: str,
        number: int,
        history: Sequence[Message],
        on_messages: OnMessages | None,
    ) -> None:
        prompt = definition.system_prompt(simulation.arguments)
        greeting = [Message("assistant", definition.greeting)] if definition.greeting else []
        messages = [*([Message("system", prompt)] if prompt else []), *(history or greeting)]
        tools = definition.tool_definitions() if definition.shows_calls else ()
        self._initial_state = fresh_state(definition, simulation)
        self._state, id_ = snapshot(self._initial_state), uuid4().hex
        answer_call = tool_runner(
            definition, simulation, environ=agent.cast.environ, conversation_id=id_, state=self._state
        )
        self.conversation = Conversation(agent, tools, answer_call, messages, self._report, id_)
        self._dialog_id = dialog_id
        self._on_messages = on_messages
        self._metadata = {
            "simulation": simulation.name,
            **({"tags": simulation.tags} if simulation.tags else {}),
            "attempt": number,
            "conversation": self.conversation.id,
        }

    def dialog(self) -> Dialog:
        conversation = self.conversation
        return Dialog(
            self._dialog_id, tuple(conversation.messages), tuple(conversation.tools), self._metadata
        )

    def finished(self, ending: Ending) -> Dialog:
        metadata: dict[str, Any] = {**self._metadata, "ending": ending}
        if self._initial_state or self._state:
            metadata |= {"initial_state": self._initial_state, "final_state": snapshot(self._state)}
        return replace(self.dialog(), metadata=metadata)

    async def _report(self) -> None:
        if self._on_messages:
            await self._on_messages(self.dialog())


def _user(simulation: Simulation, cast: Cast, result: RunResult, attempt: int) -> User:
    if simulation.script:
        return ScriptUser(simulation.script)
    if simulation.example:
        return ExampleUser(simulation.example_dialog())
    if not cast.simulator:
        raise missing_model("simulator", msg("to play the user in {name!r}", simulation.name))
    model = Metered(cast.simulator, "simulator", cast, result["tokens"])
    prompt = cast.prompts["simulator"]
    return ModelUser(simulation, model, prompt, seed=cast.seed or 0, repeat=result["repeat"], attempt=attempt)
