import subprocess
import sys

import genai_prices
import pytest

from tests.support.replays import write_log
from turnproof.agents.usage import Usage, usage_of
from turnproof.errors import InputError
from turnproof.money.prices import Prices, read_prices

USED = Usage(9000, 700, cached_tokens=5000, cache_write_tokens=1000, reasoning_tokens=200)


@pytest.mark.parametrize(
    ("usage", "read"),
    [
        (
            {
                "prompt_tokens": 100,
                "completion_tokens": 30,
                "total_tokens": 130,
                "prompt_tokens_details": {"cached_tokens": 60, "audio_tokens": 0},
                "completion_tokens_details": {"reasoning_tokens": 20},
            },
            Usage(100, 30, 60, 0, 20),
        ),
        (
            {
                "input_tokens": 100,
                "output_tokens": 30,
                "input_tokens_details": {"cached_tokens": 60},
                "output_tokens_details": {"reasoning_tokens": 20},
            },
            Usage(100, 30, 60, 0, 20),
        ),
        (
            {
                "input_tokens": 30,
                "cache_read_input_tokens": 60,
                "cache_creation_input_tokens": 10,
                "cache_creation": {"ephemeral_5m_input_tokens": 10},
                "output_tokens": 30,
                "output_tokens_details": {"thinking_tokens": 20},
            },
            Usage(100, 30, 60, 10, 20),
        ),
        (
            {
                "input_tokens": 100,
                "output_tokens": 30,
                "input_token_details": {"cache_read": 60, "cache_creation": 10},
                "output_token_details": {"reasoning": 20},
            },
            Usage(100, 30, 60, 10, 20),
        ),
        ({"prompt_tokens": 100, "completion_tokens": 30, "cache_read_input_tokens": 60}, Usage(100, 30, 60)),
        ({"prompt_tokens": 100, "completion_tokens": 30, "prompt_cache_hit_tokens": 60}, Usage(100, 30, 60)),
        (
            {"prompt_tokens": 40, "completion_tokens": 30, "total_tokens": 70, "precached_prompt_tokens": 60},
            Usage(100, 30, 60),
        ),
        ({"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 130}, Usage(100, 30, 0, 0, 20)),
        ({"prompt_tokens": "7", "completion_tokens": -1, "prompt_tokens_details": None}, Usage(7, 0)),
        ({"prompt_tokens": 1e30, "completion_tokens": float("nan")}, Usage()),
        ("plenty", Usage()),
    ],
)
def test_each_vendors_usage_is_read_with_cache_inside_input_and_reasoning_inside_output(usage, read):
    assert usage_of(usage) == read
    assert Usage.counted(read.counts()) == read


@pytest.mark.parametrize(
    ("model", "endpoint", "vendor"),
    [
        ("gpt-5-mini", "https://api.openai.com/v1", "openai"),
        ("claude-sonnet-4-5", "anthropic:https://api.anthropic.com", "anthropic"),
        ("openai/gpt-oss-120b", "https://api.groq.com/openai/v1", "groq"),
        ("gemini-2.5-flash", "python:shop:answer", "google"),
    ],
)
def test_listed_prices_give_what_the_library_gives(model, endpoint, vendor):
    usage = genai_prices.Usage(
        input_tokens=9000,
        cache_read_tokens=5000,
        cache_write_tokens=1000,
        output_tokens=700,
        output_reasoning_tokens=200,
    )
    theirs = genai_prices.calc_price(usage, model, provider_id=vendor).total_price
    assert Prices().find(model, endpoint).of(USED) == pytest.approx(float(theirs))


def test_a_gateways_name_for_a_model_is_priced_as_its_makers():
    assert Prices().find("openai/gpt-5-mini", "http://127.0.0.1:4000").source == "openai/gpt-5-mini"


@pytest.mark.parametrize(
    ("model", "endpoint"),
    [
        (None, "https://api.openai.com/v1"),
        ("our-own", "http://127.0.0.1"),
        ("gpt-4o", "https://api.groq.com"),
    ],
)
def test_an_unknown_price_is_none(model, endpoint):
    assert Prices().find(model, endpoint) is None


def prices_from(tmp_path, text):
    (tmp_path / "prices.yaml").write_text(text, encoding="utf-8")
    return read_prices(tmp_path / "prices.yaml")


def test_own_prices_go_by_name_then_by_glob_and_never_mix_currencies(tmp_path):
    models = "models:\n  Giga*: {input: 1, output: 1}\n  GigaChat-Max: {input: 2, cached: 0, output: 4}"
    prices = prices_from(tmp_path, f"currency: RUB\nper: 1000\n{models}")
    assert prices.find("gigachat-max", None).of(USED) == pytest.approx(4 * 2 + 0.7 * 4)
    assert prices.find("GigaChat-Pro", None).of(USED) == pytest.approx(9.7)
    assert prices.find("gpt-5-mini", None) is None
    assert prices_from(tmp_path, f"currency: usd\n{models}").find("gpt-5-mini", None)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        ("models: {m: {input: 1, output: 2}}", "currency: Field required"),
        ("- 1", "must be a mapping"),
        ("currency: EUR\nmodels:\n  m: {input: 1, ouput: 2}", "line 3: models.m.ouput"),
        ("currency: EUR\nmodels:\n  m:\n    input: 0,25\n    output: 2", "line 4: .*valid number"),
        ("currency: EUR\nmodels:\n  m: {input: 0,25, output: 2}", "line 3"),
        ("currency: EUR\nmodels:\n  m: {input: -1, output: 2}", "greater than or equal to 0"),
        ("currency: EUR\nmodels:\n  m: {input: true, output: 2}", "valid number"),
        ("currency: EUR\nmodels:\n  m: {input: , output: 2}", "valid number"),
        ("currency: EUR\nmodels:\n  m: {input: nan, output: 2}", "finite"),
    ],
)
def test_a_bad_price_file_is_refused_with_its_line(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        prices_from(tmp_path, text)


def test_the_price_data_is_not_loaded_for_an_agent_that_reports_no_tokens(tmp_path):
    log = write_log(tmp_path / "gt.jsonl", {"d": [("Hi", "Hello")]})
    run = f"turnproof.replay_log({str(log)!r}, lambda messages: 'Hello', model='gpt-5-mini')"
    code = f"import sys, turnproof; {run}; sys.exit('genai_prices' in sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True)
