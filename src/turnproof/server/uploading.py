"""An uploaded log, read, chosen from and redacted by the steps of `turnproof import`."""

import asyncio
import hmac
from dataclasses import dataclass
from functools import partial

from turnproof.api.importing import ImportOptions, chosen_from, redact_if_asked
from turnproof.compare import model_process
from turnproof.dialog import Dialog
from turnproof.logs.curation.summary import coverage_lines
from turnproof.logs.reading import Guard, parse_log
from turnproof.options import as_model
from turnproof.options.importing import Choosing, Dates, Redacting
from turnproof.server import limits
from turnproof.server.store import references
from turnproof.server.store.recordings import digest_of
from turnproof.server.store.tables import Json
from turnproof.wire.dialogs import dialog_from_json, dialog_to_json

_OPTIONS = [each for group in (Dates, Choosing, Redacting) for each in group.declared().values()]
UploadOptions = as_model("UploadOptions", [each for each in _OPTIONS if "label" in each.metadata])


@dataclass(frozen=True)
class Uploaded:
    dialogs: list[Dialog]
    #: Their digests before redaction.
    originals: list[str]
    #: By the id of each dialog that redaction changed, the digest of its original in a reference.
    unredacted: dict[str, str]
    format: str
    notes: list[str]

    def __reduce__(self) -> tuple[object, ...]:
        """A dialog cannot be pickled."""
        fields = {name: value for name, value in vars(self).items() if name != "dialogs"}
        return _unpickled, (list(map(dialog_to_json, self.dialogs)), fields)


def _unpickled(records: list[Json], fields: Json) -> Uploaded:
    return Uploaded(list(map(dialog_from_json, records)), **fields)


async def read(file: bytes, name: str, given: Json, secret: str) -> Uploaded:
    """`secret` seeds the stand-ins, so that a dialog gets the same ones each time and is known again."""
    # These steps would hold the API's interpreter for long. A plain upload does not queue behind them.
    run = model_process.call if given["dedupe"] or given["pick"] or given["redact"] else asyncio.to_thread
    return await run(_read, file, name, given, secret)


def _read(file: bytes, name: str, given: Json, secret: str) -> Uploaded:
    options = ImportOptions.of(given)
    guard: Guard = "off" if options.as_is else "usual"
    parse = partial(parse_log, file, max_bytes=limits.UNPACKED_BYTES, guard=guard, **options.reading)
    result = chosen_from([name], parse, options)
    originals = result.dialogs
    redact_if_asked(result, options, partial(_seed, secret))
    pairs = zip(originals, result.dialogs, strict=True)
    unredacted = {new.id: references.digest_of(old) for old, new in pairs if new is not old and new != old}
    notes = [*result.notes, *coverage_lines(result.coverage)]
    return Uploaded(result.dialogs, list(map(digest_of, originals)), unredacted, result.formats[0], notes)


def _seed(secret: str, dialog: Dialog) -> str:
    return hmac.new(secret.encode(), digest_of(dialog).encode(), "sha256").hexdigest()
