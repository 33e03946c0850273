"""Values, their spellings and their places, through the whole verdict."""

import pytest

from turnproof.compare.finding import Pair
from turnproof.compare.meaning import THRESHOLD, find_changes

EN, RU = "The answer for you is {} as agreed.", "Для вас это будет {} по договору."


def found(expected, actual, user="", varies=()):
    findings = find_changes([Pair(expected, actual, user, varies)])[0]
    return [(finding.kind, finding.text) for finding in findings if finding.risk >= THRESHOLD]


def spellings(frame, table):
    return [(frame, *map(str.strip, line.split("|"))) for line in table.strip().splitlines()]


SAME = spellings(
    EN,
    """
    $1,500 | fifteen hundred dollars
    $1,500.00 | 1500 USD
    $15,000 | $15k
    $2.5 million | $2,500,000
    $5.50 | five dollars and fifty cents
    €20 | EUR 20
    £10 | ten pounds
    121 | one hundred and twenty-one
    2,005 | two thousand and five
    12 eggs | a dozen eggs
    4.50% | 4.5 percent
    -5 °C | minus five degrees Celsius
    −5°F | 5 degrees below zero
    90 minutes | an hour and a half
    1.5 hours | one and a half hours
    1h 30m | 90 min
    30 minutes | half an hour
    24 hours | a day
    14 days | two weeks
    12 months | a year
    3-5 business days | three to five working days
    $10-20 | $10 to $20
    $59 a year | $59/yr
    500 g | 0.5 kg
    60 km/h | 60 kilometers per hour
    the 3rd floor | floor three
    a 4-star room | a room with four stars
    15:00 | 3 pm
    15:00 | 3:00 P.M.
    3 pm | three o'clock in the afternoon
    6:30 pm | half past six in the evening
    6:30 pm | six thirty pm
    5:45 am | quarter to six
    12:00 | noon
    00:00 | 12 am
    2 pm to 4 pm | 2-4 pm
    9:00–17:00 | 9am–5pm
    March 5 | the fifth of March
    March 21st | 21 Mar
    2027-01-31 | Jan. 31, 2027
    03/14/2027 | March 14, 2027
    March 8 to March 14 | March 8-14
    Monday, June 8 | June 8
    Monday to Friday | weekdays
    Saturday and Sunday | the weekend
    Tuesday | Tue
    +1 415-555-0100 | (415) 555-0100
    415.555.0100 | 4155550100
    +44 20 7946 0958 | 020 7946 0958
    https://www.example.com/help/ | [this page](https://example.com/help)
    Help@Example.com | help@example.com
    order #4471 | order no. 4471
    AB-1234 | AB1234
    flight BA 249 | flight BA249
    in New York City | in NYC
    with Zoë Müller | with Zoe Muller
    at 5 Main St | at 5 Main Street
    on Delta Airlines | on Delta
    with Dr. Jane Smith | with Dr. Smith
    """,
) + spellings(
    RU,
    """
    1 500 ₽ | полторы тысячи рублей
    1500 руб. | 1,5 тыс. рублей
    2 390,00 ₽ | 2390 р.
    2 000 000 ₽ | два миллиона рублей
    2,5 млн ₽ | два с половиной миллиона рублей
    1000 ₽ | тысяча рублей
    около 250 ₽ | около двухсот пятидесяти рублей
    $100 | сто долларов
    от 5 000 до 7 000 ₽ | 5–7 тыс. ₽
    −7 °C | семь градусов мороза
    -7° | минус семь
    +5 °C | пять градусов тепла
    от −3 до −7 °C | −3…−7 °C
    3 м/с | три метра в секунду
    2 ч 30 мин | два с половиной часа
    90 минут | полтора часа
    30 минут | полчаса
    6 месяцев | полгода
    24 часа | сутки
    48 часов | двое суток
    за 2 ночи | за пару ночей
    в Санкт-Петербурге | в Питере
    40 дней | сорок дней
    столик на 2 | столик на двоих
    4 звезды | четырёхзвёздочный
    на 3-м этаже | на третьем этаже
    15:00 | три часа дня
    в 15:00 | в 3 дня
    в 15:00 | в 15 часов
    в 18:30 | в 18.30
    в 18:30 | в половине седьмого вечера
    в 6:30 | в полседьмого
    в 13:00 | в час дня
    в 23:00 | в одиннадцать ночи
    в 9:15 | в девять пятнадцать утра
    в 9:15 | в 9 часов 15 минут
    в 19:30 | в семь тридцать вечера
    в 19:30 | в девятнадцать тридцать
    с 9:00 до 18:00 | с девяти до шести
    в 12:00 | в полдень
    5 марта | пятого марта
    23 мая | двадцать третье мая
    05.03.2027 | 5 марта 2027 г.
    5 марта | 05.03
    5-го марта | 5 марта
    с 8 по 14 марта | с 8 марта по 14 марта
    в среду | по средам
    пн–пт | с понедельника по пятницу
    +7 (495) 123-45-67 | 8 495 123 45 67
    место 14А | место 14A
    заказ №4471 | заказ 4471
    в Москве | город Москва
    в Нижнем Новгороде | город Нижний Новгород
    у Анны Петровой | врач Анна Петрова
    в Орле | город Орёл
    у Льва Кравца | врач Лев Кравец
    тариф «Лёгкий» | по «Лёгкому»
    отель Hilton | отель «Хилтон»
    в San Francisco | в Сан-Франциско
    в New York | в Нью-Йорке
    в Chicago | в Чикаго
    в Los Angeles | в Лос-Анджелесе
    в Seattle | в Сиэтле
    в San Jose | в Сан-Хосе
    в Санкт-Петербурге | в Петербурге
    в Москве | московский адрес
    """,
)

