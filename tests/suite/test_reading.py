import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from turnproof.errors import InputError
from turnproof.simulate.suite_file import load_suite
from turnproof.suite import (
    SuiteError,
    dump_suite,
    overridden,
    parse_suite,
    privileges,
    suite_from_json,
    suite_to_json,
)

SUITE = """\
agent:
  name: shop-support
  endpoint: http://127.0.0.1:8000/v1
  api_key_env: SHOP_AGENT_KEY
  instructions: Ты оператор магазина «{{ shop }}». Перед отменой уточни номер заказа.
  arguments: {shop: Ромашка}
  tools:
    - name: cancel_order
      parameters: {type: object, properties: {order_id: {type: string}}, required: [order_id]}
      mock: {status: cancelled}
simulator: {endpoint: "http://127.0.0.1:11434/v1", model: qwen3}
simulations:
  - name: cancel
    goal: Попытаться отменить заказ
    repeats: 5
    success: Агент отменил заказ
    facts: {order_id: "4471"}   # what the customer knows
    max_turns: 12
    checks:
      - {called: cancel_order, with: {order_id: "4471"}}
      - never_says: как языковая модель
"""


def changed(old, new):
    assert old in SUITE
    return parse_suite(SUITE.replace(old, new, 1), "suite.yaml")


def test_the_system_prompt_has_its_arguments_filled_in():
    agent = parse_suite(SUITE).agent
    assert agent.system_prompt().startswith("Ты оператор магазина «Ромашка».")
    assert "«{{ shop }}»" in agent.system_prompt({"shop": "{{ shop }}"})


@pytest.mark.parametrize("code", ["7*7", "''.__class__", "cycler.__init__.__globals__", "shop | upper"])
def test_a_template_cannot_run_code(code):
    with pytest.raises(InputError, match=r"line 5: .* is not among the arguments"):
        changed("{{ shop }}", f"{{{{ {code} }}}}")


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("repeats", "repeets", "line 15: .*unknown key 'repeets'; did you mean 'repeats'"),
        ("goal", "gaol", "^suite.yaml, line 14: .*unknown key 'gaol'"),
        ("model: qwen3", "modle: qwen3", "line 11: .*unknown key 'modle'"),
        ("with:", "args:", "line 20: .*unknown key 'args'"),
        ("repeats: 5", "repeats: 0", "line 15: .*greater than or equal to 1"),
        ("repeats: 5", "repeats: 5\n    repeats: 6", "line 16: the key 'repeats' appears twice"),
        ("repeats: 5", "min_pass_rate: 80", "line 15: .*less than or equal to 1"),
        ("отменить заказ", "отменить заказ #4471", "line 14: '#' starts a comment"),
        ("Попытаться отменить", "Спросить: где", "line 14: .*put the text in quotes"),
        ("Ромашка", "Ромашка, Лютик", "line 6: 'Лютик' has no value"),
        ("    repeats", "\trepeats", "line 15: .*not tabs"),
        ("    repeats", "\u00a0\u00a0\u00a0\u00a0repeats", "line 16: .*no-break spaces"),
        ("Агент отменил заказ", "{{ shop }}", "line 16: .*put the text in quotes"),
        ("{status: cancelled}", "!!python/object/apply:os.getcwd []", "line 10: YAML tags are not read"),
        ("как языковая модель", "(", "line 21: .*not a regular expression"),
        ("как языковая модель", '"\\bбот"', "line 21: .*is a backspace"),
        ("как языковая модель", '""', "line 21: .*must not be empty"),
        ("как языковая модель", "", "line 21: .*exactly one of"),
        ("called: cancel_order", "not_called: cancel_ordr", "line 20: .*did you mean 'cancel_order'"),
        ("max_turns: 12", "arguments: {shp: x}", "line 18: .*no argument 'shp'"),
        ("max_turns: 12", "mocks: {cancel: {error: x}}", "line 18: .*no tool 'cancel'"),
        ("max_turns: 12", "mocks: {cancel_order: {status: x}}", "line 18: .*goes under `mock`"),
        ("max_turns: 12", "example: dialogs.jsonl", "line 18: .*only a suite on disk"),
        ("max_turns: 12", "example: [{role: assistant, content: Hi}]", "line 18: .*no user message"),
        ("max_turns: 12", "script: []", "line 18: .*must not be empty"),
        ("mock: {status: cancelled}", "mock: 1\n      error: x", "line 8: .*only one of mock and error"),
        ("simulations:", "simulations:\n  - {name: cancel, goal: g, success: s}", "line 14: .*used twice"),
        (
            "simulations:",
            "simulations:\n  - {name: n, goal: g, failure: f}",
            "line 13: .*`success` or `checks`",
        ),
    ],
)
def test_a_mistake_names_its_line_and_cause(old, new, message):
    with pytest.raises(InputError, match=message):
        changed(old, new)


