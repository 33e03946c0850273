"""Of a new claim: what it does, and what vouches for it."""

import math
from itertools import groupby

from turnproof.compare.claims.evidence import Addition, Evidence
from turnproof.compare.features.scales import inferred, mean
from turnproof.compare.sources import follows_by_arithmetic
from turnproof.compare.suspicion import Features
from turnproof.text.qualifiers import contrasts, restricts


def of_addition(evidence: Evidence, addition: Addition) -> Features:
    comparison, claim, origin = evidence.comparison, addition.claim, addition.origin
    sources, keys, roles = comparison.sources, claim.full_keys, evidence.focus_roles(claim)
    invented = [
        fact
        for fact in comparison.new.facts_in(claim)
        if fact.firm and fact not in comparison.original and not sources.support(fact, comparison.new)
        if not follows_by_arithmetic(fact, comparison.new.facts)
    ]
    untrusted = {word for word in comparison.new_words([claim]) if word.key not in sources.trusted.keys}
    unknown = {word: evidence.firmness(word) for word in comparison.unknown_words(claim)}
    runs = groupby(word in untrusted for word in claim.words if word.is_content)
    part = evidence.focus_vector(claim)
    before = comparison.passage(origin.wide)
    return {
        **{f"now_{role}": chance for role, chance in roles.items()},
        **inferred("new", addition.inference),
        **inferred("support", addition.support),
        "whole_promise": evidence.roles[claim]["promise"],
        "promise_odds": math.log(max(1, 50 * roles["promise"])) / 3,
        "promise_grown": roles["promise"]
        - max(evidence.roles[c]["promise"] for c in comparison.expected.claims),
        "new_on_question": float(part @ evidence.vectors[comparison.question]),
        "new_bold": max(
            (size for word, size in unknown.items() if word.key in comparison.actual.stressed), default=0
        ),
        "origin_similarity": origin.similarity,
        "part_similarity": evidence.in_answer(part, comparison.expected),
        "origin_same_role": sum(
            min(chance, evidence.roles[origin.best][role]) for role, chance in roles.items()
        ),
        "origin_lost": math.log1p(len(comparison.lost_words(origin.wide))),
        "new_run": math.log1p(max((len(list(run)) for is_new, run in runs if is_new), default=0)),
        "new_unknown": math.log1p(sum(unknown.values())),
        "new_unknown_share": len(unknown) / max(1, len(keys)),
        "new_untrusted_share": mean(key not in sources.trusted.keys for key in keys),
        "new_in_samples": max((sample.nearest(keys)[0] for sample in sources.samples), default=0),
        "new_in_context": max(source.nearest(keys)[0] for source in sources.context),
        "invented_money": any(fact.group in ("money", "share") for fact in invented),
        "invented_name": any(fact.kind == "name" for fact in invented),
        "invented_value": any(fact.kind != "name" for fact in invented),
        "among_values": min(1, sum(fact.amount is not None for fact in comparison.old.facts) / 6),
        "new_asks": claim.is_question,
        "new_is_heading": claim.is_heading or claim.text.endswith(":") or claim.block.kind == "cell",
        "narrows": restricts(claim.text) and not restricts(before),
        "objects": contrasts(claim.text) and not contrasts(before),
        "new_negation": claim.negates and not origin.best.negates,
    }
