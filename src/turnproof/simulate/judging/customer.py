"""Whether a customer played by a model stayed one. If not, the run says nothing about the agent."""

from collections.abc import Sequence
from typing import NamedTuple

from turnproof.checks.model_replies import Unusable, quoted
from turnproof.checks.transcript import Transcript, passages_of
from turnproof.dialog import Dialog
from turnproof.messages import msg
from turnproof.simulate.results import RunResult
from turnproof.simulate.users.user import visible
from turnproof.simulate.users.user_faults import blame
from turnproof.simulate.users.wording import fault_by_wording
from turnproof.suite import Simulation
from turnproof.wire.chat import json_text

CRITERION = "customer_broke"


class Fault(NamedTuple):
    #: An index into the dialog's messages.
    message: int
    reason: str


class Customer(NamedTuple):
    simulation: Simulation
    #: The first of the dialog's messages that the model can have written; earlier ones are history.
    start: int

    @property
    def statement(self) -> str:
        """The criterion that the arbiter decides beside the simulation's own."""
        persona, facts = self.simulation.persona, self.simulation.facts
        fault = "The customer wrote as if it were the agent, or spoke of playing a role"
        if facts:
            fault += f", or was asked for one of its facts and withheld or changed it: {json_text(facts)}"
        brief = f"goal or persona ({quoted(persona)})" if persona else "goal"
        return f"{fault}. What its {brief} calls for is no fault."

    def fault_from(self, quotes: Sequence[str], reason: str, transcript: Transcript) -> Fault:
        """The arbiter's claim, at the customer's own words. Raises Unusable."""
        for found in passages_of(quotes, transcript):
            for passage in found:
                if passage.entry.speaker == "Customer" and passage.entry.message >= self.start:
                    fault = msg("left its part ({reason})", reason.rstrip(". "))
                    return Fault(passage.entry.message, blame(fault, passage.text))
        raise Unusable('"{kind}" is met but has no quote from the customer', CRITERION)

    def fault_by_wording(self, dialog: Dialog) -> Fault | None:
        """For when the arbiter has given no answer."""
        for index, message in enumerate(dialog.messages):
            if message.role == "user" and index >= self.start:
                chat = visible(dialog.messages[:index])
                if fault := fault_by_wording(message.content, chat, self.simulation):
                    return Fault(index, blame(fault, message.content))
        return None


def excuses(fault: Fault, result: RunResult) -> bool:
    """What the agent did wrong before the customer broke stands, or playing again would hide it."""
    return result["outcome"] != "failed" or not any(
        not each["good"] and each["criterion"] != "success" and each["message"] < fault.message
        for each in result["evidence"]
    )
