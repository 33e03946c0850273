"""Putting a finished dialog to the arbiters."""

from functools import partial

from turnproof.checks.model_replies import TEXTS, strict_object
from turnproof.checks.panel import OPINION
from turnproof.checks.results import Exchange
from turnproof.checks.transcript import Transcript
from turnproof.dialog import Dialog, Tool
from turnproof.simulate.cast import Cast
from turnproof.simulate.judging.customer import CRITERION, Customer, Fault
from turnproof.simulate.judging.verdict import Kind, read_verdict
from turnproof.simulate.results import RunResult
from turnproof.suite import AgentDefinition, Simulation, Suite
from turnproof.text.gist import language_of


async def hear(
    result: RunResult,
    suite: Suite,
    simulation: Simulation,
    dialog: Dialog,
    cast: Cast,
    customer: Customer | None,
) -> Fault | None:
    """Put the arbiters' verdict in `result`, and tell where the customer broke, if it did."""
    transcript = Transcript(dialog)
    tools = _visible_tools(suite.agent, transcript)
    described: dict[Kind, str | None] = {"success": simulation.success, "failure": simulation.failure}
    criteria = {kind: text for kind, text in described.items() if text}
    statements = {str(kind): text for kind, text in criteria.items()}
    statements |= {CRITERION: customer.statement} if customer else {}
    # Advice on the goal rides on this request, so that it costs none of its own.
    wishes = {"wishes": TEXTS} if result["repeat"] == 1 and result["ending"] != "recorded" else {}

    def keep(arbiter: int, exchange: Exchange) -> None:
        exchange["model"] = cast.arbiters[arbiter].connection.model
        result["arbiter"].append(exchange)

    ruling = await cast.panel(suite, result).rule(
        cast.prompts["arbiter"],
        _case(simulation.goal, transcript, statements, hidden=tools is None, asks_wishes=bool(wishes)),
        strict_object(**dict.fromkeys(statements, OPINION), score={"type": "integer"}, **wishes),
        partial(read_verdict, criteria=criteria, transcript=transcript, tools=tools or (), customer=customer),
        keep,
    )
    result.update({"outcome": ruling.outcome, "reason": ruling.reason})
    if verdict := ruling.details:
        result.update({"outcome": "passed" if verdict.passes else "failed", "score": verdict.score})
        result["evidence"] += verdict.evidence
        for kind, answer in verdict.criteria.items():
            result[kind] = answer
        if wishes and verdict.wishes:
            result["wishes"] = verdict.wishes
        if verdict.heard_customer:
            return verdict.fault
    return customer.fault_by_wording(dialog) if customer else None


def _case(
    goal: str, transcript: Transcript, statements: dict[str, str], *, hidden: bool, asks_wishes: bool
) -> str:
    """The criteria come after the transcript, so that the last word is never the agent's."""
    lines = [f"The customer's goal: {goal}", "", "Transcript:", str(transcript), ""]
    if hidden:
        lines.append("Tool calls are hidden: go by what the agent says.")
    else:
        succeeded = dict.fromkeys(call.name for call in transcript.calls if call.succeeded)
        lines.append(f"Tool calls are shown. Those that succeeded: {', '.join(succeeded) or 'none'}.")
    lines += [f'Criterion "{kind}": {text}' for kind, text in statements.items()]
    if asks_wishes:
        lines.append('Add "wishes": a list of the separate things that the goal asks for, each as a goal.')
    if language_of(goal) == "ru":
        lines.append("Write the reasons in Russian.")
    return "\n".join(lines)


def _visible_tools(agent: AgentDefinition | None, transcript: Transcript) -> list[Tool] | None:
    """None when the agent's calls are hidden."""
    if not transcript.calls and agent and agent.tools_visible is False:
        return None
    called = (Tool(call.name) for call in transcript.calls)
    known = {
        t.name: t for t in (*called, *transcript.dialog.tools, *(agent.tool_definitions() if agent else ()))
    }
    return list(known.values()) if known or (agent and agent.shows_calls) else None
