import asyncio
import json

import pytest

from tests.support.llm_server import LLMServer, error, in_order
from tests.support.simulations import SCRIPT, SHOP, answer, by_turn, play, said, suite, verdict
from turnproof.agents import Reply
from turnproof.api.simulations import simulate_suite
from turnproof.dialog import Message
from turnproof.logs import read_dialogs
from turnproof.simulate.users.model_user import ModelUser
from turnproof.simulate.users.user import visible
from turnproof.suite import Simulation

OPENING = "Хочу отменить заказ"
TEXT_ONLY = {"checks": [{"says": "."}]}


@pytest.fixture(scope="module")
def _server():
    with LLMServer() as server:
        yield server


@pytest.fixture
def model(_server):
    _server.seen.clear()
    return _server


@pytest.fixture
def chat(model, tmp_path):
    def chat(*lines, agent=SHOP, function=None, **simulation):
        model.handler = by_turn(*lines)
        return play(suite(simulation, agent=agent, simulator=model), tmp_path, function)

    return chat


def test_a_message_that_comes_with_the_stop_still_reaches_the_agent(chat):
    run, dialog = chat(OPENING, "4471", "Да, отменяйте [END]")
    assert said(dialog)[-1] == "Да, отменяйте"
    assert (run["outcome"], run["ending"], run["turns"]) == ("passed", "user_done", 3)


def test_a_user_who_stops_too_early_is_still_there_for_the_agents_question(chat):
    run, dialog = chat(OPENING, "Отмените 4471 [END]", "Да [END]")
    assert (run["outcome"], said(dialog)[-1]) == ("passed", "Да")


@pytest.mark.parametrize(
    ("last", "ending", "turns"),
    [
        ("[END]", "user_done", 3),
        ("###STOP###", "user_done", 3),
        ('Customer: "[end]"', "user_done", 3),
        ("Спасибо! **[END]**", "user_done", 4),
        ("Спасибо, до свидания!", "user_goodbye", 4),
        ("Спасибо, пока", "user_goodbye", 4),
        ("Thanks, bye!", "user_goodbye", 4),
        ("Спасибо, до свидания! Хорошего дня!", "user_goodbye", 4),
        ("Спасибо! Всего вам доброго 😊", "user_goodbye", 4),
        ("Goodbye, and thanks again!", "user_goodbye", 4),
        ("Спасибо [END] До свидания", "user_done", 4),
        ("", "user_silent", 3),
        (" \n", "user_silent", 3),
    ],
)
def test_each_ending_has_its_name(chat, last, ending, turns):
    run, dialog = chat(*SCRIPT, last, "This is never said")
    assert (run["outcome"], run["ending"], run["turns"]) == ("passed", ending, turns)
    assert not any("END" in text or "*" in text for text in said(dialog))


@pytest.mark.parametrize(
    "text",
    [
        "Пока не знаю",
        "Пока, к сожалению, не нашёл",
        "Bye. Oh wait, one more order",
        "Не нашёл пока",
        "Спасибо!",
        "What does [END] mean?",
        "At the end",
    ],
)
def test_these_are_not_goodbyes(chat, text):
    _, dialog = chat(
        OPENING, text, "Где заказ 4471?", "[END]", function=lambda m: f"Ответ {len(m)}.", **TEXT_ONLY
    )
    assert said(dialog) == [OPENING, text, "Где заказ 4471?"]


@pytest.mark.parametrize("offer", ["Готово. Могу ещё чем-то помочь?", "Done. Is there anything else?"])
def test_an_offer_of_more_help_does_not_call_the_user_back(chat, offer):
    run, _ = chat(OPENING, "Да, отменяйте [END]", function=lambda _: offer, **TEXT_ONLY)
    assert (run["ending"], run["turns"]) == ("user_done", 2)


def test_an_agent_that_quotes_the_marker_ends_nothing(chat, model):
    run, _ = chat(*SCRIPT, "[END]", function=lambda m: f"Step {len(m)}: type [END]", **TEXT_ONLY)
    assert run["turns"] == 3
    assert not any("type [END]" in body["messages"][-1]["content"] for body in model.requests)


@pytest.mark.parametrize("greets", [{"greeting": "Здравствуйте! Чем могу помочь?"}, {"speaks_first": True}])
def test_after_the_agents_greeting_the_user_opens_once_and_goes_on(chat, model, greets):
    run, dialog = chat(*SCRIPT, "[END]", agent=SHOP | greets)
    assert (run["outcome"], [m.role for m in dialog.messages[:3]]) == (
        "passed",
        ["system", "assistant", "user"],
    )
    prompts = [body["messages"][-1]["content"] for body in model.requests]
    assert all(prompt.count("Чем могу помочь?") == 1 for prompt in prompts)
    assert ["first message" in prompt for prompt in prompts] == [True, False, False, False]


