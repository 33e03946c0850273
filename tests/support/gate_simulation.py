"""The gate's decisions on agents whose answers are flagged at random, with no model and no requests."""

import random

from turnproof.replay.baseline import baseline_turns, compare_with_baseline, was_sound
from turnproof.replay.conclusion import conclude_with_baseline
from turnproof.replay.confirm import settle, wants_another
from turnproof.replay.results import METRICS

DIALOGS, TURNS, NOISE = 100, 5, 0.05
PLACES = [(dialog, turn) for dialog in range(DIALOGS) for turn in range(TURNS)]

#: For each agent, the turns whose answers are flagged more often than NOISE, and how often.
AGENTS = {
    "unchanged": lambda rng: {},
    "each answer 10 points likelier to be bad": lambda rng: dict.fromkeys(PLACES, NOISE + 0.1),
    "10% of turns always bad": lambda rng: dict.fromkeys(rng.sample(PLACES, len(PLACES) // 10), 1),
    "one turn always bad": lambda rng: {rng.choice(PLACES): 1},
}


def share_of_regressions(agent, runs, confirm=2, seed=0):
    rng = random.Random(seed)
    regressions = 0
    for _ in range(runs):
        before = baseline_turns({"dialogs": _run(rng, {}, confirm)})
        results = _run(rng, AGENTS[agent](rng), confirm, before)
        conclusion, _ = conclude_with_baseline(results, compare_with_baseline(results, before, ""), before)
        regressions += conclusion == "regression"
    return regressions / runs


def _run(rng, chances, confirm, before=None):
    def turn_result(dialog, number):
        def answer():
            return "degraded" if rng.random() < chances.get((dialog, number), NOISE) else "same"

        result = {"turn": number, "user": "", "actual": "", "verdict": answer()} | dict.fromkeys(
            METRICS.values()
        )
        sound_before, again = before is not None and was_sound(before, str(dialog), result), []
        while result["verdict"] == "degraded" and wants_another(again, confirm, sound_before):
            again.append(answer())
        settle(result, again, confirm)
        return result

    return [
        {"dialog_id": str(d), "total_turns": TURNS, "turns": [turn_result(d, n) for n in range(TURNS)]}
        for d in range(DIALOGS)
    ]