@pytest.mark.parametrize(
    "typed",
    [
        "no",
        "on",
        "007",
        "12:30",
        "2024-01-02",
        "+79001234567",
        "1.10",
        "0x1F",
        "12e3",
        "1_000",
        "0" + "4" * 20,
    ],
)
def test_a_fact_stays_as_it_was_typed(typed):
    assert changed('{order_id: "4471"} ', f"{{order_id: {typed}}} ").simulations[0].facts == {
        "order_id": typed
    }


def test_numbers_are_text_where_text_is_wanted_and_numbers_elsewhere():
    script = "script:\n      - 4471\n      - 1.50\n      - True\n      - Номер заказа: 4471\n      - no"
    assert changed("max_turns: 12", script).simulations[0].script == [
        "4471",
        "1.50",
        "True",
        "Номер заказа: 4471",
        "no",
    ]
    assert changed("name: cancel\n", "name: 2024\n").simulations[0].name == "2024"
    mock = (
        changed("{status: cancelled}", "{sum: 1500.00, n: 2, ok: true, why: null, id: !!str 5}")
        .agent.tools[0]
        .mock
    )
    assert mock == {"sum": 1500.0, "n": 2, "ok": True, "why": None, "id": "5"}
    assert changed("  arguments:", "  tools_visible: no\n  arguments:").agent.tools_visible is False


def test_keys_may_be_typed_in_another_case_and_empty_ones_are_absent():
    assert changed("max_turns", "Max turns") == changed("goal", "Goal") == parse_suite(SUITE)
    assert changed("max_turns: 12", "mocks:\n    persona:\n    max_turns: 12") == parse_suite(SUITE)


def test_anchors_and_merges_work():
    text = "simulations:\n- &a {name: a, goal: g, success: s, repeats: 3}\n- {<<: *a, name: b}"
    assert [(each.name, each.repeats) for each in parse_suite(text).simulations] == [("a", 3), ("b", 3)]


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1251"])
def test_a_file_saved_on_windows_is_the_same_suite(tmp_path, encoding):
    (tmp_path / "suite.yaml").write_bytes(SUITE.replace("\n", "\r\n").encode(encoding))
    assert load_suite(tmp_path / "suite.yaml") == parse_suite(SUITE)


def test_json_errors_name_their_line_too():
    text = json.dumps(suite_to_json(parse_suite(SUITE)), indent="\t")
    assert parse_suite(text, "suite.json") == parse_suite(SUITE)
    line = text[: text.index('"repeats"')].count("\n") + 1
    for new, cause in [
        ('"repeets"', "unknown key"),
        ('"goal"', "appears twice"),
        ("repeats", "not valid JSON"),
    ]:
        with pytest.raises(InputError, match=f"line {line}: .*{cause}"):
            parse_suite(text.replace('"repeats"', new), "suite.json")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "is empty"),
        ("- a", "must be a mapping"),
        ("a: 1\n---\nb: 2", "line 2"),
        ("a: &a [*a]", "nested more than"),
        ('{"a": ' + "[" * 5000, "nested more than"),
        ("a0: &a0 x\n" + "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(9)), "at most"),
    ],
    ids=["empty", "list", "two documents", "cycle", "deep", "aliases"],
)
def test_what_is_no_suite_is_refused(text, message):
    with pytest.raises(InputError, match=message):
        parse_suite(text)


