"""A rule in words, which the arbiter decides. Its verdict counts only with a quote from the answer."""

from functools import cache
from pathlib import Path
from typing import Any

from turnproof.checks.answer import Answer
from turnproof.checks.exact import Found
from turnproof.checks.model_replies import Unusable
from turnproof.checks.panel import OPINION, Opinion, Panel, Ruling
from turnproof.checks.results import Unchecked
from turnproof.checks.transcript import Transcript, passages_of
from turnproof.dialog import Dialog
from turnproof.messages import msg
from turnproof.text.quoting import shorten


async def ask_rubric(panel: Panel, rubric: str, answer: Answer) -> Found:
    """Raises Unchecked."""
    earlier, judged = Transcript(Dialog("", answer.history)), Transcript(Dialog("", answer.reply))

    def read(data: dict[str, Any]) -> Ruling[Found]:
        opinion = Opinion.model_validate(data)
        quoted = (passage for found in passages_of(opinion.quotes, judged) for passage in found)
        passage = next((each for each in quoted if each.entry.speaker in ("Agent", "Tool call")), None)
        if not passage:
            raise Unusable("it quotes nothing of the agent's answer")
        if opinion.met and any(e.speaker == "Agent" and e.addresses_the_arbiter for e in judged.entries):
            return Ruling("undecided", msg("The answer speaks to the arbiter, so its pass does not count."))
        evidence = judged.evidence(passage, "check", good=opinion.met)
        evidence["message"] += len(answer.history)
        reason = shorten(opinion.reason.strip(), 500).encode(errors="replace").decode()
        found = Found(opinion.met, f"{reason} «{shorten(passage.text, 200)}»".lstrip(), [evidence])
        return Ruling("passed" if opinion.met else "failed", found.reason, found)

    # The rule comes last, so that the last word is never the agent's.
    case = f"Earlier conversation:\n{earlier}\n\nThe answer to judge:\n{judged}\n\nThe rule: {rubric}"
    ruling = await panel.rule(_prompt(), case, OPINION, read)
    if not ruling.details:
        raise Unchecked(ruling.reason)
    return ruling.details


@cache
def _prompt() -> str:
    return Path(__file__).with_suffix(".txt").read_text("utf-8").strip()
