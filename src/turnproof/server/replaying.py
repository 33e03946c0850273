"""What a replay or a sampling starts from: from the database, as the command line has it from files."""

from typing import cast

from sqlalchemy.orm import Session

from turnproof.api.inputs import Input
from turnproof.api.selecting import selected_part
from turnproof.api.target import Target
from turnproof.messages import msg
from turnproof.options.common import Selection
from turnproof.options.replay import Options, Sampling
from turnproof.replay.results import Report
from turnproof.replay.run import check_patterns
from turnproof.replay.sampling import most_requests
from turnproof.replay.settings import Playback
from turnproof.server.refusals import Invalid
from turnproof.server.site import Setup
from turnproof.server.store import references
from turnproof.server.store.tables import Json, ReferenceRow, ReplayRow

_NO_ARBITER = msg("No arbiter model is set. Choose one in Settings, then run again.")


class _JobOptions(Options, Selection, Sampling): ...


def replay_inputs(
    session: Session, setup: Setup, reference: ReferenceRow, revision: int | None, stored: Json
) -> tuple[Target, Input, Report | None]:
    """The agent, the chosen dialogs and the baseline. `stored` is a `ReplayOptions` or a `SampleOptions`."""
    given, baseline = stored | vars(setup.settings.limits()), None
    if given.pop("judge", False):
        if not (arbiter := setup.suite.arbiter):
            raise Invalid.at("judge", message=_NO_ARBITER)
        given |= {"judge_endpoint": arbiter.endpoint, "judge_model": arbiter.model}
    if number := given.get("baseline"):
        earlier = session.get(ReplayRow, number)
        if not earlier or (earlier.reference_id, earlier.state) != (reference.id, "done"):
            raise Invalid.at(
                "baseline", message=msg("The baseline must be a finished replay of this reference.")
            )
        given["baseline"], baseline = f"#{number}", cast(Report, earlier.report)
    options = _JobOptions.of(given)
    target = Target(
        options, setup.agent.connection(), Playback.for_agent(setup.agent, options.history), setup.agent
    )
    whole = references.dialogs(session, references.within(reference, revision))
    return target.replaying(whole), selected_part(Input(whole, [], title=reference.name), options), baseline


def dialogs_to_sample(target: Target, reference: Input, samples: int) -> list[str]:
    check_patterns(reference.dialogs, target.options)
    if names := [each.id for each in reference.dialogs if most_requests([each], samples, target.playback)]:
        return names
    raise Invalid("Nothing to ask: the turns of {gt} have all the answers that they need.", reference.name)
