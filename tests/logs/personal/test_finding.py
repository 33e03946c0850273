import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.personal_labels import missed, own_chats
from turnproof.logs.curation.personal.redaction import redact
from turnproof.wire.dialogs import dialog_from_json, dialog_from_messages, dialog_to_json


@pytest.mark.parametrize(
    ("text", "personal"),
    [
        ("получатель смирнов алексей", ["смирнов", "алексей"]),
        ("Это Нгуен Тхи Лан, перезвоните", ["Нгуен", "Тхи", "Лан"]),
        ("Примет доктор Заяц", ["Заяц"]),
        ("hi this is priya raghunathan", ["priya", "raghunathan"]),
        ("Ask for Mr Winter", ["Winter"]),
        ("I'm sara_doe_4961.", ["sara", "doe", "4961"]),
        ("снилс 112-233-445 95, инн 7707083893", ["112-233-445", "7707083893"]),
        ("паспорт серия 4512 № 889034", ["4512", "889034"]),
        ("4019 772305 89161234567, это мои данные", ["772305", "1234567"]),
        ("iban GB82 WEST 1234 5698 7654 32", ["WEST", "7654"]),
        ("привезите на ленина 15 кв 48", ["ленина", "15", "48"]),
        ("27 Kingsley Gardens, London E4 8JS", ["27 ", "Kingsley", "8JS"]),
        ("my zip might be 98187 or 98186", ["98187", "98186"]),
        ("звоните +7\xa0916\xa0402‑77‑35", ["402‑77"]),
        ("I have texted the code to 07700 900 731", ["900 731"]),
        ("Wren Cottage, Mill Lane, Ludlow SY8 2BX", ["Wren", "Mill", "2BX"]),
        ("да лапин евгений, это мой договор", ["лапин", "евгений"]),
        ("born March 3rd, 1991", ["March", "1991"]),
        ("Mastercard ending in **2478**", ["2478"]),
        ("паспорт 8004 112907", ["112907"]),
        ("карта на имя ОЛЕГ МОРОЗ", ["МОРОЗ"]),
        ("the card says JOHN A TURNER", ["JOHN", "TURNER"]),
        ("Amex ending 31005", ["31005"]),
        ("It's a surprise for Rose", ["Rose"]),
        ("Заяц Н.П.", ["Заяц"]),
        ("ticket for NGUYEN/THI MAI", ["NGUYEN"]),
        ("please contact Szczepanski on 0161 496 0123", ["Szczepanski"]),
        ("my wife olumide placed it", ["olumide"]),
        ("can ravi collect it instead", ["ravi"]),
        ("Please refund Tamika Rollins today", ["Tamika", "Rollins"]),
        ("Do you have Priya Raghunathan on the list?", ["Priya", "Raghunathan"]),
        ("My Dyson broke, call back Ahmed Hassan", ["Ahmed", "Hassan"]),
        ("my son Tom Ford has a fever", ["Tom", "Ford"]),
        ("my roofer Clay left, so ask Dr Johnson", ["Clay", "Johnson"]),
        ("Доставка Гульнара Ким завтра", ["Гульнара", "Ким"]),
        ("Иду на концерт с Машей, там книга Кати", ["Машей", "Кати"]),
        ("Ворона Артур, 04.04.1981", ["Ворона", "Артур"]),
        ("оплата 9161234567, страховка 402918837", ["1234567", "402918837"]),
        ("try the office 6175550123", ["5550123"]),
        ("and #W9563123 goes to 296 Broadway, Suite 678 in Austin", ["296", "Broadway", "678"]),
    ],
)
def test_replaces(redacted, text, personal):
    (new,) = redacted(text)
    assert [each for each in personal if each in new] == []


