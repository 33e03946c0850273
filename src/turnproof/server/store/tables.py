"""The schema. A change here needs a migration in migrations/versions; a test compares the two."""

from datetime import UTC, datetime
from typing import Annotated, Any, ClassVar, Literal

from sqlalchemy import (
    JSON,
    BigInteger,
    ForeignKey,
    Index,
    MetaData,
    UniqueConstraint,
    column,
    false,
)
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from turnproof.server.store.columns import MessageText, SafeText, UtcTime
from turnproof.simulate.results import Outcome

Json = dict[str, Any]
Role = Literal["reader", "author", "admin"]
ReplayState = Literal["running", "done", "cancelled", "error"]


def now() -> datetime:
    return datetime.now(UTC)


class Base(DeclarativeBase):
    metadata = MetaData(
        naming_convention={
            "pk": "pk_%(table_name)s",
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
        }
    )
    type_annotation_map: ClassVar[dict[Any, Any]] = {
        str: SafeText,
        datetime: UtcTime,
        Json: JSON(none_as_null=True),
        list[Any]: JSON(none_as_null=True),
    }


Id = Annotated[int, mapped_column(primary_key=True)]
Created = Annotated[datetime, mapped_column(insert_default=now)]
# Ids name workflows and stand in shared addresses, so SQLite must not use a deleted row's id again.
_FRESH_IDS = {"sqlite_autoincrement": True}


def _part_of(table: str, **settings: Any) -> Mapped[Any]:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="CASCADE"), **settings)


def _link_to(table: str) -> Mapped[Any]:
    return mapped_column(ForeignKey(f"{table}.id", ondelete="SET NULL"), index=True)


class _FreshRow(Base):
    __abstract__ = True
    __table_args__ = _FRESH_IDS

    id: Mapped[Id]


class AgentRow(_FreshRow):
    __tablename__ = "agents"

    name: Mapped[str] = mapped_column(unique=True)
    #: The number of the newest version.
    version: Mapped[int]
    #: Sealed model keys by role.
    keys: Mapped[Json]
    #: The encrypted secrets of all its versions, by the stand-ins that their suites hold.
    secrets: Mapped[Json] = mapped_column(server_default="{}")


class VersionRow(Base):
    __tablename__ = "versions"
    __table_args__ = (UniqueConstraint("agent_id", "number"), _FRESH_IDS)

    id: Mapped[Id]
    agent_id: Mapped[int] = _part_of("agents")
    number: Mapped[int]
    suite: Mapped[Json] = mapped_column(deferred=True)
    #: The file that it was imported from, so that an export keeps its comments.
    source: Mapped[str | None] = mapped_column(deferred=True)
    #: The parts that differ from the version before.
    changed: Mapped[list[Any]]
    restored_from: Mapped[int | None]
    author: Mapped[str]
    created: Mapped[Created]


class RunRow(_FreshRow):
    """The repeats that one save or one "run again" started. They share a token budget."""

    __tablename__ = "runs"

    version_id: Mapped[int] = _part_of("versions", index=True)
    tokens: Mapped[int] = mapped_column(BigInteger, default=0)


class RepeatRow(Base):
    """One conversation that a version is owed. Running a simulation again moves its rows aside."""

    __tablename__ = "repeats"
    __table_args__ = (UniqueConstraint("version_id", "simulation", "number"), _FRESH_IDS)

    id: Mapped[Id]
    run_id: Mapped[int] = _part_of("runs", index=True)
    version_id: Mapped[int] = _part_of("versions")
    simulation: Mapped[str]
    number: Mapped[int]
    min_pass_rate: Mapped[float]
    #: `open`, then `done` or `cancelled`.
    state: Mapped[str] = mapped_column(default="open")
    #: Counts the starts. Only the newest attempt may write, so a worker taken for dead cannot add a result.
    attempt: Mapped[int] = mapped_column(default=0)
    #: The newest attempt's dialog so far, which is kept if that attempt never ends.
    progress: Mapped[Json | None] = mapped_column(deferred=True)
    outcome: Mapped[Outcome | None] = mapped_column(SafeText)
    dialog_id: Mapped[int | None] = _link_to("dialogs")
    score: Mapped[float | None]
    reason: Mapped[str | None] = mapped_column(MessageText)
    #: The parts of its result that tell tokens and latency.
    spent: Mapped[Json | None] = mapped_column(deferred=True)
    #: The outcome and the reason are a person's, against the machine's.
    overruled: Mapped[bool] = mapped_column(server_default=false())


class EarlierRepeatRow(Base):
    """A finished repeat of a simulation that was run again. It is shown, and decides nothing."""

    __tablename__ = "earlier_repeats"

    id: Mapped[Id]
    version_id: Mapped[int] = _part_of("versions", index=True)
    simulation: Mapped[str]
    number: Mapped[int]
    outcome: Mapped[Outcome] = mapped_column(SafeText)
    overruled: Mapped[bool]
    dialog_id: Mapped[int | None] = _link_to("dialogs")


