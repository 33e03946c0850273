"""The features, each as a command with its options."""

from dataclasses import dataclass, field, replace

from benchmarks import conversations
from benchmarks.features import inputs
from benchmarks.features.inputs import LOG, SUITE, TABLE, suite

EVERY = ("cli", "python", "pytest", "server")
#: pytest has a test for each dialog, and nothing that concerns a whole run.
WHOLE_RUNS = ("cli", "python", "server")
LOCAL = ("cli", "python")


@dataclass(frozen=True)
class Job:
    title: str
    files: tuple
    options: dict = field(default_factory=dict)
    command: tuple = ("replay", LOG)
    through: tuple = EVERY
    size: int = 100
    unit: str = "turns"
    #: For each unit of size. None where the verdict decides how often a turn is asked.
    requests: float | None = 1
    codes: tuple = (0,)
    #: Runs first through the same interface, untimed, into the folder `before`.
    before: "Job | None" = None
    workers: int = 1


_AGENT = {"agent": SUITE}
_SAME = inputs.dialogs, suite("same")
_SECRET = {"Cookie": "session=4f9a7c2e81b6d035; lang=en"}
_CHOOSING = {"where": ["reward=1"], "dedupe": True, "redact": True, "pick": 30}

_UNCHANGED = Job("Replay, unchanged", _SAME, _AGENT)
_REWORDED = Job(
    "Every answer long and reworded, against 5 samples",
    (inputs.long_answers, suite("restyled")),
    _AGENT,
    size=3,
    requests=None,
    codes=(0, 1),
)
# A turn stops at the wrong write, after one lookup, and is asked three times.
_WRONG = Job(
    "A wrong write in every turn, in Russian",
    (inputs.dialogs_with_calls, suite("careless")),
    _AGENT | {"lang": "ru"},
    size=50,
    requests=6,
    codes=(1,),
)
_SIMULATIONS = Job(
    "Simulations with a simulator and an arbiter",
    (inputs.simulations,),
    command=("simulate", SUITE),
    size=20,
    unit="runs",
    requests=conversations.REQUESTS,
    codes=(1,),
)
_IMPORT = Job("", (), {"out": "imported.jsonl"}, through=WHOLE_RUNS, size=500, unit="dialogs", requests=0)

JOBS = {
    "unchanged": _UNCHANGED,
    "reworded": _REWORDED,
    "workers": replace(_REWORDED, title="The same on two workers", through=("pytest", "server"), workers=2),
    "record": Job("`record`", _SAME, _AGENT, ("record", LOG, "recorded.jsonl"), LOCAL, requests=2),
    "sample": Job(
        "`sample`", (inputs.dialogs, suite("varying")), _AGENT, ("sample", LOG), WHOLE_RUNS, requests=4
    ),
    "compare": Job("`compare`, unchanged", _SAME, {}, ("compare", LOG, LOG), LOCAL, requests=0),
    "streams": Job(
        "Streamed answers, and a secret to hide",
        (inputs.dialogs, suite("same", stream=True, headers=_SECRET)),
        _AGENT,
    ),
    "lookups": Job(
        "Further lookups, and an argument that varies",
        (inputs.dialogs_with_calls, suite("curious")),
        _AGENT | {"varies": ["request_id"]},
        size=50,
        requests=5,
    ),
    "writes": _WRONG,
    "baseline": replace(
        _WRONG,
        title="The same against a baseline",
        options=_AGENT | {"baseline": "before"},
        through=WHOLE_RUNS,
        codes=(0,),
        before=_WRONG,
    ),
    "rules": Job(
        "Rules: exact, Python and a rubric", (inputs.dialogs, suite("same", rules=True)), _AGENT, requests=2
    ),
    "simulations": _SIMULATIONS,
    "state": replace(
        _SIMULATIONS, title="Tools with state", files=(inputs.stateful_simulation,), requests=3, codes=(0,)
    ),
    "mcp": replace(
        _SIMULATIONS,
        title="Tools from an MCP server",
        files=(inputs.mcp_simulation,),
        size=10,
        requests=2,
        codes=(0,),
    ),
    "judge": replace(
        _SIMULATIONS,
        title="`judge`",
        files=(inputs.simulations, inputs.transcripts),
        command=("judge", SUITE, LOG),
        through=LOCAL,
        requests=1,
    ),
    "table": replace(
        _IMPORT, title="`import` of a CSV file", files=(inputs.table,), command=("import", TABLE)
    ),
    "choosing": replace(
        _IMPORT,
        title="`import --where --dedupe --redact --pick`",
        files=(inputs.raw_log,),
        options=_IMPORT.options | _CHOOSING,
        command=("import", LOG),
        size=200,
    ),
    "tags": Job("Half, chosen by `--tag`", _SAME, _AGENT | {"tag": ["t0"]}, through=EVERY[:3], requests=0.5),
    "candidates": Job(
        "Two candidates", _SAME, _AGENT | {"candidate": ["old", "new:seed=1"]}, through=LOCAL, requests=2
    ),
    "budget": Job("Under a token budget", _SAME, _AGENT | {"token_budget": 10**7}, through=LOCAL),
    "estimate": Job("`--dry-run`", _SAME, _AGENT | {"dry_run": True}, through=LOCAL, requests=0),
    "publish": Job("`--publish`", _SAME, _AGENT | {"publish": True}, through=LOCAL),
}
