"""Uploading a log."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.concurrency import run_in_threadpool

from turnproof.messages import msg
from turnproof.server import uploading
from turnproof.server.api.common import FILE_BODY, AgentName, Caller, FileBody, Name, Shape, TheSite
from turnproof.server.api.dialogs import ShortText
from turnproof.server.keeping import keep_log, unredacted_notes
from turnproof.server.site import Site
from turnproof.server.store import recordings
from turnproof.server.store.dialogs import in_parts
from turnproof.server.uploading import UploadOptions

router = APIRouter(tags=["Audit"])


class Upload(UploadOptions, Shape):  # type: ignore[misc,valid-type]
    filename: Name | None = None
    agent: AgentName | None = None
    reference: Name | None = None
    """Also add the dialogs to the reference of this name."""
    format: ShortText | None = None
    columns: ShortText | None = None
    roles: ShortText | None = None


class Imported(Shape):
    dialogs: int
    """Those that were chosen."""
    known: int
    """How many of them Audit had already."""
    turns: int
    format: str
    notes: list[str]
    """What was left out, replaced or could not be carried over."""
    reference: int | None


@router.get("/upload-options")
def describe_upload_options() -> dict[str, Any]:
    """The JSON schema of the options that choose and redact, from which the form is drawn."""
    return UploadOptions.model_json_schema()


@router.post("/dialogs/import", openapi_extra=FILE_BODY)
async def import_log(
    upload: Annotated[Upload, Query()], file: FileBody, site: TheSite, caller: Caller
) -> Imported:
    """Add a log as `turnproof import` reads it. A refused one stores nothing, and no dialog comes twice."""
    options = upload.model_dump(exclude={"filename", "agent", "reference"})
    secret = site.vault.signature("redaction")
    log = await uploading.read(file, upload.filename or msg("The file"), options, secret)
    return await run_in_threadpool(_store, site, log, upload, caller.name)


def _store(site: Site, log: uploading.Uploaded, upload: Upload, author: str) -> Imported:
    # The reference goes first, since it may refuse the log.
    with site.database.write() as session:
        name = upload.reference
        reference, notes = keep_log(session, name, log, author) if name else (None, [])
        notes += unredacted_notes(session, log)
    entries, known = recordings.entries(log.dialogs, "import", upload.agent, upload.day_first), 0
    # SQLite has one writer, so others get their turn while the next part is made ready.
    for part in in_parts(zip(entries, log.originals, strict=True)):
        with site.database.write() as session:
            known += recordings.add_once(session, part, upload.agent)
    turns = sum(len(dialog.turns) for dialog in log.dialogs)
    return Imported(
        dialogs=len(log.dialogs),
        known=known,
        turns=turns,
        format=log.format,
        notes=[*log.notes, *notes],
        reference=reference,
    )
