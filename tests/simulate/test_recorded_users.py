import pytest

from tests.support.simulations import SCRIPT, agent, play, said, suite, user

EXAMPLE = [
    agent("Hello!"),
    user("I want a table"),
    agent("For how many people?"),
    user("Four"),
    agent("What time will you come?"),
    user("At seven"),
    agent("What name is the booking under?"),
    user("Morgan"),
    agent("Your table is booked."),
]


def follow(tmp_path, *answers, example=EXAMPLE):
    def restaurant(messages):
        return answers[min(len(messages) // 2, len(answers) - 1)]

    run, dialog = play(suite({"example": example, "checks": [{"says": "."}]}, agent={}), tmp_path, restaurant)
    return said(dialog)[1:], run["ending"]


def test_a_script_is_played_to_its_end(tmp_path):
    run, dialog = play(suite({"script": SCRIPT}), tmp_path)
    assert (said(dialog), run["ending"], run["outcome"]) == (SCRIPT, "script_end", "passed")
    assert play(suite({"script": ["Привет"] * 15 + SCRIPT}), tmp_path)[0]["turns"] == 18
    assert play(suite({"script": SCRIPT, "max_turns": 2}), tmp_path)[0]["ending"] == "max_turns"


PEOPLE, TIME, NAME, DONE = (message["content"] for message in EXAMPLE[2::2])


@pytest.mark.parametrize(
    ("answers", "replies", "ending"),
    [
        ([PEOPLE, TIME, NAME, DONE], ["Four", "At seven", "Morgan"], "example_end"),
        ([NAME, PEOPLE, TIME, DONE], ["Morgan", "Four", "At seven"], "example_end"),
        ([TIME, DONE], ["At seven"], "example_end"),
        ([PEOPLE, TIME, PEOPLE, NAME, DONE], ["Four", "At seven", "Four", "Morgan"], "example_end"),
        ([PEOPLE], ["Four"] * 3, "agent_stuck"),
    ],
)
def test_an_example_survives_reordered_skipped_and_repeated_questions(tmp_path, answers, replies, ending):
    assert follow(tmp_path, *answers) == (replies, ending)


def test_an_example_survives_questions_in_other_words(tmp_path):
    answers = [
        "Who should I put the reservation down for?",
        "When do you expect to arrive?",
        "How many guests?",
    ]
    assert follow(tmp_path, *answers, "All set!") == (["Morgan", "At seven", "Four"], "example_end")
    russian = [user("Нужен столик"), agent("Как вас зовут?"), user("Анна"), agent("На сколько человек?")]
    russian += [user("На двоих"), agent("Столик ваш.")]
    answers = ["Сколько будет гостей?", "Назовите ваше имя.", "Готово."]
    assert follow(tmp_path, *answers, example=russian) == (["На двоих", "Анна"], "example_end")


def test_a_question_that_the_example_cannot_answer_ends_the_run(tmp_path):
    assert follow(tmp_path, PEOPLE, TIME, NAME, "Do you need parking?")[1] == "no_fitting_reply"