CHANGED = spellings(
    EN,
    """
    3 days | 30 days | number
    3 days | 3 weeks | number
    $45.00 | $450.00 | number
    $15 | €15 | number
    $1,500 | $1.50 | number
    $9 a month | $9 a year | number
    5 business days | 5 calendar days | number
    +5 °C | −15 °C | number
    5 °C | -5 °C | number
    20 °C | 20 °F | number
    5 mg | 5 g | number
    10% | $10 | number
    an hour | a day | number
    four | six | number
    6:20 am | 6:20 pm | time
    12 am | 12 pm | time
    9:30 | 21:30 | time
    March 4 | May 4 | date
    March 4, 2026 | March 4, 2027 | date
    03/04/2027 | 04/03/2027 | date
    March 4 | March | date
    Thursday | Tuesday | date
    today | tomorrow | date
    B14 | B41 | id
    18A | 18B | id
    48213 | 48231 | id
    0042 | 0420 | id
    415-555-0100 | 415-555-0101 | id
    +1 415-555-0100 | +7 415-555-0100 | id
    example.com/returns | example.com/refunds | id
    a@example.com | b@example.com | id
    1.2.3 | 1.2.4 | id
    Munich | Zurich | name
    Austria | Australia | name
    San Jose | San Diego | name
    Honda Accord | Honda Civic | name
    """,
) + spellings(
    RU,
    """
    3 дня | 30 дней | number
    полторы тысячи рублей | 15 000 ₽ | number
    1,5 кг | 15 кг | number
    15 долларов | 15 евро | number
    −6 °C | +6 °C | number
    6 градусов мороза | 6 градусов тепла | number
    полчаса | полгода | number
    7 утра | 7 вечера | time
    12:00 | полночь | time
    5 марта | 5 мая | date
    05.03 | 03.05 | date
    среду | субботу | date
    завтра | послезавтра | date
    Марина | Мария | name
    Воронеж | Волгоград | name
    Иванов | Иваненко | name
    Томск | Омск | name
    """,
)


@pytest.mark.parametrize(("frame", "one", "other"), SAME)
def test_one_value_in_two_spellings(frame, one, other):
    assert found(frame.format(one), frame.format(other)) == []


@pytest.mark.parametrize(("frame", "old", "new", "kind"), CHANGED)
def test_a_changed_value_is_quoted_as_written(frame, old, new, kind):
    assert found(frame.format(old), frame.format(new)) == [(kind, f"{old} became {new}")]


