"""How far --dry-run is from a real run, against a scripted server that counts with a real tokenizer."""

import json

import tokenizers

from benchmarks.domains import domains
from benchmarks.table import Row
from tests.support.counting import Counting, conversation, conversation_suite
from tests.support.llm_server import LLMServer
from turnproof import (
    estimate_replay,
    estimate_samples,
    estimate_simulations,
    replay_log,
    sample,
    simulate_suite,
)
from turnproof.inference.catalog import DEFAULT_EMBEDDING_MODEL
from turnproof.inference.hub import WEIGHTS, model_folder

DOMAINS = ("carhire_en", "hosting_en", "insurance_en", "clinic_ru", "rail_ru", "shop_ru")


def measure(bench):
    folder = model_folder(DEFAULT_EMBEDDING_MODEL, (WEIGHTS, "tokenizer.json"))
    tokenizer = tokenizers.Tokenizer.from_file(folder / "tokenizer.json").compile()

    def count(text):
        return len(tokenizer.encode(text, padding=None, truncation=None).ids) - 2  # without its two marks

    def compared(job, handler, estimate, run, *arguments, **options):
        server.handler, server.count = Counting(handler, count), 0
        foreseen = estimate(*arguments, **options)
        run(*arguments, **options)
        tokens = server.handler.tokens
        ours = f"{foreseen['requests']:,} requests, {foreseen['tokens']:,} tokens"
        off = f"{foreseen['tokens'] / tokens - 1:+.0%} in tokens"
        return Row(f"--dry-run of {job}", ours, f"the run: {server.count:,} and {tokens:,}", off)

    chosen = [domain for domain in domains() if domain.name in DOMAINS]
    reference, suite = bench.folder / "gt.jsonl", bench.folder / "suite.json"
    with LLMServer(record=False) as server:
        for domain in chosen:
            domain.write_reference(reference, answers=2)
            agent, asking = domain.agent("unchanged"), {"system_prompt": "recorded"}
            unflagged = {"gate": "similarity", "confirm": 0, **asking}
            yield compared(
                f"replay, {domain.name}",
                agent,
                estimate_replay,
                replay_log,
                reference,
                server.url,
                **unflagged,
            )
            yield compared(
                f"sample, {domain.name}", agent, estimate_samples, sample, reference, server.url, **asking
            )
        answers = [case.trusted[0] for case in chosen[0].cases]
        for turns in (2, 4, 8):
            suite.write_text(json.dumps(conversation_suite(server.url, turns, instructions=chosen[0].prompt)))
            yield compared(
                f"simulate, {turns} turns", conversation(answers), estimate_simulations, simulate_suite, suite
            )
