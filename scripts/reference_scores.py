"""Record what sentence-transformers and transformers give, for the tests to hold Turnproof to.

Run it with a Python that has both libraries: python scripts/reference_scores.py
It rewrites the scores in tests/inference/reference.json and keeps the texts.
"""

import json
from pathlib import Path
from runpy import run_path

import torch
from sentence_transformers import SentenceTransformer
from transformers import AutoModelForSequenceClassification, AutoTokenizer

ROOT = Path(__file__).parents[1]
REFERENCE = ROOT / "tests/inference/reference.json"


def main():
    catalog = run_path(ROOT / "src/turnproof/inference/catalog.py")
    revisions = catalog["REVISIONS"]
    rows = json.loads(REFERENCE.read_bytes())

    for name in (catalog["DEFAULT_EMBEDDING_MODEL"], catalog["ENGLISH_EMBEDDING_MODEL"]):
        model = SentenceTransformer(name, revision=revisions[name], device="cpu")
        for row in rows:
            if max(map(len, model.tokenizer(row["texts"])["input_ids"])) <= model.max_seq_length:
                first, second = model.encode(row["texts"], normalize_embeddings=True)
                row[name] = round(float(first @ second), 5)

    name = catalog["ENTAILMENT_MODEL"]
    tokenizer = AutoTokenizer.from_pretrained(name, revision=revisions[name])
    model = AutoModelForSequenceClassification.from_pretrained(
        name, revision=revisions[name], dtype=torch.float32
    )
    for row in rows:
        with torch.inference_mode():
            logits = model(**tokenizer(*row["texts"], truncation=True, return_tensors="pt")).logits
        row[name] = [round(probability, 5) for probability in logits.softmax(-1)[0].tolist()]

    lines = ",\n".join(json.dumps(row, ensure_ascii=False) for row in rows)
    REFERENCE.write_text(f"[\n{lines}\n]\n", encoding="utf-8")


if __name__ == "__main__":
    main()
