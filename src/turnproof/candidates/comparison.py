"""Each candidate's figures, and which of its differences from the first are more than noise."""

from collections import Counter
from collections.abc import Mapping
from datetime import UTC, datetime

from turnproof.candidates.entrants import Entrant, Scores
from turnproof.candidates.results import FORMAT, Candidate, Comparison, Difference, FailingChange, Kind, Rate
from turnproof.checks.results import status_of_run
from turnproof.messages import joined, msg
from turnproof.money.prices import Prices
from turnproof.money.results import Rise
from turnproof.money.rises import cost_rise, latency_rise, measure_name, rounded
from turnproof.replay.baseline import SIGNIFICANCE
from turnproof.replay.results import Conclusion, percent
from turnproof.stats import fisher_p, sign_flip_p, wilson_interval


def compare_candidates(kind: Kind, entrants: Mapping[str, Entrant], prices: Prices) -> Comparison:
    first, *others = entrants.values()
    # Among many comparisons, some would look clear by chance.
    significance = SIGNIFICANCE / max(1, len(others))
    candidates = [_candidate(name, each) for name, each in entrants.items()]
    for candidate, entrant in zip(candidates[1:], others, strict=True):
        _add_differences(candidate, kind, first, entrant, significance)
        rises = {
            "cost": cost_rise(first.measures, entrant.measures, prices),
            "latency": latency_rise(first.measures, entrant.measures),
        }
        candidate["rises"] = {name: rise for name, rise in rises.items() if rise}
    conclusion, summary = _conclude(candidates)
    return Comparison(
        format=FORMAT,
        created=datetime.now(UTC).isoformat(timespec="seconds"),
        kind=kind,
        conclusion=conclusion,
        summary=summary,
        differences=[_differences(each, candidates[0]["name"]) for each in candidates[1:]],
        notes=_notes(entrants),
        currency=prices.currency,
        candidates=candidates,
    )


def _candidate(name: str, entrant: Entrant) -> Candidate:
    report, overall = entrant.report, entrant.report["overall"]
    failing = (change for change in report.get("changes", ()) if change["fails"])
    rates = [
        Rate(
            kind=kind,
            name=title,
            passed=passed,
            total=total,
            interval=[round(end, 4) for end in wilson_interval(passed, total)],
        )
        for (kind, title), (passed, total, _) in entrant.scores.items()
    ]
    return Candidate(
        name=name,
        configuration=report["configuration"],
        status=status_of_run(entrant.report),
        summary=report["summary"],
        changes=[FailingChange(text=change["text"], turns=len(change["turns"])) for change in failing],
        rates=rates,
        untested=entrant.untested,
        tokens=next((spent["tokens"] for spent in report["spending"] if spent["role"] == "agent"), None),
        cost=overall["cost"],
        median_latency_ms=overall["median_latency_ms"],
        p95_latency_ms=overall["p95_latency_ms"],
        rises={},
    )


def _add_differences(
    candidate: Candidate, kind: Kind, first: Entrant, own: Entrant, significance: float
) -> None:
    alike = Counter(rate["kind"] for rate in candidate["rates"])
    for rate in candidate["rates"]:
        key = rate["kind"], rate["name"]
        if key in first.scores and (tested := _tested(kind, first.scores[key], own.scores[key])):
            points, p_value = tested
            clear = p_value <= significance / alike[rate["kind"]]
            rate["difference"] = Difference(points=points, p_value=round(p_value, 6), clear=clear)


def _tested(kind: Kind, first: Scores, own: Scores) -> tuple[float, float] | None:
    """The difference in percentage points and its one-sided p-value, by the tests that a baseline gets."""
    if not (shared := first.outcomes.keys() & own.outcomes.keys()):
        return None
    before, now = (sum(scores.outcomes[key] for key in shared) for scores in (first, own))
    if kind == "simulations":
        p_value = fisher_p(min(before, now), len(shared), max(before, now), len(shared))
    else:
        by_dialog: Counter[str] = Counter()
        for key in shared:
            by_dialog[key[0]] += own.outcomes[key] - first.outcomes[key]
        p_value = sign_flip_p([each if now > before else -each for each in by_dialog.values()])
    return percent(now - before, len(shared)), p_value


def _conclude(candidates: list[Candidate]) -> tuple[Conclusion, str]:
    passed, failed, incomplete = (
        ", ".join(each["name"] for each in candidates if each["status"] == status)
        for status in ("passed", "failed", "incomplete")
    )
    sentences = [
        msg("Passed: {names}.", passed) if passed else msg("No candidate passed."),
        failed and msg("Failed: {names}.", failed),
        incomplete and msg("Incomplete: {names}.", incomplete),
    ]
    conclusion: Conclusion = "regression" if failed else "incomplete" if incomplete else "unchanged"
    return conclusion, joined(" ", filter(None, sentences))


def rate_title(rate: Rate) -> str:
    titles = {
        "turns": msg("Sound turns"),
        "runs": msg("Runs passed"),
        "rule": msg("Rule {name}", rate["name"]),
    }
    return titles.get(rate["kind"]) or msg("Simulation {name}", rate["name"])


def points_text(difference: Difference) -> str:
    return msg("{points:+g} pp", difference["points"])


def rise_text(rise: Rise) -> str:
    return msg("{percent:+,g}%", rounded(rise))


def _differences(candidate: Candidate, first: str) -> str:
    rates = (rate for rate in candidate["rates"] if "difference" in rate and rate["difference"]["clear"])
    clear = [
        *(msg("{what} {change}", rate_title(rate), points_text(rate["difference"])) for rate in rates),
        *(
            msg("{what} {change}", measure_name(r), rise_text(r))
            for r in candidate["rises"].values()
            if r["clear"]
        ),
    ]
    if not clear:
        return msg("{name} against {first}: no difference is more than noise.", candidate["name"], first)
    return msg("{name} against {first}, beyond noise: {what}.", candidate["name"], first, joined("; ", clear))


def _notes(entrants: Mapping[str, Entrant]) -> list[str]:
    """Each note once. One that only some candidates have names them."""
    holders: dict[str, list[str]] = {}
    for name, entrant in entrants.items():
        for note in dict.fromkeys(entrant.report["notes"]):
            holders.setdefault(note, []).append(name)
    notes = [
        note if len(names) == len(entrants) else msg("{name}: {note}", ", ".join(names), note)
        for note, names in holders.items()
    ]
    if len({frozenset(each.measures.each) for each in entrants.values()}) > 1:
        uneven = msg(
            "The candidates did not finish the same turns or runs, so their totals are not alike. "
            "Differences count only what both finished."
        )
        notes.insert(0, uneven)
    return notes