@pytest.mark.parametrize(
    "text",
    [
        "Заказ 4823 120945 на 12 490 ₽ привезут 14 марта 2026 года",
        "Хочу диван Милана и букет «Маргарита», доставка во Владимир",
        "Горячая линия 8 800 555-35-35, почта support@shop.example",
        "Общая площадь 45 кв. м, закон от 27.07.2006",
        "Нужен торт на день рождения 8 марта",
        "Exchange item 6469567736 and the Tommy Hilfiger jacket, refund to my PayPal account",
        "Will you fly me from Austin to San Diego with 2 checked bags each way?",
        "Reservation LU15PA, IMEI 356938035643809, max 3 bags",
        '{"Tea Kettle": "9832717871", "created_at": "2011-05-04T10:00:00", "tracking_id": ["843053632392"]}',
        '{"name": "Ralph Lauren", "price": 120, "options": {"color": "Amber"}}',
        '{"item_id": "4983901480", "options": {"compatibility": "Amazon Alexa"}}',
        "the driver didnt come and my wife doesnt know why",
        "Is the refund from Jimmy John's or Eddie Bauer?",
        "Do you stock Nina Campbell or Orla Kiely? I read Margaret Atwood",
        "Нужен сборник Эдуарда Асадова и что-то про Шерлока Холмса",
        "хочу ботинки Тони Перотти, собаку зовут Майя",
        "the inverter 4418820937 and voucher 9920 4417 0381 fail",
        "весы 220194473 не включаются",
    ],
)
def test_keeps_look_alikes(redacted, text):
    assert redacted(text) == [text]


def test_a_question_tells_what_the_bare_answer_is(redacted):
    assert redacted("Здравствуйте", "Номер заказа?", "44001829")[2] == "44001829"
    assert redacted("Здравствуйте", "Номер лицевого счёта?", "44001829")[2] != "44001829"


def test_a_question_asks_for_the_document_that_the_user_spoke_of(redacted):
    assert "41 72 08" not in redacted("You have my NI number wrong", "What should it be?", "QQ 41 72 08 C")[2]


@pytest.mark.parametrize(("question", "answer"), [("Your last name?", "baker"), ("Ваша фамилия?", "кисель")])
def test_an_ordinary_word_that_answers_for_a_surname_is_one(redacted, question, answer):
    assert redacted("?", question, answer)[2] != answer


def test_a_label_speaks_for_one_number(redacted):
    _, answer = redacted("Hi", "I will call (415) 555-0126 about trip 90417733")
    assert answer.endswith("trip 90417733")
    assert "555-0126" not in answer


def test_an_item_stays_beside_a_card(redacted):
    question, _ = redacted("Use the card ending in 2478. I'd take 4036451985.", '{"item_id": "4036451985"}')
    assert question.endswith("4036451985.")
    assert "2478" not in question


def test_a_name_stays_where_it_is_another_word(redacted):
    _, answer = redacted("I am Mia Li, with my husband Will Turner", "Will you both fly to MIA, Mia?")
    assert answer.startswith("Will you both fly to MIA, ")
    assert "Mia" not in answer


def test_keep_leaves_the_companys_own_data(redacted):
    text = "Это Ольга, я звонила на +7 495 120-30-40 с номера 89164027735"
    (new,) = redacted(text, keep=["+7 495 120-30-40", "ольга", ""])
    assert new.startswith("Это Ольга, я звонила на +7 495 120-30-40 с номера 89")
    assert "4027735" not in new


def test_the_development_chats_meet_the_targets():
    rows = list(own_chats("development"))
    dialogs = redact(dialog_from_json({"dialog_id": r["dialog_id"], "messages": r["messages"]}) for r in rows)
    results = [missed(row, dialog_to_json(new)) for row, new in zip(rows, dialogs.dialogs, strict=True)]
    assert sum(len(leaked) for leaked, _ in results) < 0.05 * sum(len(row["personal"]) for row in rows)
    assert sum(len(lost) for _, lost in results) < 0.05 * sum(len(row["keep"]) for row in rows)


SCRAPS = re.split(
    r" |\n",
    """Иван ивановой Ли Ёж İlker O'Neil ß ǅ ул. кв Street Mr born паспорт card zip +7 8 0 00 31.02.1990
1951 г.р. 1899
916 402-77-35 ٣٤٥٦٧٨٩ ² № номер a@b.co _ . , ( ) « » - \\ \\u04 \0 May ß1234567 {"phone": {"first_name":"
{"dob":" {"address":" {"house": [' " } ]""",
)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.sampled_from(SCRAPS), st.sampled_from(["", " ", " "])), min_size=1, max_size=12))
def test_any_text_goes_through(scraps):
    text = "So: " + "".join(scrap + gap for scrap, gap in scraps)
    messages = [{"role": role, "content": text} for role in ("user", "assistant")]
    (dialog,) = redact([dialog_from_messages(messages)]).dialogs
    assert [message.content[:4] for message in dialog.messages] == ["So: ", "So: "]
