"""Fitting the ways to the labels of whole answers. An answer is as risky as its riskiest candidate."""

from array import array
from collections import defaultdict
from dataclasses import dataclass

import numpy as np

from scripts.ways import WAYS

STEPS, RATE = 250, 0.15
#: A signed weight starts at this size, and the penalty draws it back there.
PRIOR, PENALTY = 0.6, 5e-5
#: The candidates that come near the riskiest share the blame; the sharper, the nearer they must come.
SHARPNESS = 2.5
#: It starts at this share, or the way that leads at first would take all the credit for ever.
SOFT = 0.2
#: Every so many steps, those that lie this far below the riskiest are set aside, for speed.
REFRESH, FAR = 25, 6
#: On this share of the degraded answers, a way's log-odds are lowered by so much. Else one way takes all the
#: credit, and on a new domain none stands in where it fails.
HELD_BACK, HANDICAP = 0.12, 4
_SIGNS = {"+": 1, "-": -1, "~": 0}


@dataclass
class Lines:
    """The candidates of one sort, from many answers, as one matrix."""

    names: list
    matrix: np.ndarray
    #: The answer that each line is from.
    answer: np.ndarray


def _marks(ways):
    """For each condition, the sign of each of its features."""
    return [{t[1:]: _SIGNS[t[0]] for t in f"~bias {text}".split()} for own in ways.values() for text in own]


def as_lines(answers):
    """By sort, from each answer's candidates."""
    names = {sort: sorted(set().union(*_marks(ways))) for sort, ways in WAYS.items()}
    values, owners = defaultdict(lambda: array("f")), defaultdict(list)
    for index, candidates in enumerate(answers):
        for candidate in candidates:
            values[candidate.sort].extend(candidate.features.get(name, 0) for name in names[candidate.sort])
            owners[candidate.sort].append(index)
    return {
        sort: Lines(names[sort], np.array(values[sort]).reshape(len(own), -1), np.array(own))
        for sort, own in owners.items()
    }


def fit(lines, degraded, costs):
    """The model that compare/claims/risk.py reads. Answers that cost nothing are left out."""
    costs = costs * np.isin(np.arange(len(costs)), np.hstack([own.answer for own in lines.values()]))
    learners = {sort: _Learner(WAYS[sort], own, costs > 0) for sort, own in lines.items()}
    rng = np.random.default_rng(0)
    for step in range(STEPS):
        top, total = np.full(len(costs), -30, np.float32), np.full(len(costs), 1e-9)
        sharpness = SHARPNESS * min(1, SOFT + 2 * step / STEPS)
        for learner in learners.values():
            learner.forward(refresh=step % REFRESH == 0)
            held_back = rng.random((len(costs), learner.odds.shape[1])) < HELD_BACK * degraded[:, None]
            learner.odds -= np.float32(HANDICAP) * held_back[learner.answer]
            np.maximum.at(top, learner.answer, learner.odds.max(axis=1))
        for learner in learners.values():
            if step and step % REFRESH == 0:
                learner.keep(learner.odds.max(axis=1) > top[learner.answer] - FAR)
            learner.strength = np.exp(sharpness * (learner.odds - top[learner.answer, None]))
            total += np.bincount(learner.answer, learner.strength.sum(axis=1), len(costs))
        error = (1 / (1 + np.exp(-top)) - degraded) * costs / costs.sum() / total
        for learner in learners.values():
            learner.learn(error[learner.answer, None] * learner.strength, step + 1)
    return {sort: learner.ways() for sort, learner in learners.items()}


class _Learner:
    """The weights for one sort, a column for each condition, moved by Adam."""

    def __init__(self, ways, lines, used):
        self.way_of = [way for way, conditions in ways.items() for _ in conditions]
        marks = _marks(ways)
        self.names = lines.names
        self.signs = np.array([[own.get(name, 0) for own in marks] for name in self.names], np.float32)
        self.present = np.array([[name in own for own in marks] for name in self.names])
        self.belongs = np.array([[way == other for other in ways] for way in self.way_of], np.float32)
        matrix = lines.matrix[used[lines.answer]]
        self.is_bias = np.array([name == "bias" for name in self.names])
        self.centre = matrix.mean(axis=0) * ~self.is_bias
        self.all = matrix - self.centre, lines.answer[used[lines.answer]]
        self.weights, self.mean, self.square = PRIOR * self.signs, 0, 0

    def forward(self, *, refresh):
        if refresh:
            self.inputs, self.answer = self.all
        self.chances = 1 / (1 + np.exp(-np.clip(self.inputs @ self.weights, -14, 14)))
        self.risks = np.minimum(np.exp(np.log(self.chances) @ self.belongs), 1 - 1e-6)
        self.odds = np.log(self.risks) - np.log1p(-self.risks)

    def keep(self, chosen):
        self.inputs, self.answer = self.inputs[chosen], self.answer[chosen]
        self.forward(refresh=False)

    def learn(self, blame, step):
        slopes = ((blame / (1 - self.risks)) @ self.belongs.T * (1 - self.chances)).astype(np.float32)
        pull = PENALTY * (self.weights - PRIOR * self.signs) * ~self.is_bias[:, None]
        gradient = (self.inputs.T @ slopes + pull) * self.present
        self.mean, self.square = 0.9 * self.mean + 0.1 * gradient, 0.99 * self.square + 0.01 * gradient**2
        self.weights -= (
            RATE * (1 - step / STEPS) * self.mean / (np.sqrt(self.square / (1 - 0.99**step)) + 1e-8)
        )
        self.weights[self.weights * self.signs < 0] = 0

    def ways(self):
        weights = self.weights - np.outer(self.is_bias, self.centre @ self.weights)
        ways = defaultdict(list)
        for way, column in zip(self.way_of, weights.T.astype(float).round(2).tolist(), strict=True):
            ways[way].append(
                {name: weight for name, weight in zip(self.names, column, strict=True) if weight}
            )
        return ways
