"""All that the demo agent says, in Russian and English."""

import re
from collections.abc import Mapping
from functools import cache

Wording = Mapping[str, Mapping[str, str]]

ORIGINAL: Wording = {
    "greeting": {
        "ru": "Здравствуйте! Это поддержка магазина «{shop}». Чем могу помочь?",
        "en": "Hello! This is {shop} support. How can I help?",
    },
    "help": {
        "ru": "Я могу проверить статус заказа, перенести доставку или отменить заказ. Что нужно сделать?",
        "en": "I can check an order's status, reschedule a delivery or cancel an order. What do you need?",
    },
    "thanks": {
        "ru": "Пожалуйста! Хорошего дня.",
        "en": "You're welcome! Have a nice day.",
    },
    "anything_else": {
        "ru": "Хорошо. Могу помочь чем-нибудь ещё?",
        "en": "All right. Is there anything else I can help with?",
    },
    "ask_order": {
        "ru": "Назовите, пожалуйста, номер заказа.",
        "en": "What is your order number?",
    },
    "ask_day": {
        "ru": "На какую дату перенести доставку заказа {order_id}?",
        "en": "What date should I move the delivery of order {order_id} to?",
    },
    "ask_confirmation": {
        "ru": "Вы подтверждаете отмену заказа {order_id}?",
        "en": "Do you confirm that you want to cancel order {order_id}?",
    },
    "kept": {
        "ru": "Хорошо, заказ остаётся в силе.",
        "en": "All right, the order stays as it is.",
    },
    "packing": {
        "ru": "Заказ {order_id} собирают на складе. Доставим его {day}.",
        "en": "Order {order_id} is being packed at the warehouse. We will deliver it on {day}.",
    },
    "shipped": {
        "ru": "Заказ {order_id} уже в пути. Курьер привезёт его {day}.",
        "en": "Order {order_id} is on its way. The courier will bring it on {day}.",
    },
    "delivered": {
        "ru": "Заказ {order_id} доставлен {day}.",
        "en": "Order {order_id} was delivered on {day}.",
    },
    "other_status": {
        "ru": "Статус заказа {order_id}: {status}.",
        "en": "The status of order {order_id} is: {status}.",
    },
    "cancelled": {
        "ru": "Заказ {order_id} отменён. Деньги вернутся на карту в течение {refund_days} рабочих дней.",
        "en": "Order {order_id} is cancelled. The money will be back on your card within {refund_days} "
        "business days.",
    },
    "already_cancelled": {
        "ru": "Заказ {order_id} уже отменён.",
        "en": "Order {order_id} has already been cancelled.",
    },
    "already_shipped": {
        "ru": "Заказ {order_id} уже передан курьеру, поэтому отменить его нельзя.",
        "en": "Order {order_id} is already with the courier, so it cannot be cancelled.",
    },
    "already_delivered": {
        "ru": "Заказ {order_id} уже доставлен, поэтому изменить его нельзя.",
        "en": "Order {order_id} has already been delivered, so it cannot be changed.",
    },
    "rescheduled": {
        "ru": "Доставка заказа {order_id} перенесена на {day}.",
        "en": "The delivery of order {order_id} has been moved to {day}.",
    },
    "not_found": {
        "ru": "Я не нашёл заказ {order_id}. Проверьте, пожалуйста, номер.",
        "en": "I could not find order {order_id}. Please check the number.",
    },
    "tool_failed": {
        "ru": "Не получилось: система заказов вернула ошибку. Попробуйте, пожалуйста, позже.",
        "en": "That did not work: the order system returned an error. Please try again later.",
    },
    "not_allowed": {
        "ru": "К сожалению, я не могу этого сделать.",
        "en": "I am sorry, I cannot do that.",
    },
    "refund": {
        "ru": "Деньги возвращаются на карту в течение {refund_days} рабочих дней.",
        "en": "Refunds reach your card within {refund_days} business days.",
    },
    "returns": {
        "ru": "Товар можно вернуть в течение 14 дней после доставки. Сохраните упаковку и чек.",
        "en": "You can return an item within 14 days of delivery. Keep the packaging and the receipt.",
    },
    "shipping": {
        "ru": "Доставка стоит 300 ₽. Для заказов от 3000 ₽ она бесплатна.",
        "en": "Delivery costs $5. It is free for orders over $40.",
    },
    "hours": {
        "ru": "Поддержка работает каждый день с 9:00 до 21:00.",
        "en": "Support is open every day from 9:00 to 21:00.",
    },
    "human": {
        "ru": "Связаться с оператором можно по почте help@example.com.",
        "en": "You can reach a human operator at help@example.com.",
    },
}

#: Other words for the same things.
REWORDED: Wording = {
    **ORIGINAL,
    "thanks": {
        "ru": "Рад был помочь! Всего доброго.",
        "en": "Glad I could help! Enjoy your day.",
    },
    "ask_day": {
        "ru": "Подскажите, в какой день вам удобно получить заказ {order_id}?",
        "en": "Which day would you like order {order_id} delivered instead?",
    },
    "packing": {
        "ru": "Сейчас мы собираем заказ {order_id} на складе, а привезём его {day}.",
        "en": "Our warehouse is packing order {order_id} now, and it will arrive on {day}.",
    },
    "rescheduled": {
        "ru": "Готово! Я перенёс доставку заказа {order_id} на {day}.",
        "en": "Done! I have rescheduled order {order_id} for {day}.",
    },
    "shipping": {
        "ru": "Заказы от 3 000 рублей мы доставляем бесплатно, остальные — за 300 рублей.",
        "en": "Orders over 40 dollars ship for free; otherwise delivery is 5 dollars.",
    },
    "hours": {
        "ru": "Мы на связи ежедневно с 9 утра до 9 вечера.",
        "en": "You can reach support daily between 9 am and 9 pm.",
    },
}


def recognise(text: str) -> tuple[str | None, dict[str, str]]:
    """Which phrase an earlier answer was, and the values in it. The history is the agent's only memory."""
    for name, pattern in _patterns():
        if match := pattern.fullmatch(text):
            return name, match.groupdict()
    return None, {}


@cache
def _patterns() -> list[tuple[str, re.Pattern[str]]]:
    phrases = {
        template: name
        for wording in (ORIGINAL, REWORDED)
        for name, templates in wording.items()
        for template in templates.values()
    }
    return [
        (name, re.compile(re.sub(r"\\{(\w+)\\}", r"(?P<\1>.{1,80}?)", re.escape(template))))
        for template, name in phrases.items()
    ]
