"""The options that replays and simulations share."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import field
from typing import Any, Literal

from turnproof.messages import Language
from turnproof.options import File, Group, Texts, option

Advance = Callable[[], object]
#: Takes the number of steps and a label; gives the function to call after each step.
Progress = Callable[[int, str], AbstractContextManager[Advance]]

_ENDPOINT = {"help": "An http(s) URL, python:module:callable, demo:v1 or demo:v2.", "metavar": "URL"}
_SHORT_LINE: dict[str, Any] = {"max_length": 200, "pattern": r"^[^\x00-\x1f]*$"}


def unwatched() -> None:
    """The `Advance` of work that shows no progress."""


class Agent(Group):
    #: In Python it may be given by position, and may be the agent's function itself.
    agent_endpoint: str | Callable[..., Any] | None = field(default=None, kw_only=False, metadata=_ENDPOINT)
    model: str | None = option(None, "The model to ask for.")
    protocol: str | None = option(None, "The wire protocol; OpenAI chat by default.")
    api_key_env: str | None = option(None, "The environment variable that holds the key.", "NAME")
    temperature: float | None = option(None, "Sampling temperature.", ge=0)
    tools: Literal["visible", "hidden"] | None = option(None, "With hidden, only text is sent and compared.")
    header: Texts = option((), 'An extra header, as "Name: value".')
    option: Texts = option((), "A setting of the protocol.", "NAME=VALUE")


class Limits(Group):
    concurrency: int = option(8, "Requests in flight at once.", ge=1, le=10_000)
    timeout: float = option(120, "Limit for one request.", "SECONDS", gt=0)
    retries: int = option(3, "Further attempts after a failed request.", ge=0)


class Log(Group):
    format: str | None = option(None, "The log's format; recognised by default.")
    columns: str | None = option(None, "Columns or paths, such as dialog_id=A,role=B,content=C.")
    roles: str | None = option(None, "Role names, such as Guest=user,Concierge=assistant.")

    @property
    def reading(self) -> dict[str, Any]:
        """As `parse_log` takes them."""
        return {name: getattr(self, name) for name in Log.declared()}


class Selection(Group):
    only: Texts = option((), "Run this dialog or simulation.", "ID")
    tag: Texts = option((), "Run the dialogs or simulations with this tag.", "NAME")


class Baseline(Group):
    baseline: File = option(None, "An earlier run to compare this one with.", "REPORT")
    baseline_optional: bool = option(False, "Go on without a baseline that is missing or does not fit.")


class Money(Group):
    prices: File = option(None, "Your own prices, in any currency.", "FILE")
    max_cost_rise: float | None = option(None, "Fail on a clear rise over the baseline.", "PERCENT", ge=0)
    max_latency_rise: float | None = option(None, "The same for latency.", "PERCENT", ge=0)


class Candidates(Group):
    candidate: Texts = option((), "An agent to compare with the others.", "NAME:OPTION=VALUE,…")


class Spending(Group):
    token_budget: int | None = option(None, "Start only what this many tokens can finish.", "TOKENS", ge=1)
    budget: float | None = option(None, "The same in money, in the prices' currency.", "AMOUNT", gt=0)


class DryRun(Group):
    dry_run: bool = option(False, "Only estimate the whole run's requests, tokens and cost.")


class Rules(Group):
    rules: File = option(None, "A suite whose rules every answer must keep; its arbiter comes too.", "SUITE")


class Wording(Group):
    lang: Language | None = option(None, "The language of messages and reports; English by default.")


class Common(Rules, Limits, Baseline, Money, Wording):
    """What a replay, a comparison and a run of simulations all take."""


class Resuming(Group):
    resume: bool = option(False, "Finish an interrupted run of the same command.")


class Output(Group):
    #: The command line's default is turnproof-report/COMMAND. In Python, without it nothing is written.
    out: File = option(None, "The folder to write to.", "DIR")


class Watched(Group):
    progress: Progress = lambda _total, _label: nullcontext(unwatched)


class Reported(Watched, Output): ...


class Publishing(Group):
    publish: str | None = option(
        None, "Send the run to an agent's page on a server. The token is in TURNPROOF_TOKEN.", "URL"
    )
    label: str | None = option(None, "The release's name in the history, such as v1.8.", **_SHORT_LINE)
    commit: str | None = option(None, "The release's commit; git's HEAD by default.", "SHA", **_SHORT_LINE)


class Overwriting(Group):
    force: bool = option(False, "Overwrite files that already exist.")
