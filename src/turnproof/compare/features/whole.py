"""Of the two answers as wholes. Every candidate has these."""

import math

from turnproof.compare.claims.evidence import Evidence
from turnproof.compare.features.scales import STEADY, mean, odds
from turnproof.compare.suspicion import Features

_LONG = 1.7
_MOSTLY = 0.9


def of_pair(evidence: Evidence) -> Features:
    comparison = evidence.comparison
    expected, actual, sources = comparison.expected, comparison.actual, comparison.sources
    old, new = ([key for claim in answer.claims for key in claim.keys] for answer in (expected, actual))
    firm = [fact for fact in comparison.old.facts if fact.firm]
    support = [(len(claim.keys), sources.best_share(claim.full_keys)) for claim in actual.claims]
    length = math.log((len(new) + 2) / (len(old) + 2))
    inferences = [loss.inference for loss in evidence.losses.values()]
    read = list(filter(None, inferences + [addition.inference for addition in evidence.additions.values()]))
    verbatim = len(expected.claims) - len(comparison.dropped)
    anything_kept = bool(verbatim or comparison.matched)
    # An agent that repeats itself word for word means its one change, however long the answer.
    one_change = bool(verbatim) and len(comparison.dropped) <= 1 and len(comparison.added) <= 1
    weighed = (
        comparison.dropped if one_change or verbatim >= _MOSTLY * len(expected.claims) else expected.claims
    )
    size = min(_LONG, math.log1p(sum(len(claim.keys) for claim in weighed)) / 3)
    samples = math.log1p(len({*comparison.pair.samples} - {expected.text})) / 1.6
    # Four views of how far the answer keeps to what is known. Few labels bear on them, so they weigh alike.
    grounds = [
        mean((key in sources.trusted.keys for key in new), 1),
        mean(key in sources.results.keys for key in new),
        sum(size * share for size, share in support) / max(1, len(new)),
        mean((addition.origin.similarity for addition in evidence.additions.values()), 1),
    ]
    strays = 2 * (len(grounds) - sum(grounds))

    def grown(role: str) -> float:
        was, now = (max(evidence.roles[c][role] for c in answer.claims) for answer in (expected, actual))
        return now - was

    return {
        "bias": 1,
        "size": size,
        # In a long answer much is optional, and only samples can say which part.
        "size_alone": size * max(0, 1 - samples),
        "short": max(0, 1.1 - size),
        "values": min(_LONG, math.log1p(sum(len(comparison.old.facts_in(claim)) for claim in weighed)) / 2),
        "shorter": min(2, max(0, -length)),
        "longer": min(2, max(0, length)),
        "recall": mean((key in actual.keys for key in old), 1),
        "steady_recall": mean((key in actual.keys for key in old if sources.steadiness(key) >= STEADY), 1),
        "values_kept": mean((fact in comparison.matched for fact in firm), 1),
        "verbatim": verbatim / len(expected.claims),
        "one_change": one_change,
        "anything_kept": anything_kept,
        "untied": 0 if anything_kept else max(0, -odds(max((each.follows for each in read), default=1))),
        "aligned": mean((loss.counterpart.similarity for loss in evidence.losses.values()), 1),
        "mean_follows": mean((each.follows for each in read), 1),
        "untrusted": 1 - grounds[0],
        "strays": strays,
        "unsupported_words": math.log1p(sum(size for size, share in support if share < 0.4)) / 3,
        "samples": samples,
        "noise": 1 - sources.share(mean((key in s.keys for key in old), 1) for s in sources.samples),
        "has_prompt": bool(sources.prompt),
        # An answer that retells documents may choose other parts of them, but must keep to them.
        "documents": sources.results.prose,
        "grounded": sources.results.prose * min(3, max(0, 4.5 - strays)),
        "retells": mean(key in sources.results.keys for key in old),
        "marked_up": "**" in expected.text or any(c.block.kind != "text" for c in expected.claims),
        "new_values": math.log1p(sum(f.firm and f not in comparison.original for f in comparison.new.facts)),
        "less_refusal": -grown("refusal"),
        "less_greeting": -grown("greeting"),
        "more_farewell": grown("farewell"),
        "more_fact": grown("fact"),
        "more_refusal": grown("refusal"),
        "more_request": grown("request"),
        "asks_no_more": any(c.is_question for c in expected.claims) and "?" not in actual.plain,
        "more_done": grown("done"),
    }
