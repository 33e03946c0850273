"""From a finished dialog to the result of its run: the checks first, then the arbiter."""

from collections.abc import Sequence

from turnproof.checks.calls import Call, calls_of
from turnproof.checks.transcript import Transcript
from turnproof.dialog import Dialog, Tool
from turnproof.messages import joined, msg
from turnproof.simulate.cast import BudgetSpent, Cast, Metered, missing_model
from turnproof.simulate.judging.arbiter import Hearing
from turnproof.simulate.judging.checks import run_checks
from turnproof.simulate.results import ENDINGS, Ending, RunResult
from turnproof.simulate.users.user import Interrupted
from turnproof.suite import Simulation, Suite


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
    result["reason"] = reason or ENDINGS[ending] + "."


async def judge(result: RunResult, suite: Suite, simulation: Simulation, dialog: Dialog, cast: Cast) -> None:
    """Fill in `result`."""
    calls = calls_of(dialog)
    try:
        _require_answers(dialog)
        greeting = suite.agent.greeting if suite.agent and dialog.turns else None
        result["checks"], result["evidence"] = run_checks(simulation, dialog, calls, greeting)
        if simulation.needs_arbiter:
            await _hear(result, suite, simulation, Transcript(dialog, calls), cast)
        else:
            result.update({"outcome": "passed", "score": 100, "reason": msg("Every check holds.")})
    except Interrupted as stop:
        set_aside(result, stop.ending, str(stop))
    except BudgetSpent:
        set_aside(result, "budget")
    if broken := [check["reason"] for check in result["checks"] if not check["holds"]]:
        result.update({"outcome": "failed", "score": 0, "reason": joined("; ", broken)})


def _require_answers(dialog: Dialog) -> None:
    """Every "never" check holds on a dialog in which the agent said nothing."""
    start = dialog.turns[0].start if dialog.turns else 0  # a greeting answers nothing
    answers = [message for message in dialog.messages[start:] if message.role == "assistant"]
    if error := next((message.error for message in answers if message.error), None):
        raise Interrupted("error", msg("The agent failed: {error}", error))
    if not any(message.scored and (message.content.strip() or message.tool_calls) for message in answers):
        raise Interrupted("error", msg("The dialog holds no answer of the agent's."))


async def _hear(
    result: RunResult, suite: Suite, simulation: Simulation, transcript: Transcript, cast: Cast
) -> None:
    if not cast.arbiters:
        raise missing_model("arbiter", msg("to judge {name!r}", simulation.name))
    tools = _visible_tools(suite, transcript.dialog, transcript.calls)
    hearing = Hearing(simulation, transcript, tools, cast.prompts.arbiter, result["arbiter"])
    arbiters = [Metered(arbiter, "arbiter", cast, result["tokens"]) for arbiter in cast.arbiters]
    ruling = await hearing.rule(arbiters, suite.votes)
    result.update({"outcome": ruling.outcome, "reason": ruling.reason})
    if ruling.verdict:
        result["score"] = ruling.verdict.score
        result["evidence"] += ruling.verdict.evidence
        for kind, answer in ruling.verdict.criteria.items():
            result[kind] = answer


def _visible_tools(suite: Suite, dialog: Dialog, calls: Sequence[Call]) -> list[Tool] | None:
    agent = suite.agent
    if not calls and (agent.tools_visible is False if agent else False):
        return None
    known = [
        *(Tool(call.name) for call in calls),
        *dialog.tools,
        *(agent.tool_definitions() if agent else ()),
    ]
    return (
        list({tool.name: tool for tool in known}.values()) if known or (agent and agent.shows_calls) else None
    )
