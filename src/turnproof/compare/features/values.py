"""Of a suspicion: how steady its value is, and where it and its rival come from."""

from turnproof.compare.claims.evidence import Evidence
from turnproof.compare.sources import follows_by_arithmetic
from turnproof.compare.suspicion import Features, Suspicion


def of_suspicion(evidence: Evidence, suspicion: Suspicion) -> Features:
    comparison, finding = evidence.comparison, suspicion.finding
    sources, features = comparison.sources, dict(suspicion.features)
    if suspicion.sort == "moved":  # a value's steadiness tells the same for less work
        features["in_samples"] = comparison.noise(suspicion)
    if old := suspicion.old:
        unsteady = 1 - sources.share(sample.has(old, comparison.old) for sample in sources.samples)
        features |= {
            "value_unsteady": unsteady,
            "not_always": unsteady > 0,
            "value_in_prompt": sources.prompt.has(old, comparison.old),
            "value_in_results": sources.results.has(old, comparison.old),
            "value_from_user": sources.user.has(old, comparison.old),
            "value_said_before": sources.history.has(old, comparison.old),
            "value_derived": follows_by_arithmetic(old, comparison.old.facts),
            "value_bold": comparison.expected.text.count("**", 0, old.span[0]) % 2,
        }
    if new := suspicion.new:
        features |= {
            "other_in_samples": any(sample.has(new, comparison.new) for sample in sources.samples),
            "other_in_context": any(source.has(new, comparison.new) for source in sources.context),
            "other_in_documents": sources.results.has(new, comparison.new) * sources.results.prose,
            "other_unknown": not sources.support(new, comparison.new),
            "other_derived": follows_by_arithmetic(new, comparison.new.facts),
        }
    if old and sources.samples:
        features["always"] = not (features["not_always"] or features.get("other_in_samples"))
    was = finding.expected_span and comparison.expected.claim_at(finding.expected_span[0])
    now = finding.actual_span and comparison.actual.claim_at(finding.actual_span[0])
    if was and now:
        loss = evidence.losses.get(was)
        features |= {
            "claims_alike": float(evidence.vector[was] @ evidence.vector[now]),
            "in_counterpart": loss is not None and now in loss.counterpart.narrow,
        }
    return features
