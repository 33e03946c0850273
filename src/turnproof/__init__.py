"""Tells you whether a change made your conversational agent worse."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from turnproof.errors import InputError, ModelError, ServiceError, TurnproofError
from turnproof.version import __version__

if TYPE_CHECKING:
    from turnproof.api.candidates import replay_candidates as replay_candidates
    from turnproof.api.candidates import simulate_candidates as simulate_candidates
    from turnproof.api.dialogs import assert_no_regression as assert_no_regression
    from turnproof.api.dialogs import compare_turns as compare_turns
    from turnproof.api.dialogs import extract_expected as extract_expected
    from turnproof.api.dialogs import load_dialogs as load_dialogs
    from turnproof.api.dialogs import replay_dialog as replay_dialog
    from turnproof.api.estimates import estimate_replay as estimate_replay
    from turnproof.api.estimates import estimate_samples as estimate_samples
    from turnproof.api.estimates import estimate_simulations as estimate_simulations
    from turnproof.api.importing import import_logs as import_logs
    from turnproof.api.publishing import publish_run as publish_run
    from turnproof.api.recording import record as record
    from turnproof.api.runs import compare_logs as compare_logs
    from turnproof.api.runs import replay_log as replay_log
    from turnproof.api.sampling import sample as sample
    from turnproof.api.simulations import draft_simulations as draft_simulations
    from turnproof.api.simulations import judge_dialogs as judge_dialogs
    from turnproof.api.simulations import simulate_suite as simulate_suite
    from turnproof.replay.results import exit_code as exit_code

# pytest imports this package for its plugin in every project, so nothing loads until it is used.
_HOMES = {
    "replay_candidates": "api.candidates",
    "simulate_candidates": "api.candidates",
    "assert_no_regression": "api.dialogs",
    "compare_turns": "api.dialogs",
    "extract_expected": "api.dialogs",
    "load_dialogs": "api.dialogs",
    "replay_dialog": "api.dialogs",
    "import_logs": "api.importing",
    "publish_run": "api.publishing",
    "record": "api.recording",
    "sample": "api.sampling",
    "compare_logs": "api.runs",
    "replay_log": "api.runs",
    "draft_simulations": "api.simulations",
    "judge_dialogs": "api.simulations",
    "simulate_suite": "api.simulations",
    "estimate_replay": "api.estimates",
    "estimate_samples": "api.estimates",
    "estimate_simulations": "api.estimates",
    "exit_code": "replay.results",
}

__all__ = ["InputError", "ModelError", "ServiceError", "TurnproofError", "__version__"]
__all__ += _HOMES

if not TYPE_CHECKING:

    def __getattr__(name: str) -> Any:
        if name not in _HOMES:
            raise AttributeError(f"module 'turnproof' has no attribute {name!r}")
        return getattr(import_module(f"turnproof.{_HOMES[name]}"), name)
