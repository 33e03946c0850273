"""What one run of a simulation will take."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from turnproof.agents.protocol import Usage
from turnproof.dialog import Dialog, Message
from turnproof.money.forecast import ANSWER, FRAME, OPINION, QUESTION, Need, size_of, tokens_in
from turnproof.replay.forecast import rubric_needs, vote_needs
from turnproof.simulate.batch import Job
from turnproof.simulate.prompting import Prompts
from turnproof.suite import AgentDefinition, Simulation, Suite

#: How many messages a model that plays the customer is taken to write.
_USUAL_TURNS = 4
#: The words around the goal and the transcript in a request to the simulator or the arbiter.
_SETTING = 50


@dataclass(frozen=True)
class Forecaster:
    #: Without an agent where recorded dialogs are judged.
    suite: Suite
    prompts: Prompts
    at_most: bool = False

    def needs(self, job: Job) -> Iterator[Need]:
        suite, simulation = self.suite, job.simulation
        if suite.agent:
            questions, said = self._questions(simulation), size_of(job.said)
            chat = [said]
            for question in questions:
                chat.append(chat[-1] + question + ANSWER + 2 * FRAME)
            yield self._agent(suite.agent, simulation, chat)
            if simulation.needs_simulator and suite.simulator:
                brief = self.prompts["simulator"] + f"{simulation.goal}{simulation.persona}{simulation.facts}"
                read = sum(chat[:-1]) + len(questions) * (tokens_in(brief) + _SETTING)
                yield Need("simulator", suite.simulator, len(questions), Usage(read, sum(questions)))
            answered = chat[1:]
        else:
            turns = Dialog("", tuple(job.said)).turns
            spoken = [message for message in job.said if message.role != "system"]
            answered = [size_of(spoken) * n // len(turns) for n in range(1, len(turns) + 1)] or [0]
        for transcript in answered:
            yield from rubric_needs(suite, transcript, at_most=self.at_most)
        if simulation.needs_arbiter:
            criteria = [text for text in (simulation.success, simulation.failure) if text]
            case = tokens_in(self.prompts["arbiter"] + simulation.goal + "".join(criteria)) + _SETTING
            usage = Usage(case + answered[-1], OPINION * (len(criteria) + simulation.needs_simulator))
            yield from vote_needs(suite, usage, at_most=self.at_most)

    def _questions(self, simulation: Simulation) -> list[int]:
        """The length of each of the customer's messages."""
        if simulation.needs_simulator:
            limit = simulation.turn_limit
            return [QUESTION] * (limit if self.at_most else min(limit, _USUAL_TURNS))
        texts = simulation.script or [turn.user for turn in simulation.example_dialog().turns]
        return [tokens_in(text) for text in texts[: simulation.turn_limit]]

    def _agent(self, agent: AgentDefinition, simulation: Simulation, chat: Sequence[int]) -> Need:
        """`chat` is the conversation's length at the start and after each turn."""
        opening = Message(
            "system", (agent.system_prompt(simulation.arguments) or "") + (agent.greeting or "")
        )
        tools = (agent.tool_definitions() or ()) if agent.shows_calls else ()
        asked = [length - ANSWER - FRAME for length in chat[1:]] + [0] * agent.speaks_first
        # A call that a check expects takes a request more, and a conversation with tools has one at least.
        expected = {name for c in simulation.checks for name in (c.called, *(c.in_order or ())) if name}
        calls = max(1, len(expected)) if tools else 0
        requests = len(asked) + calls
        read = requests * size_of([opening], tools) + sum(asked) + calls * chat[-1]
        return Need(
            "agent", agent.connection(), requests, Usage(read, len(asked) * ANSWER + calls * QUESTION)
        )
