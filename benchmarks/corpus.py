"""Generated support dialogs, half Russian and half English.

An answer follows from its question alone, so the scripted agent needs no table and any answer can be checked.
"""

import json
import random
import zlib

TURNS_IN_A_DIALOG = 5
#: A question that has these words gets an answer of 50 kB.
IN_FULL = "Give me the terms in full."

_QUESTIONS = {
    "en": (
        "Hello, what is happening with my order {}? I placed it last week.",
        "Can I change the delivery address of order {}?",
        "How do I return an item from order {}, and when do I get the money back?",
    ),
    "ru": (
        "Здравствуйте, что с моим заказом {}? Я оформил его на прошлой неделе.",
        "Можно поменять адрес доставки у заказа {}?",
        "Как вернуть товар из заказа {} и когда придут деньги?",
    ),
}
_OPENINGS = {"en": "I have found order {}.", "ru": "Я нашла заказ {}."}
# Each sentence comes with another wording of the same meaning.
_SENTENCES = {
    "en": (
        ("The courier will bring it within {} days.", "Our courier will deliver it within {} days."),
        ("Delivery to your district costs {} dollars.", "Shipping to your district is {} dollars."),
        (
            "You may return any item for {} days after you get it.",
            "Any item can go back for {} days after you get it.",
        ),
        (
            "The pick-up point keeps a parcel for {} days.",
            "A parcel is held at the pick-up point for {} days.",
        ),
        ("We have added {} bonus points to your account.", "Your account has been given {} bonus points."),
        (
            "A refund reaches your card within {} working days.",
            "The money is back on your card within {} working days.",
        ),
        ("The warranty on this model lasts {} months.", "This model is under warranty for {} months."),
        ("Your discount on the next purchase is {} percent.", "You get {} percent off the next purchase."),
    ),
    "ru": (
        ("Курьер привезёт его в течение {} дней.", "Наш курьер доставит его в течение {} дней."),
        ("Доставка в ваш район стоит {} рублей.", "Стоимость доставки в ваш район составляет {} рублей."),
        (
            "Любой товар можно вернуть в течение {} дней после получения.",
            "Возврат любого товара возможен в течение {} дней после получения.",
        ),
        ("Пункт выдачи хранит посылку {} дней.", "Посылка хранится в пункте выдачи {} дней."),
        ("Мы начислили на ваш счёт {} бонусов.", "На ваш счёт начислено {} бонусов."),
        (
            "Деньги вернутся на карту в течение {} рабочих дней.",
            "Средства поступят на карту в течение {} рабочих дней.",
        ),
        ("Гарантия на эту модель действует {} месяцев.", "У этой модели гарантия {} месяцев."),
        (
            "Ваша скидка на следующую покупку — {} процентов.",
            "На следующую покупку вам дадут скидку {} процентов.",
        ),
    ),
}


def question(dialog, turn):
    forms = _QUESTIONS["ru" if dialog % 2 else "en"]
    return forms[(dialog + turn) % len(forms)].format(f"{10_000 + dialog}-{turn}")


def answer(asked, *, reworded=False, wrong=False):
    """Two to eight sentences. `reworded` says each in other words; `wrong` changes the last number."""
    language, rng = "en" if asked.isascii() else "ru", random.Random(asked)
    forms = _SENTENCES[language]
    chosen = rng.choices(forms, k=1000) if IN_FULL in asked else rng.sample(forms, rng.randint(1, 7))
    numbers = [rng.randint(5, 60) for _ in chosen]
    numbers[-1] += 30 * wrong
    order = next(word for word in asked.split() if word[0].isdigit()).strip("?,")
    sentences = (form[reworded].format(number) for form, number in zip(chosen, numbers, strict=True))
    return " ".join([_OPENINGS[language].format(order), *sentences])


def is_among(asked, share):
    """Picks the same `share` of the questions in every process."""
    return zlib.crc32(asked.encode()) < share * 2**32


def questions(turns, turns_in_a_dialog=TURNS_IN_A_DIALOG):
    """The questions of each dialog."""
    for dialog in range(turns // turns_in_a_dialog):
        yield [question(dialog, turn) for turn in range(1, turns_in_a_dialog + 1)]


def messages(asked):
    for text in asked:
        yield {"role": "user", "content": text}
        yield {"role": "assistant", "content": answer(text)}


def write_log(path, dialogs):
    with path.open("w", encoding="utf-8") as log:
        for number, asked in enumerate(dialogs):
            for index, message in enumerate(messages(asked)):
                line = {"dialog_id": f"d{number}", "turn_id": index // 2 + 1, **message}
                print(json.dumps(line, ensure_ascii=False), file=log)
    return path
