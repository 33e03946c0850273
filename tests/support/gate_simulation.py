"""The gate's decisions on agents whose answers are flagged at random, with no model and no requests."""

import random
from collections import Counter
from dataclasses import dataclass

from turnproof.compare.meaning import THRESHOLD
from turnproof.replay.baseline import baseline_turns, compare_with_baseline, was_sound
from turnproof.replay.conclusion import conclude_with_baseline
from turnproof.replay.confirm import settle, wants_another
from turnproof.replay.results import METRICS

DIALOGS, TURNS, NOISE = 100, 5, 0.05
PLACES = [(dialog, turn) for dialog in range(DIALOGS) for turn in range(TURNS)]
#: `compare`, in place of a number of confirming answers.
NEVER_ASKED = None
_NO_METRICS = dict.fromkeys(METRICS.values())


@dataclass(frozen=True)
class Release:
    #: The chance that an answer is flagged, in the baseline and now.
    old_noise: float = NOISE
    noise: float = NOISE
    #: Turns that are now always bad, and turns that always were; each is in a dialog of its own.
    broken: int = 0
    fixed: int = 0
    #: Whether the broken turns share one finding. All other findings differ from turn to turn.
    one_cause: bool = False
    #: Whether sound answers differ from run to run.
    rewords: bool = True


AGENTS = {
    "Unchanged": Release(),
    "Unchanged, and its sound answers never vary": Release(rewords=False),
    "Each answer is 10 points likelier to be bad": Release(noise=NOISE + 0.1),
    "10% of turns are always bad": Release(broken=len(PLACES) // 10),
    "One turn is always bad": Release(broken=1),
    "16 turns broken by one change, 10 fixed": Release(broken=16, fixed=10, one_cause=True),
    "16 broken in different ways, 10 fixed": Release(broken=16, fixed=10),
    "16 broken in different ways, 40 fixed": Release(broken=16, fixed=40),
    "16 broken in different ways, 10 fixed, no noise": Release(0, 0, broken=16, fixed=10),
    "16 broken in different ways, 16 fixed, nothing else varies": Release(0, 0, 16, 16, rewords=False),
}


def shares_of_conclusions(release, runs, confirm=2, seed=0):
    rng = random.Random(seed)
    conclusions = Counter()
    for _ in range(runs):
        places = [
            (d, rng.randrange(TURNS)) for d in rng.sample(range(DIALOGS), release.broken + release.fixed)
        ]
        broken, fixed = set(places[: release.broken]), set(places[release.broken :])
        before = baseline_turns({"dialogs": _run(rng, release, release.old_noise, fixed, confirm)})
        results = _run(rng, release, release.noise, broken, confirm, before)
        conclusion, _ = conclude_with_baseline(results, compare_with_baseline(results, before, ""), before)
        conclusions[conclusion] += 1
    return Counter({conclusion: count / runs for conclusion, count in conclusions.items()})


def _run(rng, release, noise, always_bad, confirm, before=None):
    wording = "new" if before and release.rewords else "old"

    def turn_result(*place):
        def answer():
            return "degraded" if place in always_bad or rng.random() < noise else "same"

        result = {"turn": place[1], "actual": wording, "verdict": answer(), **_NO_METRICS}
        if result["verdict"] == "same":
            return result
        shared = release.one_cause and before and place in always_bad
        result["reasons"] = [{"kind": "number", "text": "the change" if shared else str(place)}]
        sound_before, again = before is not None and was_sound(before, str(place[0]), result), []
        while confirm is not NEVER_ASKED and wants_another(result, again, confirm, sound_before):
            verdict = answer()
            again.append({"verdict": verdict, "reasons": result["reasons"] if verdict == "degraded" else []})
        settle(result, again, confirm, THRESHOLD)
        return result

    return [
        {"dialog_id": str(d), "total_turns": TURNS, "turns": [turn_result(d, n) for n in range(TURNS)]}
        for d in range(DIALOGS)
    ]