class RuleCountRow(Base):
    """How the answers of one repeat met one rule."""

    __tablename__ = "rule_counts"

    id: Mapped[Id]
    repeat_id: Mapped[int] = _part_of("repeats", index=True)
    #: Its place among the version's rules.
    rule: Mapped[int]
    min_pass_rate: Mapped[float]
    passed: Mapped[int]
    failed: Mapped[int]
    answers: Mapped[int]


class DialogRow(Base):
    """What lists show and filter by. The messages are apart, which keeps scans of this table short."""

    __tablename__ = "dialogs"
    __table_args__ = (
        # Holds every filter, so that a list is counted and paged from the index alone.
        Index(
            None,
            "created",
            "id",
            "interrupted",
            "source",
            "outcome",
            "reviewed",
            "agent",
            "version",
            "simulation",
            "zoneless",
        ),
        Index(None, "reviewed", "agent", "verdict", "outcome"),
        _FRESH_IDS,
    )

    id: Mapped[Id]
    dialog_id: Mapped[str]
    #: A name and not a link: dialogs outlive their agent, and may be imported before it exists.
    agent: Mapped[str | None]
    version: Mapped[int | None]
    source: Mapped[str]
    simulation: Mapped[str | None]
    created: Mapped[datetime]
    #: The log named no time zone, so `created` is the time as written.
    zoneless: Mapped[bool] = mapped_column(server_default=false())
    #: Of an uploaded or posted dialog, by which a later upload knows it.
    digest: Mapped[str | None] = mapped_column(index=True)
    turns: Mapped[int]
    preview: Mapped[str]
    #: The machine's verdict; `outcome` is a person's, where there is one.
    verdict: Mapped[str | None]
    outcome: Mapped[str | None]
    score: Mapped[float | None]
    reviewed: Mapped[bool]
    #: A conversation cut short by a crash or a cancel.
    interrupted: Mapped[bool]

    @property
    def local_time(self) -> str | None:
        return self.created.replace(tzinfo=None).isoformat() if self.zoneless else None


class TagRow(Base):
    __tablename__ = "dialog_tags"

    dialog_id: Mapped[int] = _part_of("dialogs", primary_key=True)
    tag: Mapped[str] = mapped_column(primary_key=True, index=True)


class TranscriptRow(Base):
    __tablename__ = "transcripts"

    id: Mapped[int] = _part_of("dialogs", primary_key=True)
    dialog: Mapped[Json]
    result: Mapped[Json | None]
    review: Mapped[Json | None]
    replay_id: Mapped[int | None] = _link_to("replays")


class ChatRow(Base):
    """What a chat needs to go on, beside the messages of its dialog."""

    __tablename__ = "chats"

    id: Mapped[int] = _part_of("dialogs", primary_key=True)
    version_id: Mapped[int] = _part_of("versions", index=True)
    #: Counts the messages that were sent. It is ahead of the dialog while one has no answer.
    asked: Mapped[int]
    memory: Mapped[Json]


class ReferenceRow(_FreshRow):
    __tablename__ = "reference_sets"

    name: Mapped[str] = mapped_column(unique=True)
    #: The number of the newest revision.
    revision: Mapped[int] = mapped_column(default=0, server_default="1")
    dialogs: Mapped[int] = mapped_column(default=0)
    turns: Mapped[int] = mapped_column(default=0)
    #: Names of the agents whose every save replays it.
    on_save: Mapped[list[Any]] = mapped_column(default=list)
    updated: Mapped[Created]


class RevisionRow(Base):
    """One change to a reference's dialogs."""

    __tablename__ = "revisions"

    reference_id: Mapped[int] = _part_of("reference_sets", primary_key=True)
    number: Mapped[int] = mapped_column(primary_key=True)
    action: Mapped[str]
    #: What it was done with, and how many dialogs it added, changed and removed.
    details: Mapped[Json]
    author: Mapped[str | None]
    created: Mapped[Created]


class ReferenceDialogRow(Base):
    """A dialog as some revisions hold it. A change to it is a new row."""

    __tablename__ = "reference_dialogs"
    __table_args__ = (
        Index(
            "ix_reference_dialogs_accepted",
            "reference_id",
            "removed",
            sqlite_where=column("accepted").is_not(None),
            postgresql_where=column("accepted").is_not(None),
        ),
    )

    id: Mapped[Id]
    reference_id: Mapped[int] = _part_of("reference_sets", index=True)
    #: The first revision that holds it, and the first that no longer does.
    added: Mapped[int] = mapped_column(server_default="1")
    removed: Mapped[int | None]
    place: Mapped[int] = mapped_column(server_default="0")
    #: Pairs of a replay and a turn, for the accepted answers that it holds.
    accepted: Mapped[list[Any] | None]
    #: Unique in a revision.
    dialog_id: Mapped[str]
    #: Of the dialog as it was added, so that adding it again changes nothing, even after an accept.
    digest: Mapped[str]
    dialog: Mapped[Json]