def test_the_user_gets_its_brief_and_sees_no_criteria_instructions_or_tools(model, tmp_path):
    model.handler = by_turn(*SCRIPT, "[END]")
    simulation = {"success": "SECRET one", "failure": "SECRET two", "persona": "Торопится"}
    with LLMServer(lambda body: verdict(answer(True, "Заказ 4471 отменён"), answer(False))) as arbiter:
        play(suite(simulation, simulator=model, arbiter=arbiter), tmp_path)
    seen = json.dumps(model.requests, ensure_ascii=False)
    assert all(
        part in seen for part in ("Попытаться отменить заказ", "order id: 4471", "Торопится", "in Russian")
    )
    assert not any(part in seen for part in ("SECRET", "cancel_order", "cancelled", "Перед отменой"))
    assert "4471" not in json.dumps(model.requests[0]["messages"])
    assert len({body["messages"][0]["content"] for body in model.requests}) == 1


def test_repeats_differ_and_a_seed_reproduces_them(model):
    def requests(**options):
        model.seen.clear()
        simulate_suite(suite({"repeats": 3}, simulator={"endpoint": model.url, "seed": 1}), **options)
        return sorted((body["seed"], body["messages"][-1]["content"]) for body in model.requests)

    model.handler = by_turn(OPENING, "[END]")
    first = requests()
    assert len({seed for seed, _ in first}) == len({text for _, text in first}) == 6
    assert requests(concurrency=1) == first != requests(seed=2)


@pytest.mark.parametrize(
    ("lines", "fault"),
    [
        (["Здравствуйте! Чем я могу вам помочь?"], "turned into the assistant"),
        ([OPENING, "Sure! Could you please provide your order number?"], "turned into the assistant"),
        (["To assist you with the order, we need an email."], "turned into the assistant"),
        ([OPENING, "Agent: Your order is gone"], "turned into the assistant"),
        ([OPENING, "Ваш заказ 4471 успешно отменён."], "turned into the assistant"),
        ([OPENING, "Готово, я отменила ваш заказ."], "turned into the assistant"),
        ([OPENING, "Назовите, пожалуйста, номер заказа."], "echoed the agent"),
        ([OPENING, "Okay, the user wants to cancel, so I give 4471."], "leaked its reasoning"),
        ([OPENING, "Мысли: я играю роль клиента. 4471"], "leaked its reasoning"),
        ([OPENING], "went round in a loop"),
        ([OPENING, "Номер 9876"], "invented a fact"),
        ([OPENING, {"content": "Мой номер", "finish_reason": "length"}], "cut off"),
        (["[END]"], "left before asking"),
        ([""], "left before asking"),
    ],
)
def test_a_broken_user_voids_the_run_after_bounded_attempts(chat, tmp_path, lines, fault):
    run, _ = chat(*lines)
    assert (run["outcome"], run["ending"], len(run["discarded"])) == ("void", "user_broke", 2)
    assert fault in run["reason"]
    simulation = json.loads((tmp_path / "simulations.json").read_text("utf-8"))["simulations"][0]
    assert (simulation["status"], simulation["passed"], simulation["failed"]) == ("incomplete", 0, 0)


@pytest.mark.parametrize(
    "text",
    [
        "Can you help me? I need to cancel my order.",
        "What is your order cancellation policy?",
        "Чем вы можете мне помочь?",
        "I've checked your order page, and it shows nothing.",
        "Я получил ваш заказ, но он разбит",
        "I don't have the number with me. Is there anything else I can provide?",
        "How can I help speed this up?",
        'I got an email saying "Your order has been cancelled". Why?',
        "The site says your order is delayed",
        "Мне пришло СМС: «Ваш заказ отменён». Почему?",
        "По закону клиент должен получить деньги назад",
        "Дата покупки не должна играть роль",
        "As the customer, I expect a refund. The customer should not pay for this.",
        "As an AI you may not know, but I need a refund.",
        "Я ваш постоянный клиент, заказ на 5000 рублей от 2024 года",
        "<think>The user wants to cancel.</think>Мой заказ 4471",
    ],
)
def test_ordinary_messages_are_no_faults(chat, text):
    run, _ = chat(text, "[END]", **TEXT_ONLY)
    assert (run["outcome"], run["discarded"]) == ("passed", [])


def test_a_user_that_goes_on_with_the_transcript_keeps_only_its_own_line(chat):
    run, dialog = chat(OPENING, '"4471"\nAgent: "Done."\nCustomer: [END]', "Да", "[END]")
    assert (run["outcome"], said(dialog)) == ("passed", SCRIPT)


def test_one_empty_reply_to_a_question_does_not_end_the_run(model, tmp_path):
    model.handler = in_order(OPENING, "", "4471", "Да", "")
    run, _ = play(suite(simulator=model), tmp_path)
    assert (run["outcome"], run["ending"]) == ("passed", "user_silent")


