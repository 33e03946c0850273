import re
from datetime import date, datetime

import phonenumbers
import pytest
from stdnum import luhn
from stdnum.ru import inn

from turnproof.text.words import parses

pytestmark = pytest.mark.parametrize("seed", range(5))


def readings(word):
    return {(p.normal_form, p.tag.case) for p in parses(word.lower()) if "sing" in p.tag}


def in_cases(words, cases):
    """The dictionary forms of which `words` are these `cases`."""
    each = [
        {lemma for lemma, its in readings(word) if its == case}
        for word, case in zip(words, cases, strict=True)
    ]
    return set.intersection(*each)


@pytest.mark.parametrize(
    "forms",
    [
        ("Ольга Петровна Зуева", "Ольге Петровне Зуевой", "Ольгу Петровну Зуеву", "Ольгой Петровной Зуевой"),
        ("Лев Ильич Вольский", "Льву Ильичу Вольскому", "Льва Ильича Вольского", "Львом Ильичом Вольским"),
    ],
)
def test_one_person_in_each_grammatical_case(redacted, seed, forms):
    texts = redacted(*(f"Это {form}" for form in reversed(forms)), seed=seed)
    new = [text.split()[1:] for text in reversed(texts)]
    assert set(" ".join(forms).split()).isdisjoint(word for name in new for word in name)
    for words in list(zip(*new, strict=True))[::2]:
        assert in_cases(words, ["nomn", "datv", "accs", "ablt"]), words
    given, patronymic, _ = new[0]
    is_woman = forms[0].startswith("Ольга")
    assert patronymic.endswith("на" if is_woman else "ич")
    assert new[3][1].endswith("ной" if is_woman else ("ичем", "ичом"))
    assert any({"Name", "femn" if is_woman else "masc"} in parse.tag for parse in parses(given.lower()))


def test_a_family_keeps_one_surname_and_its_initials(redacted, seed):
    text, answer = redacted("Я Ярцев П.Н., лечилась дочь Полина Ярцева", "Пётр Николаевич, готово", seed=seed)
    father, first, second, daughter = re.fullmatch(r"Я (\w+) (\w)\.(\w)\., .* (\w+)", text).groups()
    assert father != "Ярцев"
    assert daughter == father + "а"
    assert [word[0] for word in answer.split()[:2]] == [first, second]


def test_a_short_name_and_a_latin_spelling_follow_the_full_name(redacted, seed):
    from turnproof.logs.curation.personal.lexicon import short_names
    from turnproof.logs.curation.personal.russian import Reading, in_latin

    text, answer = redacted("Это Катя, логин ekaterina_77", "Екатерина, нашла", seed=seed)
    full = answer.split(",")[0].lower()
    short, login = re.fullmatch(r"Это (\w+), логин ([a-z]+)_\d\d", text).groups()
    assert full != "екатерина"
    assert short.lower() in short_names()[Reading(full, "femn")]
    assert login == in_latin(full)


def test_a_phone_is_the_same_in_each_spelling(redacted, seed):
    texts = redacted("89164027735", "+7 (916) 402-77-35", "916 402 7735", "tel:+79164027735", seed=seed)
    (national,) = {re.sub(r"\D", "", text)[-10:] for text in texts}
    assert national != "9164027735"
    assert re.fullmatch(r"\+7 \(9\d\d\) \d{3}-\d\d-\d\d", texts[1])
    assert phonenumbers.is_valid_number(phonenumbers.parse(texts[1]))


def test_checksums_hold_and_a_cards_ending_follows_it(redacted, seed):
    text, answer = redacted("карта 4111 1111 1111 1111, инн 500100732259", "Карта *1111 принята", seed=seed)
    card, number = re.fullmatch(r"карта ([\d ]+), инн (\d+)", text).groups()
    assert luhn.is_valid(card.replace(" ", ""))
    assert inn.is_valid(number)
    assert answer == f"Карта *{card[-4:]} принята" != "Карта *1111 принята"


def test_a_birth_date_is_the_same_in_each_spelling_and_of_a_like_age(redacted, seed):
    texts = redacted("dob 1990-04-05", "April 5, 1990", "04/05/90", "5 Apr 1990", seed=seed)
    layouts = ("dob %Y-%m-%d", "%B %d, %Y", "%m/%d/%y", "%d %b %Y")
    (born,) = {datetime.strptime(text, layout).date() for text, layout in zip(texts, layouts, strict=True)}
    assert 0 < abs(born - date(1990, 4, 5)).days <= (date.today() - date(1990, 4, 5)).days / 10


def test_an_address_is_the_same_in_each_spelling_and_keeps_its_city(redacted, seed):
    text, answer = redacted("Тверь, ул. Садовая, д. 44, кв. 127", "Едем на Садовую 44", seed=seed)
    stem, house, flat = re.fullmatch(r"Тверь, ул\. (\w+)ая, д\. (\d\d), кв\. (\d{3})", text).groups()
    assert {stem, house, flat}.isdisjoint({"Садов", "44", "127"})
    assert answer == f"Едем на {stem}ую {house}"


def test_different_values_stay_different(redacted, seed):
    (text,) = redacted("anna@gmial.com anna@gmail.com +79161112233 +79161112234", seed=seed)
    assert len(set(text.split())) == 4
    assert "gm" not in text
