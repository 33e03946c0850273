"""Small references, and an agent that knows them."""

import json

from tests.support.llm_server import last_user, tool_call

SHOP = {
    "ru": [
        ("Когда приедет заказ 4471?", "Заказ 4471 приедет через 3 дня."),
        ("Сколько стоит доставка?", "Доставка стоит 300 рублей."),
    ],
    "en": [
        ("Can I return the kettle?", "You can return it within 14 days."),
        ("Where do I bring it?", "Bring it to any of our shops."),
    ],
}
ANSWERS = {user: answer for turns in SHOP.values() for user, answer in turns}
WORSE = {"Сколько стоит доставка?": "Доставка стоит 900 рублей."}


def rows(dialogs=SHOP):
    return [
        {"dialog_id": dialog_id, "turn_id": number, "role": role, "content": text}
        for dialog_id, turns in dialogs.items()
        for number, turn in enumerate(turns, start=1)
        for role, text in zip(("user", "assistant"), turn, strict=False)
    ]


def write_rows(path, lines):
    path.write_text("".join(json.dumps(line, ensure_ascii=False) + "\n" for line in lines), encoding="utf-8")
    return path


def write_log(path, dialogs=SHOP):
    return write_rows(path, rows(dialogs))


def read_rows(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def shop_agent(changes=None):
    """A handler that answers as SHOP does. A change is one reply, or a list of replies to give in turn."""
    changes = {user: list(new) if isinstance(new, list) else [new] for user, new in (changes or {}).items()}

    def handler(body):
        replies = changes.get(last_user(body)) or [ANSWERS[last_user(body)]]
        return replies.pop(0) if len(replies) > 1 else replies[0]

    return handler


def turns_of(report):
    return {
        (dialog["dialog_id"], turn["turn"]): turn for dialog in report["dialogs"] for turn in dialog["turns"]
    }


def verdicts_of(report):
    return {key: turn["verdict"] for key, turn in turns_of(report).items() if turn["verdict"] != "identical"}


def exchange(user, answer, *calls, result="ok", **marks):
    """One turn's messages. A call is a name and its arguments."""
    messages = [{"role": "user", "content": user}]
    for name, arguments in calls:
        messages += [
            tool_call(name, arguments),
            {"role": "tool", "tool_call_id": "call_1", "content": result},
        ]
    return [*messages, {"role": "assistant", "content": answer, **marks}]


def write_chats(path, *chats):
    return write_rows(path, [{"dialog_id": f"d{n}", "messages": chat} for n, chat in enumerate(chats)])
