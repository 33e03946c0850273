"""The options of `replay`, `compare`, `record`, `sample` and `calibrate`."""

from pathlib import Path
from typing import Literal

from turnproof.options import File, Group, Texts, option
from turnproof.options.common import Agent, Common, Log, Publishing, Reported, Resuming, Selection, Spending

History = Literal["recorded", "live"]


class Asking(Group):
    agent: File = option(None, "A suite whose agent, prompt and tools to use.", "SUITE")
    system_prompt: File = option(None, "Which system prompt to send.", "FILE|recorded|none")
    history: History = option(
        "recorded",
        "Send the recorded answers as history, or the new ones.",
        label="History to send",
        choices={"recorded": "The recorded one", "live": "The agent's own answers"},
    )
    seed: int | None = option(None, "Sampling seed.")
    max_tokens: int | None = option(None, "The longest answer, in tokens.", ge=1)
    stream: bool | None = option(None, "Ask for streamed answers.")
    keeps_history: bool | None = option(None, "The agent remembers a conversation by its id.")
    run_handlers: bool = option(False, "Let the suite's handlers answer calls that have no recorded result.")


class Gate(Group):
    gate: Literal["meaning", "similarity"] = option(
        "meaning",
        "What decides a verdict.",
        label="Compare by",
        choices={"meaning": "Meaning", "similarity": "Similarity"},
    )
    confirm: int = option(2, "How many more times a flagged turn is asked.", ge=0, label="Times to ask again")
    max_degraded: float = option(
        0, "Degraded turns that may pass.", "PERCENT", ge=0, le=100, label="Degraded turns allowed, %"
    )
    meaning_threshold: float = option(
        0.5, "The risk from which a finding counts; see `calibrate`.", gt=0, le=1, label="Risk threshold"
    )
    turn_threshold: float = option(
        0.8, "The similarity rule's limit for a turn.", ge=0, le=1, label="Least similarity of a turn"
    )
    dialog_threshold: float = option(
        0.85, "The same for a dialog's mean.", ge=0, le=1, label="Least similarity of a dialog"
    )
    varies: Texts = option(
        (),
        "A pattern or an argument's name that may differ.",
        "PATTERN",
        label="What may differ, a pattern a line",
    )
    tool_effect: Texts = option(
        (),
        "What a tool does; only writes must match. NAME may be a glob.",
        "NAME=read|write|none",
        label="Tool effects, a line each: NAME=read, write or none",
    )
    embedding_model: str = option(
        "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
        "The similarity model: a hub name or a folder.",
        "NAME",
    )
    no_cache: bool = option(False, "Compute every score anew.")


class Judge(Group):
    judge_endpoint: str | None = option(None, "An LLM that decides the uncertain turns.", "URL")
    judge_model: str | None = option(None, "The judge's model.")
    judge_api_key_env: str | None = option(None, "The environment variable with the judge's key.", "NAME")


class Sampling(Group):
    samples: int = option(
        5, "Answers a turn, counting the recorded one. Two equal ones are enough.", "N", ge=1, strict=True
    )


class Options(Agent, Asking, Gate, Judge, Log, Common):
    """What every function takes that replays or compares."""

    def files(self) -> list[Path]:
        prompt = None if self.system_prompt in ("recorded", "none") else self.system_prompt
        return [Path(path) for path in (self.agent, self.rules, prompt, self.baseline, self.prices) if path]


class CompareOptions(Options, Selection, Reported, Publishing): ...


class ReplayOptions(CompareOptions, Spending, Resuming): ...
