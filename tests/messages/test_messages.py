import json
import pickle
import subprocess
import sys

import pytest

from turnproof.agents.secrets import Secrets
from turnproof.errors import InputError
from turnproof.messages import Msg, joined, localized, msg, reading_in
from turnproof.messages.stored import all_localized, codes_in, with_codes


def russian(text, web=False):
    with reading_in("ru", web=web):
        return localized(text)


def failed(cause):
    return msg("The agent failed: {error}", cause)


@pytest.mark.parametrize(
    ("count", "english", "expected"),
    [
        (0, "0 turns", "0 ходов"),
        (1, "1 turn", "1 ход"),
        (3, "3 turns", "3 хода"),
        (11, "11 turns", "11 ходов"),
        (1021, "1,021 turns", "1\u00a0021 ход"),
    ],
)
def test_a_count_chooses_the_form(count, english, expected):
    message = msg("{n:,} turn|{n:,} turns", count)
    assert (message, russian(message)) == (english, expected)


@pytest.mark.parametrize("text", ["empty answer", "{error} {0} {n.__class__} %s |", "1,000.5"])
def test_a_users_text_stays_as_it_is(text):
    assert failed(text) == f"The agent failed: {text}"
    assert russian(failed(text)) == f"Ошибка агента: {text}"
    assert russian(joined("; ", [text, msg("empty answer")])) == f"{text}; пустой ответ"
    assert russian(text) == text


def test_a_message_survives_an_error_a_sum_a_pickle_and_json():
    error = pickle.loads(pickle.dumps(InputError("[" + failed(InputError("empty answer")) + "]")))
    document = {"turns": [{"user": str.__str__(str(error)), "error": str(error)}]}
    restored = with_codes(*json.loads(json.dumps([document, codes_in(document)])))
    with reading_in("ru"):
        assert all_localized(restored)["turns"] == [
            {"user": "[The agent failed: empty answer]", "error": "[Ошибка агента: пустой ответ]"}
        ]


def test_a_code_of_another_release_shows_its_stored_text():
    old = Msg("It broke: empty answer", "It broke: {cause}", {"cause": msg("empty answer")})
    assert russian(old) == "It broke: empty answer"


def test_a_hidden_key_is_gone_from_the_code_and_the_parameters():
    secrets = Secrets({})
    secrets.add("sk-12345678")
    scrubbed = secrets.scrub_error(failed(failed("sk-12345678") + str(InputError("bad sk-12345678"))))
    assert "sk-1" not in json.dumps([scrubbed, codes_in(scrubbed), russian(scrubbed)])
    assert russian(scrubbed).startswith("Ошибка агента: Ошибка агента: ")


def test_advice_names_a_flag_or_a_field():
    advice = failed(msg("Check the model's name: --model (model in a suite)."))
    assert "--model" in russian(advice)
    assert russian(advice, web=True) == "Ошибка агента: Проверьте поле «Модель»."
    with reading_in("en", web=True):
        assert localized(advice) == "The agent failed: Check the field “Model”."


def test_english_loads_no_catalogue():
    script = (
        "import sys, turnproof.cli; from turnproof.messages import tr; tr('{n} turn|{n} turns', 2);"
        "assert not {'babel', 'turnproof.messages.catalogue'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", script], check=True)
