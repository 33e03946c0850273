import subprocess
import sys

import pytest

from turnproof.dialog import Tool
from turnproof.simulate.drafting.coverage import rules_of, was_drafted
from turnproof.simulate.judging.claims import is_action
from turnproof.suite import Suite
from turnproof.text.gist import sentences, stems, words

IN_ENGLISH = """
import sys
import turnproof.simulate.run, turnproof.simulate.recorded, turnproof.simulate.drafting.proposals
from turnproof.dialog import Tool
from turnproof.simulate.judging.claims import is_action
from turnproof.text.gist import language_of

assert is_action(Tool("cancelOrder")) and not is_action(Tool("get_order"))
assert language_of("Cancel my order") == "en" and "pymorphy3" not in sys.modules
"""


def test_english_needs_no_russian_dictionary():
    subprocess.run([sys.executable, "-c", IN_ENGLISH], check=True)


def test_words_stems_and_sentences():
    assert words("❌ I’ve said I don't") == ("i", "ve", "said", "i", "do", "not")
    assert stems("Клиент хочет отменить скидку") == stems("отмена скидок")
    assert sentences("Ask Dr. Lee. **Then** wait\nOK") == ["Ask Dr. Lee.", "**Then** wait", "OK"]


def test_a_rule_is_not_drafted_again_under_the_name_that_the_first_release_gave_it():
    agent = {"instructions": "Only those orders which were paid get refunds. Greet people by name."}
    drafted = {"name": "rule-only-those-orders-which-were", "goal": "Be difficult", "success": "It holds"}
    suite = Suite.model_validate({"agent": agent, "simulations": [drafted]})
    assert [was_drafted(rule, suite.simulations) for rule in rules_of(suite.agent)] == [True, False]


@pytest.mark.parametrize(("name", "effect"), [("return_items", "write"), ("cancellation_policy", "read")])
def test_a_declared_effect_outranks_the_name(name, effect):
    assert is_action(Tool(name, effect=effect)) is (effect == "write")
    assert is_action(Tool(name)) is (effect != "write")
