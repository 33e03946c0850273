from dataclasses import replace

import pytest

from turnproof.dialog import Message, ToolCall
from turnproof.read_only import changed


def test_a_changed_copy_equals_that_of_dataclasses_and_leaves_the_value_alone():
    fields = {"tool_calls": (ToolCall("1", "find", "{}"),), "scored": False, "metadata": {"a": 1}}
    message = Message("assistant", "Да", 3, **fields)
    assert changed(message, turn_id=None, name="bot") == replace(message, turn_id=None, name="bot")
    assert message == Message("assistant", "Да", 3, **fields)


def test_a_field_that_does_not_exist_is_refused():
    with pytest.raises(AttributeError, match="text"):
        changed(Message("user"), text="hello")