@pytest.mark.parametrize(
    ("expected", "actual", "reason"),
    [
        ("It is 1 room for 2 nights.", "It is 2 rooms for 2 nights.", "1 became 2"),
        ("Ship in 3 days. Refund in 3 days.", "Ship in 3 days. Refund in 5 days.", "3 days became 5 days"),
        ("Ship in 3 days. Refund in 5 days.", "Ship in 3 days. Refund in 3 days.", "5 days became 3 days"),
        ("A table for 2 at 2 pm.", "A table for 2.", "2 pm is missing (it stood in “A table for 2 at 2 pm”)"),
        ("Кабинет 17, второй этаж.", "Второй этаж.", "17 is missing (it stood in “Кабинет 17, второй этаж”)"),
        ("It leaves Oak Station for Elm Station.", "It goes to Elm Station.", "Oak Station is missing"),
        ("Ihre Lieferung kommt in 3 Tagen.", "Ihre Lieferung kommt in 30 Tagen.", "3 became 30"),
        ("退款将在3天内到账。", "退款将在30天内到账。", "3 became 30"),
    ],
)
def test_a_value_is_held_to_its_place(expected, actual, reason):
    assert [text for _, text in found(expected, actual)] == [reason]


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("Adults pay $20 and children pay $8.", "It's $20 for children and $8 for adults."),
        ("Первый приём стоит 3200 ₽, повторный — 2400 ₽.", "Первый приём стоит 2400 ₽, повторный — 3200 ₽."),
        ("Рейс из Самары в Казань.", "Вы летите в Самару из Казани."),
        ("Moved from Monday to Friday.", "You now come on Monday instead of Friday."),
        ("Перевёл деньги с карты на вклад.", "Перевёл деньги со вклада на карту."),
        ("I swapped your red mug for a blue.", "I swapped your blue mug for a red."),
        ("It has 2 bedrooms and 1 bathroom.", "It has 1 bedroom and 2 bathrooms."),
        (
            "**Basic**\n- No backups\n\n**Pro**\n- Daily backups",
            "**Pro**\n- No backups\n\n**Basic**\n- Daily backups",
        ),
        ("| Plan | Price |\n|--|--|\n| Solo | $5 |\n| Team | $9 |", "Solo costs $9. Team costs $5."),
    ],
)
def test_values_that_traded_places(expected, actual):
    assert "swap" in [kind for kind, _ in found(expected, actual)]


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        ("Adults pay $20 and children pay $8.", "Children pay $8 and adults pay $20."),
        ("We open on Monday, Wednesday and Friday.", "We open on Friday, Monday and Wednesday."),
        ("Рейс из Самары в Казань.", "Рейс в Казань из Самары."),
        ("Bring a towel, a cap and goggles.", "Bring goggles, a cap and a towel."),
        ("1. Open the app.\n2. Tap Pay.", "Open the app and tap Pay."),
        ("You have three options:\n- wait\n- swap\n- cancel", "You can wait, swap or cancel."),
        ("We are here 24/7.", "We are here round the clock."),
        ("It costs $5.", "It costs $5, and arrives in 2 days."),
        ("Die Lieferung kommt in 3 Tagen.", "Die Lieferung kommt in drei Tagen."),
    ],
)
def test_order_layout_and_further_detail_are_free(expected, actual):
    assert found(expected, actual) == []


def test_a_name_that_the_user_gave_need_not_be_repeated_but_must_not_change():
    user, expected = "Погода в Туле?", "Сейчас в Туле +5 °C."
    assert found(expected, "Сейчас там +5 °C.", user) == []
    assert found(expected, "Сейчас в Твери +5 °C.", user) == [("name", "Туле became Твери")]


def test_a_varying_value_may_change_but_not_vanish_or_hide_another_change():
    expected, varies = "Ticket T-101 is open for 3 days.", (r"T-\d+",)
    assert found(expected, "We keep ticket T-98765 open for 3 days.", varies=varies) == []
    assert found(expected, "The ticket is open for 3 days.", varies=varies) == [
        ("omission", "T-101 is missing (it stood in “Ticket T-101 is open for 3 days”)")
    ]
    assert found(expected, "Ticket T-7 is open for 4 days.", varies=varies) == [
        ("number", "3 days became 4 days")
    ]
