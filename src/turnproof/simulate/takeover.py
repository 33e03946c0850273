"""A simulated user takes over at a replay's degraded turn: would the customer still have got there?"""

from pathlib import Path

from turnproof.dialog import Dialog, Message, Turn
from turnproof.errors import InputError
from turnproof.logs import read_dialogs
from turnproof.replay.identity import unchanged_turns
from turnproof.replay.reading import read_report, report_file
from turnproof.simulate.drafting.from_dialog import describe
from turnproof.suite import AgentDefinition, Simulation
from turnproof.text.quoting import shorten

Takeover = tuple[Simulation, list[Message]]


def takeovers(report_path: Path, agent: AgentDefinition) -> list[Takeover]:
    """For each degraded dialog, a simulation and the history up to its first degraded answer."""
    report = read_report(report_path)
    configuration = report["configuration"]
    if "reference" not in configuration:
        raise InputError("{report} does not name its reference file.", report_path)
    answers_file = configuration.get("test") or report_file(report_path).with_name("test_dialogs.jsonl")
    references = {dialog.id: dialog for dialog in read_dialogs(configuration["reference"])}
    answered = {dialog.id: dialog for dialog in read_dialogs(answers_file)}
    unchanged, found = unchanged_turns(report, list(references.values())), []
    for result in report["dialogs"]:
        degraded = next((turn for turn in result["turns"] if turn["verdict"] == "degraded"), None)
        if degraded is None:
            continue
        old, new = (_turn(log.get(result["dialog_id"]), degraded["turn"]) for log in (references, answered))
        if not old or not new or (result["dialog_id"], old.number) not in unchanged:
            raise InputError(
                "Dialog {dialog} has changed since {report}. Replay it again.",
                result["dialog_id"],
                report_path,
            )
        found.append(take_over(references[result["dialog_id"]], old, new, agent))
    if not found:
        raise InputError("Nothing to take over: {report} has no degraded turn.", report_path)
    return found


def take_over(reference: Dialog, old: Turn, new: Turn, agent: AgentDefinition) -> Takeover:
    later = [turn.user for turn in reference.turns if turn.start > old.start]
    simulation = Simulation.model_validate(
        {
            "name": f"{shorten(reference.id, 150)}-from-turn-{old.number}",
            "facts": {"what you would go on to say, if all went well": " / ".join(later)} if later else {},
            **describe(reference, agent, from_turn=old.number),
        }
    )
    history = [*reference.messages[: old.start], *old.prompt, *new.reply]
    return simulation, [message for message in history if message.role != "system"]


def _turn(dialog: Dialog | None, number: int) -> Turn | None:
    return next((turn for turn in dialog.turns if turn.number == number), None) if dialog else None
