"""From a finished dialog to the result of its run: the checks first, then the arbiter."""

from turnproof.checks.exact import run_checks
from turnproof.checks.results import Unchecked
from turnproof.dialog import Dialog
from turnproof.messages import joined, msg
from turnproof.simulate.cast import Cast
from turnproof.simulate.conversation import NO_ANSWER_AFTER_TOOL, AgentFailed, fell_silent
from turnproof.simulate.judging.arbiter import hear
from turnproof.simulate.judging.customer import Customer, excuses
from turnproof.simulate.judging.rules import check_rules, hold_to
from turnproof.simulate.results import Ending, RunResult
from turnproof.simulate.users.user import Interrupted
from turnproof.suite import Simulation, Suite
from turnproof.wire.endings import AT_LIMIT, ENDING_FIELDS, FILTERED

#: The endings that leave nothing fair to judge.
UNFINISHED = {
    "user_broke": msg("The simulated user broke"),
    "error": msg("A call failed"),
    "budget": msg("The budget ran out"),
}
_STOPS = {
    **dict.fromkeys(AT_LIMIT, msg("An answer was cut off at the token limit")),
    **dict.fromkeys((*FILTERED, "refusal"), msg("An answer was stopped by the content filter")),
}


def new_result(dialog_id: str, repeat: int) -> RunResult:
    """An error until something proves otherwise."""
    return RunResult(
        dialog_id=dialog_id,
        repeat=repeat,
        outcome="error",
        score=None,
        reason="",
        evidence=[],
        ending="recorded",
        turns=0,
        checks=[],
        arbiter=[],
        discarded=[],
        tokens={},
    )


def set_aside(result: RunResult, ending: Ending, reason: str | None = None) -> None:
    """The run counts neither for the agent nor against it."""
    result["outcome"] = "void" if ending == "user_broke" else "error"
    result["ending"] = ending
    result["reason"] = reason or UNFINISHED[ending] + "."


async def judge(
    result: RunResult,
    suite: Suite,
    simulation: Simulation,
    dialog: Dialog,
    cast: Cast,
    customer: Customer | None = None,
) -> None:
    """Fill in `result`. `customer` is given when a model played that part."""
    fault = None
    try:
        _require_answers(dialog)
        greeting = suite.agent.greeting if suite.agent and dialog.turns else None
        result["checks"], result["evidence"] = run_checks(simulation.checks, dialog, greeting)
        if suite.rules:
            await check_rules(result, suite, dialog, cast)
        if simulation.needs_arbiter:
            fault = await hear(result, suite, simulation, dialog, cast, customer)
        else:
            result.update({"outcome": "passed", "score": 100, "reason": msg("Every check holds.")})
    except Interrupted as stop:
        set_aside(result, stop.ending, str(stop))
    except Unchecked as cause:
        set_aside(result, "error", str(cause))
    # A rule that allows some failures is decided over all runs.
    hold_to([rule for rule in suite.rules if rule.min_pass_rate == 1], result)
    if broken := [*_stopped_answers(dialog), *(c["reason"] for c in result["checks"] if not c["holds"])]:
        result.update({"outcome": "failed", "score": 0, "reason": joined("; ", broken)})
    if fault and excuses(fault, result):
        result["score"] = None
        set_aside(result, "user_broke", fault.reason)


def _require_answers(dialog: Dialog) -> None:
    """Every "never" check holds on a dialog in which the agent said nothing."""
    start = dialog.turns[0].start if dialog.turns else 0  # a greeting answers nothing
    answers = [message for message in dialog.messages[start:] if message.role == "assistant"]
    if error := next((message.error for message in answers if message.error), None):
        raise AgentFailed(error)
    if not any(message.scored and (message.content.strip() or message.tool_calls) for message in answers):
        raise Interrupted("error", msg("The dialog holds no answer of the agent's."))
    for turn in dialog.turns:
        # A log may end on a tool's result, as it does after a hand-over.
        log_ends = (
            turn is dialog.turns[-1]
            and turn.reply
            and (turn.reply[-1].role == "tool" or turn.reply[-1].tool_calls)
        )
        if fell_silent(turn.reply) and not log_ends:
            raise AgentFailed(NO_ANSWER_AFTER_TOOL)


def _stopped_answers(dialog: Dialog) -> list[str]:
    """Half an answer can meet every check."""
    ends = (str(m.metadata.get(key)).lower() for m in dialog.messages for key in ENDING_FIELDS)
    return list(dict.fromkeys(_STOPS[end] for end in ends if end in _STOPS))
