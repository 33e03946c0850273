from hypothesis import given
from hypothesis import strategies as st

from turnproof.agents.history import NO_RESULT, to_send
from turnproof.dialog import Message, ToolCall

ids = st.sampled_from(["", "a", "b"])
calls = st.lists(st.builds(ToolCall, ids, st.sampled_from("fg"), st.just("{}")), max_size=3).map(tuple)
messages = st.one_of(
    st.builds(Message, st.just("user"), st.just("Hi")),
    st.builds(Message, st.just("assistant"), st.sampled_from(["", "Hello"]), tool_calls=calls),
    st.builds(Message, st.just("tool"), st.uuids().map(str), tool_call_id=st.none() | ids),
)


@given(st.lists(messages, max_size=12))
def test_any_history_becomes_one_that_a_strict_server_takes(history):
    sent = to_send(history, unique_ids=True)
    awaited, seen = [], []
    for message in sent:
        if message.role == "tool":
            assert message.tool_call_id == awaited.pop(0)
        else:
            assert not awaited
            assert message.content or message.tool_calls
            awaited = [call.id for call in message.tool_calls]
            seen += awaited
    assert not awaited
    assert all(seen)
    assert len(set(seen)) == len(seen)
    assert sorted(m.content for m in sent if m.content not in ("", NO_RESULT)) == sorted(
        m.content for m in history if m.content
    )


def test_an_agent_that_keeps_history_gets_what_came_after_its_last_word():
    system, first, second, third = Message("system", "S"), *(Message("user", text) for text in "123")
    assert to_send([system, Message("assistant", "Welcome"), first], only_new=True) == [system, first]
    assert to_send([system, first, Message("assistant"), second, third], only_new=True) == [second, third]
