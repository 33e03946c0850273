"""What a replay starts from, taken from the database as the command line takes it from files."""

from typing import cast

from sqlalchemy.orm import Session

from turnproof.api.inputs import Input
from turnproof.api.target import Target
from turnproof.messages import msg
from turnproof.options.replay import Options
from turnproof.replay.results import Report
from turnproof.replay.settings import Playback
from turnproof.server.refusals import Invalid
from turnproof.server.site import Setup
from turnproof.server.store import references
from turnproof.server.store.tables import Json, ReferenceDialogRow, ReplayRow

_NO_ARBITER = msg("No arbiter model is set. Choose one in Settings, then run again.")


def replay_inputs(
    session: Session, setup: Setup, reference_id: int, stored: Json
) -> tuple[Target, Input, Report | None]:
    """The agent, the reference and the baseline. `stored` is a `ReplayOptions`."""
    given, baseline = stored | vars(setup.settings.limits()), None
    if given.pop("judge", False):
        if not (arbiter := setup.suite.arbiter):
            raise Invalid.at("judge", message=_NO_ARBITER)
        given |= {"judge_endpoint": arbiter.endpoint, "judge_model": arbiter.model}
    if number := given.get("baseline"):
        earlier = session.get(ReplayRow, number)
        if not earlier or (earlier.reference_id, earlier.state) != (reference_id, "done"):
            raise Invalid.at(
                "baseline", message=msg("The baseline must be a finished replay of this reference.")
            )
        given["baseline"], baseline = f"#{number}", cast(Report, earlier.report)
    options = Options.of(given)
    target = Target(
        options, setup.agent.connection(), Playback.for_agent(setup.agent, options.history), setup.agent
    )
    held = references.dialogs(session, ReferenceDialogRow.reference_id == reference_id)
    return target.replaying(held), Input(held, [], title=references.get(session, reference_id).name), baseline
