"""Parameters and shapes that several sections share."""

from collections.abc import Mapping
from datetime import timedelta
from typing import Annotated, Any, Generic, TypeVar, cast
from urllib.parse import quote

import sqlalchemy as sa
from fastapi import BackgroundTasks, Depends, Header, Path, Query, Request, Response
from pydantic import (
    BaseModel,
    ConfigDict,
    Field,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    field_validator,
)

from turnproof.connection import Connection
from turnproof.messages import msg, reader, reading_in
from turnproof.messages.stored import all_localized, codes_in
from turnproof.report.json_file import encode
from turnproof.server import limits
from turnproof.server.saving import Precondition
from turnproof.server.site import Site
from turnproof.server.store.tables import TokenRow, now

T = TypeVar("T")

# An agent's name is a step of its address, so it has no slash and is not made of dots alone.
_AGENT_NAME = r"^[^/\x00-\x1f]*[^/.\s\x00-\x1f][^/\x00-\x1f]*$"
NOT_AN_AGENT_NAME = msg("A name is one line without “/”, and not made of dots or spaces alone.")
_LAST_USE_STEP = timedelta(minutes=1)


def in_words(message: str) -> WrapValidator:
    """What to say in the place of the pattern that a text does not match."""

    def validate(value: Any, check: ValidatorFunctionWrapHandler) -> Any:
        try:
            return check(value)
        except ValidationError as error:
            if error.errors()[0]["type"] == "string_pattern_mismatch":
                raise ValueError(message) from None
            raise

    return WrapValidator(validate)


AgentName = Annotated[
    str,
    StringConstraints(max_length=limits.NAME_LENGTH, pattern=_AGENT_NAME),
    in_words(NOT_AN_AGENT_NAME),
]
Name = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=limits.NAME_LENGTH, pattern=r"^[^\x00-\x1f]+$"),
    in_words(msg("A name is one line, and not made of spaces alone.")),
]
Number = Annotated[int, Field(ge=1, le=limits.INTEGER)]
Id = Annotated[int, Path(ge=1, le=limits.INTEGER)]
Key = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=10_000, pattern=r"^[ -~]*$"),
    in_words(msg("A key is one line of Latin letters, digits and signs. Check the keyboard's layout.")),
]

#: For `openapi_extra`, where the body is a file as it is.
FILE_BODY = {
    "requestBody": {
        "required": True,
        "content": {"application/octet-stream": {"schema": {"type": "string", "format": "binary"}}},
    }
}


class Shape(BaseModel):
    model_config = ConfigDict(extra="forbid", from_attributes=True, use_attribute_docstrings=True)

    @field_validator("*", mode="before")
    @classmethod
    def _for_the_reader(cls, value: Any) -> Any:
        return all_localized(value) if reader.get().web else value


class Items(Shape, Generic[T]):
    items: list[T]


class Page(Shape, Generic[T]):
    total: int
    items: list[T]


class KeyField(BaseModel):
    api_key: Key | None = Field(
        default=None,
        description="Stored encrypted and never shown. Leave it out to keep the stored key; null drops it.",
        json_schema_extra={"writeOnly": True},
    )

    def key_for(self, role: str) -> dict[str, str | None]:
        return {role: self.api_key} if "api_key" in self.model_fields_set else {}


class KeyedConnection(KeyField, Connection):
    def without_key(self) -> Connection:
        return Connection(**self.model_dump(exclude={"api_key"}))


class Window(Shape):
    limit: int = Field(default=50, ge=1, le=1000)
    offset: int = Field(default=0, ge=0, le=limits.INTEGER)


async def _site(request: Request) -> Site:
    return cast(Site, request.app.state.site)


async def _body(request: Request) -> bytes:
    return await request.body()


TheSite = Annotated[Site, Depends(_site)]
Paging = Annotated[Window, Query()]
Conditional = Annotated[Precondition, Header()]
FileBody = Annotated[bytes, Depends(_body)]


async def caller(request: Request, site: TheSite, afterwards: BackgroundTasks) -> TokenRow:
    """The token that the guard found. Its use is noted after the answer: a read waits for no writer."""
    token = cast(TokenRow, request.state.token)
    if not token.last_used or now() - token.last_used > _LAST_USE_STEP:
        afterwards.add_task(_note_use, site, token.id)
    return token


def _note_use(site: Site, token_id: int) -> None:
    with site.database.write() as session:
        session.execute(sa.update(TokenRow).where(TokenRow.id == token_id).values(last_used=now()))


Caller = Annotated[TokenRow, Depends(caller)]


def download(content: str | bytes, name: str, media_type: str) -> Response:
    disposition = f"attachment; filename*=UTF-8''{quote(name, safe='')}"
    return Response(content, media_type=media_type, headers={"Content-Disposition": disposition})


def report_response(report: Mapping[str, Any], for_pages: Mapping[str, Any], *, ran_here: bool) -> Response:
    """As its file, or for the pages in their language. Advice on a run from elsewhere names flags."""
    if reader.get().web:
        with reading_in(reader.get().language, web=ran_here):
            shown = all_localized({**report, **for_pages})
    else:
        shown = {**report, "codes": codes_in(report)}
    return Response(encode(shown), media_type="application/json")


def downloads(media_type: str) -> dict[str, Any]:
    """The arguments that describe a route whose answer is a file."""
    return {"response_class": Response, "responses": {200: {"content": {media_type: {}}}}}
