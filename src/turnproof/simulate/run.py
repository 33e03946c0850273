"""One repeat of one simulation. The CLI, pytest and the server all call this."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace
from typing import NamedTuple
from uuid import uuid4

from turnproof.dialog import Dialog, Message
from turnproof.errors import InputError
from turnproof.messages import msg
from turnproof.simulate.cast import Cast, Metered, missing_model
from turnproof.simulate.conversation import AgentFailed, Conversation
from turnproof.simulate.judging.customer import Customer
from turnproof.simulate.judging.run_result import UNFINISHED, judge, new_result, set_aside
from turnproof.simulate.results import RunResult
from turnproof.simulate.tools.answering import tool_runner
from turnproof.simulate.tools.state import fresh_state, snapshot, state_changes
from turnproof.simulate.users.example_user import ExampleUser
from turnproof.simulate.users.model_user import ModelUser
from turnproof.simulate.users.user import Interrupted, ScriptUser, User
from turnproof.suite import Simulation, Suite
from turnproof.wire.building import dialog_field

#: At one repeat, when the simulated user breaks or an agent that keeps its own history fails.
MAX_ATTEMPTS = 3

OnMessages = Callable[[Dialog], Awaitable[None]]


class Run(NamedTuple):
    result: RunResult
    dialog: Dialog


async def run_repeat(
    suite: Suite,
    simulation: Simulation,
    repeat: int,
    cast: Cast,
    *,
    on_messages: OnMessages | None = None,
    history: Sequence[Message] = (),
) -> Run:
    """`history` is a conversation already under way, which the user takes over."""
    result = new_result(f"{simulation.name}-{repeat}", repeat)
    while True:
        dialog, again = await _attempt(result, suite, simulation, cast, history, on_messages)
        discarded, tokens = [*result["discarded"], result["reason"]], result["tokens"]
        if not again or len(discarded) == MAX_ATTEMPTS:
            return Run(result, dialog)
        result = new_result(dialog.id, repeat)
        result.update({"discarded": discarded, "tokens": tokens})


async def _attempt(
    result: RunResult,
    suite: Suite,
    simulation: Simulation,
    cast: Cast,
    history: Sequence[Message],
    on_messages: OnMessages | None,
) -> tuple[Dialog, bool]:
    """Has its own conversation id, state and place in the mocks' sequences. True if it is worth another."""
    if not (agent := suite.agent) or not cast.agent:
        raise InputError("The suite has no `agent`.")
    if history and cast.agent.keeps_history:
        raise InputError("An agent that keeps its own history cannot be handed a conversation half-way.")
    prompt = agent.system_prompt(simulation.arguments)
    greeting = [Message("assistant", agent.greeting)] if agent.greeting else []
    messages = [*([Message("system", prompt)] if prompt else []), *(history or greeting)]
    tools = tuple(agent.tool_definitions()) if agent.shows_calls else ()
    state, id_, restarts = fresh_state(agent, simulation), uuid4().hex, False
    about = {"simulation": simulation.name, "attempt": len(result["discarded"]) + 1, "conversation": id_}
    about |= {"tags": simulation.tags} if simulation.tags else {}

    async def report() -> None:
        if on_messages:
            await on_messages(Dialog(result["dialog_id"], tuple(messages), tools, about))

    speaker = Metered(cast.agent, "agent", cast, result["tokens"])
    answer_call = tool_runner(agent, simulation, environ=cast.environ, conversation_id=id_, state=state)
    seed = None if cast.seed is None else cast.seed + result["repeat"]
    customer = Customer(simulation, len(messages)) if simulation.needs_simulator else None
    conversation = Conversation(speaker, tools, answer_call, messages, report, id_, seed)
    result["latencies_ms"] = conversation.latencies_ms
    try:
        result["ending"] = await conversation.play(
            _user(simulation, cast, result),
            simulation.turn_limit,
            agent_first=agent.speaks_first and not history,
        )
    except Interrupted as stop:
        restarts = isinstance(stop, AgentFailed) and cast.agent.keeps_history
        set_aside(result, stop.ending, str(stop))
    metadata = about | {"ending": result["ending"]}
    if (initial_state := fresh_state(agent, simulation)) or state:
        metadata |= {"initial_state": initial_state, "final_state": snapshot(state)}
    # A log holds a message a line, so a dialog with none would vanish from it.
    said = tuple(messages) or (Message("assistant", error=result["reason"]),)
    dialog = Dialog(result["dialog_id"], said, tools, metadata)
    _describe(result, dialog)
    if result["ending"] not in UNFINISHED:
        await judge(result, suite, simulation, dialog, cast, customer)
    if broke := result["ending"] == "user_broke":
        dialog = replace(
            dialog, metadata=metadata | {"ending": "user_broke"}
        )  # the arbiter may have found so
    return dialog, restarts or broke


async def judge_dialog(
    suite: Suite, simulation: Simulation, dialog: Dialog, cast: Cast, repeat: int = 1
) -> Run:
    result = new_result(dialog.id, repeat)
    _describe(result, dialog)
    # A conversation that `simulate` could not finish is no fairer to judge later.
    ending = dialog_field(dialog, "ending")
    if str(ending) in UNFINISHED:
        set_aside(result, ending)
    else:
        await judge(result, suite, simulation, dialog, cast)
    return Run(result, dialog)


def _describe(result: RunResult, dialog: Dialog) -> None:
    result["turns"] = len(dialog.turns)
    before, after = dialog_field(dialog, "initial_state"), dialog_field(dialog, "final_state")
    if isinstance(before, dict) and isinstance(after, dict):
        result["state_changes"] = list(state_changes(before, after))


def _user(simulation: Simulation, cast: Cast, result: RunResult) -> User:
    if simulation.script:
        return ScriptUser(simulation.script)
    if simulation.example:
        return ExampleUser(simulation.example_dialog())
    if not cast.simulator:
        raise missing_model("simulator", msg("to play the user in {name!r}", simulation.name))
    model = Metered(cast.simulator, "simulator", cast, result["tokens"])
    prompt, attempt = cast.prompts["simulator"], len(result["discarded"]) + 1
    return ModelUser(simulation, model, prompt, seed=cast.seed or 0, repeat=result["repeat"], attempt=attempt)