class ReplayRow(_FreshRow):
    __tablename__ = "replays"

    reference_id: Mapped[int] = _part_of("reference_sets", index=True)
    version_id: Mapped[int] = _part_of("versions", index=True)
    #: Of the reference. 0.1.0 kept none.
    revision: Mapped[int | None]
    options: Mapped[Json]
    on_save: Mapped[bool]
    state: Mapped[ReplayState] = mapped_column(SafeText, default="running")
    dialogs: Mapped[int]
    finished: Mapped[int] = mapped_column(default=0)
    tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    error: Mapped[str | None] = mapped_column(MessageText)
    #: The report's conclusion, summary and overall figures, and the rises that the history shows.
    headline: Mapped[Json | None]
    created: Mapped[Created]
    report: Mapped[Json | None] = mapped_column(deferred=True)


class BatchRow(_FreshRow):
    """The dialogs of a replay that one workflow plays."""

    __tablename__ = "batches"

    replay_id: Mapped[int] = _part_of("replays", index=True)
    #: Ids in `reference_dialogs`, or what a later round takes: see `jobs/rounds.py`.
    dialogs: Mapped[list[Any]]
    result: Mapped[Json | None] = mapped_column(deferred=True)


class SamplingRow(_FreshRow):
    """The latest job that asked a version for further answers to a reference's turns."""

    __tablename__ = "samplings"

    reference_id: Mapped[int] = _part_of("reference_sets", unique=True)
    version_id: Mapped[int] = _part_of("versions", index=True)
    revision: Mapped[int]
    options: Mapped[Json]
    state: Mapped[ReplayState] = mapped_column(SafeText, default="running")
    dialogs: Mapped[int]
    finished: Mapped[int] = mapped_column(default=0)
    tokens: Mapped[int] = mapped_column(BigInteger, default=0)
    notes: Mapped[list[Any]] = mapped_column(default=list)
    error: Mapped[str | None] = mapped_column(MessageText)
    author: Mapped[str]


class SamplingBatchRow(_FreshRow):
    __tablename__ = "sampling_batches"

    sampling_id: Mapped[int] = _part_of("samplings", index=True)
    #: Ids in `reference_dialogs`.
    dialogs: Mapped[list[Any]]
    result: Mapped[Json | None] = mapped_column(deferred=True)


class PublishedRow(Base):
    """A finished run that was sent from elsewhere."""

    __tablename__ = "published_runs"
    __table_args__ = (UniqueConstraint("agent_id", "digest"), _FRESH_IDS)

    id: Mapped[Id]
    agent_id: Mapped[int] = _part_of("agents")
    #: Digests: of all that was sent, of its label and commit, and of its kind and its reference or suite.
    digest: Mapped[str]
    release: Mapped[str]
    series: Mapped[str]
    label: Mapped[str | None]
    commit: Mapped[str | None]
    author: Mapped[str]
    #: When it ran, so that one that is sent late takes its own place.
    created: Mapped[datetime]
    figures: Mapped[Json]
    report: Mapped[Json] = mapped_column(deferred=True)
    dialogs: Mapped[list[Any]] = mapped_column(deferred=True)


class SettingsRow(Base):
    """A single row."""

    __tablename__ = "settings"

    id: Mapped[Id]
    values: Mapped[Json]
    keys: Mapped[Json]
    secrets: Mapped[Json] = mapped_column(server_default="{}")


class EndpointRow(_FreshRow):
    """One that an administrator has set up: see `endpoints.py`."""

    __tablename__ = "endpoints"

    digest: Mapped[str] = mapped_column(unique=True)
    url: Mapped[str]
    protocol: Mapped[str | None]
    #: Digests of the settings that it may have.
    settings: Mapped[list[Any]]


class TokenRow(_FreshRow):
    __tablename__ = "tokens"

    name: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    write: Mapped[bool]
    admin: Mapped[bool] = mapped_column(server_default="0")
    #: `link` and `environment` for the two that the server keeps itself.
    origin: Mapped[str | None]
    #: The row stays, so that a restart does not bring a revoked TURNPROOF_TOKEN back.
    revoked: Mapped[bool] = mapped_column(default=False)
    expires: Mapped[datetime | None]
    last_used: Mapped[datetime | None]
    created: Mapped[Created]

    @property
    def role(self) -> Role:
        return "admin" if self.admin else "author" if self.write else "reader"


class SignInRow(Base):
    """A browser's cookie. It ends with the token that it was given for."""

    __tablename__ = "sign_ins"

    digest: Mapped[str] = mapped_column(primary_key=True)
    token_id: Mapped[int] = _part_of("tokens", index=True)
    expires: Mapped[datetime]


class WorkerRow(Base):
    __tablename__ = "workers"

    id: Mapped[str] = mapped_column(primary_key=True)
    #: Seconds since 1970 by the database's clock, since the machines' clocks may differ.
    seen: Mapped[int] = mapped_column(BigInteger)
