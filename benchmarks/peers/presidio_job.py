"""Presidio's analyzer and anonymizer on each text of a log: presidio_job.py LOG OUTPUT MODELS.

Each dialog gets the large spaCy model of its language, in batches, and a repeated text is analysed once.
"""

import json
import re
import sys
from pathlib import Path

import spacy
from presidio_analyzer import AnalyzerEngine, BatchAnalyzerEngine
from presidio_analyzer.nlp_engine import SpacyNlpEngine
from presidio_anonymizer import AnonymizerEngine


def analyzer(language, models):
    (model,) = models.glob(f"*/{language}_core_*_lg/{language}_core_*")
    engine = SpacyNlpEngine([{"lang_code": language, "model_name": str(model)}])
    # Presidio reads only the entities and lemmas. The Russian lemmatizer needs the abandoned pymorphy2.
    engine.nlp = {language: spacy.load(model, exclude=["parser", *["lemmatizer"] * (language == "ru")])}
    return BatchAnalyzerEngine(AnalyzerEngine(nlp_engine=engine, supported_languages=[language]))


def places(row):
    for message in row["messages"]:
        if message.get("content"):
            yield message, "content"
        yield from ((call["function"], "arguments") for call in message.get("tool_calls") or ())


def main(log, output, models):
    rows = [json.loads(line) for line in log.read_text(encoding="utf-8").splitlines()]
    by_language = {}
    for row in rows:
        russian = any(re.search("[а-я]", holder[key]) for holder, key in places(row))
        by_language.setdefault("ru" if russian else "en", []).extend(places(row))
    anonymizer = AnonymizerEngine()
    for language, found in by_language.items():
        texts = list(dict.fromkeys(holder[key] for holder, key in found))
        results = analyzer(language, models).analyze_iterator(texts, language, batch_size=32)
        new = {text: anonymizer.anonymize(text, each).text for text, each in zip(texts, results, strict=True)}
        for holder, key in found:
            holder[key] = new[holder[key]]
    output.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding="utf-8")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
