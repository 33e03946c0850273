"""Of a claim of the reference: how much it matters, and what has become of it."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise

from rapidfuzz.distance import LCSseq, Prefix

from turnproof.compare.claims.evidence import Evidence, Loss
from turnproof.compare.edits import edit_between
from turnproof.compare.features.habit import of_habit
from turnproof.compare.features.scales import STEADY, inferred, mean
from turnproof.compare.suspicion import Features
from turnproof.compare.synonyms import synonyms
from turnproof.text.answer import Claim
from turnproof.text.qualifiers import restricts, yes_or_no
from turnproof.text.sentences import clauses
from turnproof.text.words import Word

_TOPIC_WORD = 0.4
#: So many words in place around an edit make its frame sure.
_FRAME = 5


def of_claim(evidence: Evidence, claim: Claim) -> Features:
    comparison, keys = evidence.comparison, claim.full_keys
    expected, sources = comparison.expected, comparison.sources
    on_question = float(evidence.vector[claim] @ evidence.vectors[comparison.question])
    return {
        **{f"was_{role}": chance for role, chance in evidence.roles[claim].items()},
        **{f"part_{role}": chance for role, chance in evidence.focus_roles(claim).items()},
        "unsteady": 1 - sources.share(sample.nearest(keys)[0] for sample in sources.samples),
        "restates_prompt": sources.prompt.nearest(keys)[0],
        "beside_prompt": 1 - sources.prompt.nearest(keys)[0] if sources.prompt else 0,
        "echoes_user": mean(key in sources.user.keys for key in keys),
        "said_before": sources.history.nearest(keys)[0],
        "on_question": on_question if sources.user else 0.4,
        "share": len(claim.words) / len(expected.words),
        "is_first": claim is expected.claims[0],
        "is_last": claim is expected.claims[-1],
        "is_heading": claim.is_heading or claim.text.endswith(":"),
        "is_item": claim.block.kind == "item",
        "has_bold": "**" in expected.text[max(0, claim.span[0] - 2) : claim.span[1] + 2],
        "claim_values": min(3, sum(fact.firm for fact in comparison.old.facts_in(claim))) / 3,
        "qualified": restricts(claim.text),
        "asks": claim.is_question,
        "is_labelled": claim.label_end > claim.span[0] or claim.block.kind == "cell",
        "exclaims": claim.text.endswith("!"),
    }


def of_loss(evidence: Evidence, loss: Loss) -> Features:
    comparison, claim, counterpart = evidence.comparison, loss.claim, loss.counterpart
    sources, best, back = comparison.sources, counterpart.best, evidence.additions.get(counterpart.best)
    lost, new = comparison.lost_words([claim]), comparison.new_words([best] if back else [])
    spare = comparison.new_words(other for other in counterpart.wide if other in evidence.additions)
    # A word's loss counts as far as it is firm and steady, and no new word stands for it.
    losses = {word: evidence.firmness(word) * sources.steadiness(word.key) ** 2 for word in lost}
    gaps = {
        word: losses[word]
        * _unexplained(evidence, word, spare)
        * (_TOPIC_WORD if word.key in comparison.topic else 1)
        for word in lost
    }
    strangers = {w: evidence.firmness(w) for w in new if w.key not in sources.trusted.keys}
    gap, kept = sum(gaps.values()), mean((key in comparison.actual.keys for key in claim.keys), 1)
    nearby = frozenset[str]().union(*(other.full_keys for other in counterpart.narrow))
    steady = {key for key in claim.keys if sources.steadiness(key) >= STEADY}
    old_keys, new_keys = ({word.key for word in side.words} for side in (claim, best))
    rule = comparison.rule_for(claim)
    twins = [sample.nearest(claim.full_keys)[1] for sample in sources.samples]
    bold_strangers = [
        word
        for word in comparison.new_words(other for other in counterpart.narrow if other in evidence.additions)
        if word.key in comparison.actual.stressed and word.key not in sources.trusted.keys
    ]
    features = {
        **inferred("claim", loss.inference),
        **inferred("back", back.inference if back else None),
        **_in_place(claim, best, losses, strangers),
        "both_ask": min(evidence.roles[c]["request"] + evidence.roles[c]["offer"] for c in (claim, best)),
        "both_done": min(evidence.roles[claim]["done"], evidence.roles[best]["done"]),
        "is_terse": best.label_end > best.span[0] or bool(best.needed_subject),
        "overwritten": claim in comparison.positions.overwritten,
        "turns_round": yes_or_no(claim.text) * yes_or_no(best.text) < 0,
        **of_habit(evidence, loss),
        "rival_trusted": max((sample.nearest(best.full_keys)[0] for sample in sources.samples), default=0),
        "rival_in_prompt": sources.prompt.nearest(best.full_keys)[0],
        "similarity": counterpart.similarity,
        "near_copy": max(0, len(old_keys & new_keys) / len(old_keys | new_keys) - 0.4) / 0.4,
        "kept": kept,
        "steady_kept": mean((key in nearby for key in steady), 1),
        "gap": math.log1p(gap),
        "firmest_lost": max(losses.values(), default=0),
        "lost_bold": max((losses[w] for w in lost if w.key in comparison.expected.stressed), default=0),
        "stranger_bold": max(map(evidence.firmness, bold_strangers), default=0),
        "firmest_gap": max(gaps.values(), default=0) * min(1, 2 * kept),
        # The embedding takes two actions for near kin, so here only the thesaurus may explain a word.
        "no_synonym": min(
            max((size for word, size in losses.items() if _unexplained(evidence, word, new) > 0), default=0),
            max(strangers.values(), default=0),
        ),
        "firmest_new": max(
            (size * _unexplained(evidence, w, lost) for w, size in strangers.items()), default=0
        ),
        "cut": 0 if spare else math.log1p(gap),
        "always_lost": math.log1p(sum(sources.steadiness(w.key) == 1 for w in lost))
        if sources.samples
        else 0,
        "lost_unsteady": 1 - mean((sources.steadiness(word.key) for word in lost), 1),
        "rule_lost": math.log1p(len(rule.keys & steady - nearby)) if rule else 0,
        "rule_gap": math.log1p(sum(size for word, size in losses.items() if rule and word.key in rule.keys)),
        "result_gap": math.log1p(
            sum(size for word, size in losses.items() if word.key in sources.results.keys)
        ),
        "never_said": math.log1p(sum(strangers.values())),
        "lost_clause": _lost_clause(evidence, claim, gaps),
        "claim_shorter": max(0, 1 - sum(len(other.words) for other in counterpart.narrow) / len(claim.words)),
        "nothing_new": not spare,
        "plain_loss": bool(lost) and (back is None or not edit_between(claim, best).inserted),
        # A word went and another came beside the same word, as "savings" and "checking" beside "account".
        "traded_in_slot": max(
            (
                min(a, b)
                for key, a in _neighbours(claim, losses)
                for other, b in _neighbours(best, strangers)
                if key == other
            ),
            default=0,
        ),
        "echoed": loss.is_echoed * min(1, max(0, counterpart.similarity) / 0.5),
        # The model cries conflict at "not late" against "on time".
        "negation": claim.negates != best.negates,
        "steady_negation": (claim.negates and not any(other.negates for other in counterpart.narrow))
        * sources.share(bool(twin and twin.negates) for twin in twins),
        "unqualified": (restricts(claim.text) and not restricts(comparison.passage(counterpart.wide)))
        * sources.share(bool(twin and restricts(twin.text)) for twin in twins),
        "same_role": sum(
            min(chance, evidence.roles[best][role]) for role, chance in evidence.roles[claim].items()
        ),
    }
    return features | _denial(features)


def _denial(features: Features) -> Features:
    """The model often cries conflict in one direction; seldom in both, or where a negation came or went."""
    forth, back = (max(0, features.get(f"{side}_conflicts", 0)) for side in ("claim", "back"))
    flip = min(1, max(features[name] for name in ("steady_negation", "flipped", "flipped_here")))
    return {"flip": flip, "both_deny": 3 * min(forth, back), "flip_denied": 3 * forth * flip}


def _unexplained(evidence: Evidence, word: Word, others: Sequence[Word]) -> float:
    """From 0 when one of `others` means the same to 1 when none comes near."""
    same = synonyms(word.key if word.text.isascii() else word.lemma)
    for other in others:
        is_kin = Prefix.similarity(word.key, other.key) >= max(4, min(len(word.key), len(other.key)))
        if is_kin or other.lemma in same or other.key in same:
            return 0
    cosine = max((float(evidence.vectors[word.lemma] @ evidence.vectors[o.lemma]) for o in others), default=0)
    return min(1, max(0, (0.9 - cosine) / 0.4))


def _neighbours(claim: Claim, weights: Mapping[Word, float]) -> list[tuple[str, float]]:
    """The content words right beside any of the weighed ones, each with that one's weight."""
    return [
        (other.key, weights[word])
        for two in pairwise(claim.words)
        for word, other in (two, two[::-1])
        if word in weights and other.is_content
    ]


