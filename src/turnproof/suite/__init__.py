"""What users write: an agent's definition, its simulations and their checks."""

from turnproof.suite.agent import AgentDefinition, Case, Handler, Mock, ToolDefinition, overridden
from turnproof.suite.checks import Check, PlainText, Rule, Value, Wording
from turnproof.suite.model import Simulation, Suite
from turnproof.suite.privileges import Privilege, privileges, targets
from turnproof.suite.reading import Problem, SuiteError, parse_suite, read_suite, suite_from_json
from turnproof.suite.writing import dump_suite, suite_to_json
