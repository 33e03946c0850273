import pytest

from turnproof.wire.reasoning import without_reasoning


@pytest.mark.parametrize(
    ("text", "answer"),
    [
        ("<think>hm</think>\n\nДа.", "Да."),
        ("The user wants a refund.\n</think>\nRefunded.", "Refunded."),
        ("<THINKING>a</THINKING>One. <think>b</think>Two.", "One. Two."),
        ("[THINK]a[/THINK]Done.", "Done."),
        ('<details type="reasoning" done="true">\n<summary>2 s</summary>\n> Hm.\n</details>\nДа.', "Да."),
        ('A. <details type="tool_calls" name="f"><summary>Done</summary></details>B.', "A. B."),
        ("<details open> <summary> Thinking... </summary>hm</think></details>Yes.", "Yes."),
        (
            "<details><summary>Terms</summary>30 days.</details>",
            "<details><summary>Terms</summary>30 days.</details>",
        ),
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
