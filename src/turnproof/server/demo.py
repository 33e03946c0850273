"""Filling a server with the demo agent, by the same steps that a person would take."""

import time

from turnproof.demo import demo_dialogs, demo_suite
from turnproof.server.api.standing import describe
from turnproof.server.saving import Edit, Precondition, save
from turnproof.server.site import Site
from turnproof.server.store import agents, dialogs, recordings, references
from turnproof.server.store.replays import ReplayOptions
from turnproof.suite import Suite, overridden

_AUTHOR = "Demo"
_HARMFUL_RULE = "Never reschedule orders."
_LONGEST_WAIT = 60


def fill(site: Site) -> None:
    """Four versions: sound, broken by a line of the prompt, restored, and broken by a new build."""
    sound = demo_suite()
    agent = sound.agent
    assert agent
    with site.database.write() as session:
        if agents.find(session, agent.name):
            return
        recorded = demo_dialogs()
        dialogs.add(session, recordings.entries(recorded, "import", agent.name))
        reference = references.extend(session, "Demo dialogs", recorded, _AUTHOR)

    def changed(**fields: str) -> Suite:
        return sound.model_copy(update={"agent": overridden(agent, **fields)})

    edits = [
        Edit(sound, _AUTHOR),
        Edit(changed(instructions=f"{agent.instructions.rstrip()}\n{_HARMFUL_RULE}\n"), _AUTHOR),
        Edit(sound, _AUTHOR, restored_from=1),
        Edit(changed(endpoint="demo:v2"), _AUTHOR),
    ]
    for edit in edits:
        save(site, agent.name, edit, Precondition())
        _wait(site, agent.name)
    # Not waited for: the changed answers need the local models, which the first start downloads.
    for number in (1, len(edits)):
        with site.queue.change() as change:
            version = agents.version(change.session, agents.get(change.session, agent.name), number)
            change.start_replay(reference, version, ReplayOptions())


def _wait(site: Site, name: str) -> None:
    """The next save would cancel this one's run."""
    deadline = time.monotonic() + _LONGEST_WAIT
    while time.monotonic() < deadline and describe(site, name).status == "running":
        time.sleep(0.05)
