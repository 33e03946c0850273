"""How much one request may bring. docs/deployment.md states the same figures."""

BODY_BYTES = 2 * 2**20
#: As JSON, and so with its aliases written out.
SUITE_BYTES = 5 * 2**20
UPLOAD_BYTES = 50 * 2**20
#: A gzip or xlsx upload, once unpacked.
UNPACKED_BYTES = 200 * 2**20
NAME_LENGTH = 200
#: Repeats of all of an agent's simulations together.
CONVERSATIONS = 2_000
REFERENCE_DIALOGS = 10_000
CONFIRM = 10
SAMPLES = 20
#: The largest number that both databases hold in an integer column.
INTEGER = 2**31 - 1