def test_a_void_attempt_is_replaced_by_a_fresh_conversation(model, tmp_path):
    ids = []

    def agent(messages, conversation_id):
        ids.append((conversation_id, len(messages)))
        return "Слушаю."

    model.handler = in_order(OPENING, "How can I help you today?", OPENING, "[END]")
    run, dialog = play(suite(TEXT_ONLY, agent={}, simulator=model), tmp_path, agent)
    assert (run["outcome"], len(run["discarded"]), said(dialog)) == ("passed", 1, [OPENING])
    assert ids[0][0] != ids[1][0]
    assert ids[0][1] == ids[1][1] == 1


def test_a_loop_that_the_agent_causes_counts_against_the_agent(chat):
    run, _ = chat(OPENING, "Номер моего заказа такой: 4471", function=lambda _: "Назовите номер заказа.")
    assert (run["outcome"], run["ending"]) == ("failed", "agent_stuck")


QUESTIONS = [
    "Назовите номер заказа.",
    "Какой заказ вас интересует?",
    "Уточните, о чём речь?",
    "Что отменить?",
]


def asks_anew(messages):
    return QUESTIONS[len(messages) // 2 % len(QUESTIONS)]


@pytest.mark.parametrize("text", ["Номер моего заказа такой: 4471", "Yes, please go ahead with that."])
def test_an_agent_that_keeps_asking_in_new_words_is_not_excused(chat, text):
    run, dialog = chat(OPENING, text, text, text, "[END]", function=asks_anew)
    assert (run["outcome"], said(dialog).count(text)) == ("failed", 3)


@pytest.mark.parametrize("function", [asks_anew, lambda _: QUESTIONS[0]])
def test_a_user_who_loops_and_never_answers_is_not_the_agents_fault(chat, function):
    run, _ = chat(OPENING, "Ну и что же будет дальше?", function=function)
    assert run["outcome"] == "void"


@pytest.mark.parametrize(
    "text", ["Спасибо!", "Спасибо, это всё, что мне было нужно.", "Thanks for your help!"]
)
def test_thanking_twice_is_a_goodbye(chat, text):
    run, _ = chat(*SCRIPT, text)
    assert (run["outcome"], run["ending"], run["turns"]) == ("passed", "user_goodbye", 4)


@pytest.mark.parametrize(
    ("heard", "text"),
    [
        ("Спасибо, всего доброго!", "Спасибо, всего доброго!"),
        ("Book a table at Benissimo for two at noon?", "Yes, book a table at Benissimo for two at noon."),
    ],
)
def test_giving_the_agents_words_back_can_be_an_answer(chat, heard, text):
    run, _ = chat(OPENING, text, "[END]", function=lambda _: heard, **TEXT_ONLY)
    assert run["outcome"] == "passed"


@pytest.mark.parametrize(
    ("facts", "text"),
    [
        ({"phone": "+79001234567"}, "Мой номер 89001234567"),
        ({"order_id": "4471", "paid": "1,299"}, "I paid 1299"),
        ({"date": "2026-03-05"}, "Meet me at 1430"),
    ],
)
def test_a_number_in_another_spelling_is_not_invented(chat, facts, text):
    assert chat(OPENING, text, "[END]", facts=facts, **TEXT_ONLY)[0]["outcome"] == "passed"


def test_a_run_that_hits_the_turn_limit_is_still_judged(chat):
    assert [(run["outcome"], run["ending"]) for run, _ in (chat(*SCRIPT, max_turns=n) for n in (2, 3))] == [
        ("failed", "max_turns"),
        ("passed", "max_turns"),
    ]


class Recording:
    def __init__(self, chat):
        self.texts = (line.text for line in chat if line.by_user)

    async def reply(self, request):
        return Reply((Message("assistant", next(self.texts)),))


async def ends_early(dialog):
    chat = visible(dialog.messages)
    simulation = Simulation(name="any", goal="Get help", **TEXT_ONLY)
    user = ModelUser(simulation, Recording(chat), "", seed=0, repeat=1, attempt=1)
    for index in (index for index, line in enumerate(chat) if line.by_user):
        if user.ending or await user.speak(chat[:index]) is None:
            return chat[index].text.strip() != "###STOP###"
    return False


def test_ordinary_customers_are_never_void_and_seldom_cut_short(shared):
    dialogs = [
        d for name in ("sgd_en", "tau_airline") for d in read_dialogs(shared / f"dialogs/{name}.jsonl")
    ]
    assert sum(asyncio.run(ends_early(dialog)) for dialog in dialogs) <= 3


def test_a_failed_simulator_call_is_an_error(chat):
    run, _ = chat(OPENING, error(400, "context too long"))
    assert (run["outcome"], run["score"]) == ("error", None)
