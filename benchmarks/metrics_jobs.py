"""The jobs that metrics.py times. Each imports what it needs, since imports are part of its time."""

import json
import math
import sys
from pathlib import Path

PEER_BATCH = 16


def peer_metrics(rows, model, revision):
    import sacrebleu
    from nltk import word_tokenize
    from nltk.translate.meteor_score import single_meteor_score
    from rouge_score.rouge_scorer import RougeScorer
    from sentence_transformers import SentenceTransformer

    bleu, rouge = sacrebleu.BLEU(effective_order=True), RougeScorer(["rouge1", "rouge2", "rougeL"])
    for expected, actual in pairs_of(rows):
        bleu.sentence_score(actual, [expected])
        rouge.score(expected, actual)
        single_meteor_score(word_tokenize(expected), word_tokenize(actual))

    encoder = SentenceTransformer(model, revision=revision, device="cpu")
    texts = list(dict.fromkeys(text for pair in pairs_of(rows) for text in pair))
    vectors = dict(zip(texts, encoder.encode(texts, normalize_embeddings=True), strict=True))
    lengths = dict(zip(texts, map(len, encoder.tokenizer(texts, verbose=False)["input_ids"]), strict=True))
    return [
        float(vectors[a] @ vectors[b]) if max(lengths[a], lengths[b]) <= encoder.max_seq_length else math.nan
        for a, b in pairs_of(rows)
    ]


def metrics(rows, model, revision):
    from turnproof.compare.overlap import overlaps
    from turnproof.compare.similarity import similarities

    overlaps(pairs_of(rows))
    return similarities(pairs_of(rows), model)


def embed_references(rows, model, revision):
    from turnproof.inference.embedding import embed

    return len(embed([row["reference"] for row in rows], model))


def peer_entailment(rows, model, revision):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer = AutoTokenizer.from_pretrained(model, revision=revision)
    network = AutoModelForSequenceClassification.from_pretrained(
        model, revision=revision, dtype=torch.float32
    )
    encoded = [tokenizer(*pair, truncation=True) for pair in both_ways(rows)]
    order = sorted(range(len(encoded)), key=lambda index: len(encoded[index]["input_ids"]))  # least padding
    scores = {}
    for start in range(0, len(order), PEER_BATCH):
        batch = order[start : start + PEER_BATCH]
        with torch.inference_mode():
            logits = network(**tokenizer.pad([encoded[index] for index in batch], return_tensors="pt")).logits
        scores.update(zip(batch, logits.softmax(-1).tolist(), strict=True))
    return [scores[index] for index in range(len(encoded))]


def entailment(rows, model, revision):
    from turnproof.inference import entailment

    return entailment.entailment(both_ways(rows)).tolist()


def verdict(rows, model, revision):
    from turnproof.compare.finding import Pair
    from turnproof.compare.meaning import find_changes

    pairs = [Pair(expected=row["reference"], actual=row["actual"], user=row["user"]) for row in rows]
    return [len(findings) for findings in find_changes(pairs)]


def pairs_of(rows):
    return [(row["reference"], row["actual"]) for row in rows]


def both_ways(rows):
    return [ordered for a, b in pairs_of(rows) for ordered in ((a, b), (b, a))]


if __name__ == "__main__":
    job, source, result, *model = sys.argv[1:]
    Path(result).write_text(json.dumps(globals()[job](json.loads(Path(source).read_bytes()), *model)))
