"""The options of `simulate`, `judge` and `draft`."""

from turnproof.options import File, Group, option
from turnproof.options.common import (
    Agent,
    Common,
    Log,
    Overwriting,
    Publishing,
    Reported,
    Resuming,
    Selection,
    Spending,
)


class Simulator(Group):
    simulator_endpoint: str | None = option(None, "Where the simulator model is served.", "URL")
    simulator_model: str | None = option(None, "The simulator model's name.", "NAME")
    simulator_api_key_env: str | None = option(None, "The environment variable with its key.", "NAME")


class Arbiter(Group):
    arbiter_endpoint: str | None = option(None, "Where the arbiter model is served.", "URL")
    arbiter_model: str | None = option(None, "The arbiter model's name.", "NAME")
    arbiter_api_key_env: str | None = option(None, "The environment variable with its key.", "NAME")
    votes: int | None = option(None, "How many times it is asked; the majority decides.", "N", ge=1, le=15)


class Prompts(Group):
    system_prompt: File = option(None, "In place of the suite's instructions.", "FILE|none")
    prompts: File = option(None, "A folder with your own simulator.txt, arbiter.txt or draft.txt.", "DIR")


class Repeats(Group):
    repeats: int | None = option(None, "In place of each simulation's own number.", ge=1, le=10_000)
    seed: int | None = option(None, "Each repeat's seed is derived from this one.")
    stop_early: bool = option(False, "Stop repeating once a status can no longer change.")


class References(Group):
    take_over: File = option(None, "Continue a replay's degraded dialogs instead.", "REPORT")
    save_reference: File = option(None, "Save the passed runs as a reference for replay.", "FILE")


class Drafts(Group):
    count: int | None = option(None, "Propose at most this many.", ge=1)


class SimulationOptions(Agent, Simulator, Arbiter, Prompts, Selection, Repeats, Spending, Common): ...


class RunOptions(SimulationOptions, Resuming, Reported, Publishing): ...


class SimulateOptions(RunOptions, References, Overwriting): ...


class JudgeOptions(RunOptions, Log): ...
