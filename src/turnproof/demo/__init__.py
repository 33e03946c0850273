"""The built-in demo: an order-support agent, its reference dialogs and its simulations."""

from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from turnproof.connection import Connection
    from turnproof.dialog import Dialog
    from turnproof.suite import Suite

#: The demo runs on the same files that `turnproof init` writes.
STARTER = Path(__file__).with_name("starter")


def demo_dialogs() -> "list[Dialog]":
    """The reference, recorded from demo:v1."""
    from turnproof.logs import read_dialogs

    return read_dialogs(STARTER / "gt_dialogs.jsonl")


def varying_agent(release: str) -> "list[Dialog]":
    """Stored answers of an agent that never answers twice alike: `trusted`, `restyled` or `generous`."""
    from turnproof.logs import read_dialogs

    return read_dialogs(Path(__file__).with_name("varying_agent") / f"{release}.jsonl")


def demo_suite(model: "Connection | None" = None) -> "Suite":
    """Keyless simulations of demo:v1. With a model, also some in which it plays the customer and judges."""
    from turnproof.simulate.suite_file import load_suite

    suite = load_suite(STARTER / "suite.yaml")
    if model is None:
        return suite
    driven = load_suite(Path(__file__).with_name("model_simulations.yaml")).simulations
    return suite.model_copy(
        update={"simulator": model, "arbiter": model, "simulations": [*suite.simulations, *driven]}
    )