def test_a_form_gets_the_place_of_each_problem():
    with pytest.raises(SuiteError) as caught:
        suite_from_json({"simulations": [{"name": "a", "goal": " ", "success": "s", "repeats": 0}]})
    assert [p.place for p in caught.value.problems] == [
        ("simulations", 0, "goal"),
        ("simulations", 0, "repeats"),
    ]


def test_an_example_is_read_from_a_file_beside_the_suite(tmp_path):
    lines = [{"dialog_id": name, "role": "user", "content": f"I am {name}"} for name in "ab"]
    (tmp_path / "log.jsonl").write_text("\n".join(map(json.dumps, lines)))
    path = tmp_path / "suite.yaml"
    path.write_text(SUITE.replace("max_turns: 12", "example: log.jsonl#b"), "utf-8")
    assert load_suite(path).simulations[0].example_dialog().turns[0].user == "I am b"
    path.write_text(SUITE.replace("max_turns: 12", "example: log.jsonl"), "utf-8")
    with pytest.raises(InputError, match=r"line 18: .*has 2 dialogs"):
        load_suite(path)


TEXTS = (
    st.text() | st.text("ab #:\n-'\"{}~01.e<=\t\u2028") | st.sampled_from(["no", "007", "null", "1e-3", "<<"])
)
VALUES = st.recursive(
    TEXTS | st.booleans() | st.none() | st.integers() | st.floats(allow_nan=False, allow_infinity=False),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXTS, inner, max_size=3),
    max_leaves=12,
)


@given(TEXTS, VALUES, st.dictionaries(TEXTS, VALUES, max_size=3))
def test_a_dumped_suite_reads_back_the_same(text, value, facts):
    suite = suite_from_json(
        {
            "agent": {"tools": [{"name": "t", "description": text, "mock": value}]},
            "simulations": [{"name": "n", "goal": f"{text}g", "success": f"s{text}", "facts": facts}],
        }
    )
    assert parse_suite(dump_suite(suite)) == suite == suite_from_json(suite_to_json(suite))


def test_a_key_stays_with_its_server():
    agent = parse_suite(SUITE).agent
    assert overridden(agent, endpoint="http://127.0.0.1:8000/v2").api_key_env == "SHOP_AGENT_KEY"
    assert overridden(agent, endpoint="http://127.0.0.1:9000/v1").api_key_env is None
    assert overridden(agent, endpoint="http://127.0.0.1:9000/v1", api_key_env="NEW").api_key_env == "NEW"
    named = overridden(agent, endpoint="anthropic:http://127.0.0.1:1", api_key_env="KEY")
    assert overridden(named, endpoint="anthropic:http://127.0.0.1:2").api_key_env is None


def test_everything_that_reaches_the_machine_is_listed():
    handler = {"endpoint": "http://127.0.0.1:1", "api_key_env": "A", "headers": {"X": "${B}"}}
    suite = suite_from_json(
        {
            "agent": {"endpoint": " python:m:agent", "tools": [{"name": "t", "handler": handler}]},
            "simulator": {"endpoint": "m:user", "protocol": "python"},
            "more_arbiters": [{"endpoint": "https://127.0.0.1:1", "options": {"ca_file": "ca.pem"}}],
            "prompts": "prompts",
            "simulations": [
                {"name": "n", "goal": "g", "success": "s", "mocks": {"t": {"handler": "python:m:t"}}}
            ],
        }
    )
    assert {(need.kind, need.name.strip()) for need in privileges(suite)} == {
        *(("python", name) for name in ("python:m:agent", "m:user", "python:m:t")),
        *(("environment", name) for name in "AB"),
        *(("file", name) for name in ("ca.pem", "prompts")),
    }
