import pytest

from turnproof.wire.reasoning import without_reasoning


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>hm</think>\n\nДа.", "Да."),
        ("The user wants a refund.\n</think>\nRefunded.", "Refunded."),
        ("<THINKING>a</THINKING>One. <think>b</think>Two.", "One. Two."),
        ("[THINK]a[/THINK]Done.", "Done."),
        ("<think>cut off before any answer", ""),
        (
            "Models write `<think>` and `</think>` around it.",
            "Models write `<think>` and `</think>` around it.",
        ),
        ("Write <think> to start.", "Write <think> to start."),
        (" 1 < 2 [sic] ", " 1 < 2 [sic] "),
    ],
)
def test_only_the_answer_is_kept(text, answer):
    assert without_reasoning(text) == answer