def _lost_clause(evidence: Evidence, claim: Claim, gaps: Mapping[Word, float]) -> float:
    """Up to 1 when, of several clauses, one has kept none of its words."""
    expected = evidence.comparison.expected
    spans = clauses(expected.plain, claim.span)
    parts = [words for span in spans if (words := [w for w in expected.words_in(span) if w.is_content])]
    gone = [sum(gaps[word] for word in words) for words in parts if all(word in gaps for word in words)]
    return min(1, max(gone) / 1.5) if gone and len(parts) > 1 else 0


def _in_place(
    old: Claim, new: Claim, losses: Mapping[Word, float], strangers: Mapping[Word, float]
) -> Features:
    """Words replaced or cut, weighed by how many words around them have stayed in place."""
    runs = LCSseq.editops([w.key for w in old.words], [w.key for w in new.words]).as_matching_blocks()
    replaced = cut = 0.0
    for before, after in pairwise([(0, 0, 0), *((run.a, run.b, run.size) for run in runs)]):
        (old_start, new_start, size), (old_end, new_end, next_size) = before, after
        frame = min(1, (size + next_size) / min(_FRAME, max(1, len(old.words) - 1)))
        removed = [losses[word] for word in old.words[old_start + size : old_end] if word in losses]
        inserted = [strangers[word] for word in new.words[new_start + size : new_end] if word in strangers]
        if removed and inserted:
            replaced = max(
                replaced, frame * (max(removed) + max(inserted)) / (1 + max(len(removed), len(inserted)))
            )
        else:
            cut = max(cut, frame * min(1, sum(removed) / 1.5))
    return {"replaced_in_place": replaced, "cut_in_place": cut}
