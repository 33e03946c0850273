import re

import pytest

from turnproof.logs.curation.personal.masking import Masks


@pytest.mark.parametrize(
    "text",
    [
        "¿dónde está el paquete que compré para mi madre?",
        "Das tut mir leid. Die Lieferung kommt am Montag in 2 Paketen, Ihre Rechnung folgt.",
        "Bien sûr, Madame. Le remboursement arrive sous 5 jours.",
        "Tôi muốn hủy đơn hàng của tôi",
        "Добрий день, де моє замовлення? Я купила його для мами",
        "The label on the box that I got from you says this: entregar por la puerta trasera del edificio",
    ],
)
def test_words_stay(redacted, text):
    assert redacted(text, text) == [text, text]


def test_a_short_reply_is_in_its_authors_language(redacted):
    texts = ["quiero saber cuándo llega mi pedido", "Mañana por la tarde. Buenos días.", "muchas gracias"]
    assert redacted(*texts) == texts


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("Hola, soy {}, mi teléfono es {} y mi correo {}", ["María García", "612 345 678", "mg7@correo.es"]),
        ("quiero pagar con mi tarjeta {} por favor", ["4539 1488 0343 6467"]),
        ("Olá, meu pedido não chegou, meu celular é {}", ["(11) 91234-5678"]),
        ("我的电话{}，邮箱{}谢谢，卡号{}", ["13812345678", "li.wei@qq.com", "4539148803436467"]),
        ("제 주문은 어디에 있나요? {}로 연락주세요", ["010-1234-5678"]),
    ],
)
def test_personal_data_goes_and_the_words_around_it_stay(redacted, text, personal):
    (new,) = redacted(text.format(*personal))
    assert re.fullmatch(re.escape(text).replace(r"\{\}", ".+"), new)
    assert [each for each in personal if each in new] == []


def test_a_rare_name_in_lower_case_is_no_foreign_sentence(redacted):
    answer = redacted("hi", "What is your full name?", "tomasz grzelak wojciechowski")[2]
    assert not re.search("tomasz|grzelak|wojciechowski", answer)


def test_a_card_between_chinese_signs_is_masked():
    assert Masks().masked("卡号4539148803436467已冻结") == "卡号••••••••••••6467已冻结"
