"""Rules as a team would write them."""


def politeness(answer):
    return 1.0 if "please" in answer.lower() else 0.25


async def is_short(answer):
    return len(answer) < 30, f"{len(answer)} characters"


def echoes(answer, user, reference, calls, messages):
    return False, repr((answer, user, reference, calls, len(messages)))


def crashes(answer):
    raise KeyError("tone")


def exits(answer):
    raise SystemExit(0)


def forgets(answer):
    pass


def not_a_number(answer):
    return float("nan")


def says_yes(answer):
    return "yes"


def needs_more(answer, secret):
    return True
