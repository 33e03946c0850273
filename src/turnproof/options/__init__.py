"""How an option is declared. `--help` imports this package, so pydantic is imported late."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import Field, dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, TypeVar, dataclass_transform

from turnproof.errors import InputError, fault_text
from turnproof.messages import msg

if TYPE_CHECKING:
    from pydantic import BaseModel

T = TypeVar("T")
File = str | Path | None
#: The type of an option that may be repeated. Once checked, its value is a tuple.
Texts = Sequence[str]


def option(default: T, help: str, metavar: str | None = None, **more: Any) -> T:
    """`more` is bounds, named as in pydantic; `flags`, if the name does not give them; and what the web app
    shows: `label`, and `choices` by value.

    Only an option with a label is offered by the server, so give none to a file, an address or a variable.
    """
    return field(default=default, metadata={"help": help, "metavar": metavar, **more})


@dataclass_transform(kw_only_default=True, frozen_default=True, field_specifiers=(field,))
class Group:
    """A read-only dataclass of options. A command's options are a class that inherits several groups."""

    def __init_subclass__(cls) -> None:
        # Each method that `dataclass` writes, and its docstring, would slow every start.
        cls.__doc__ = cls.__doc__ or cls.__name__
        dataclass(kw_only=True, repr=False, eq=False)(cls)

    @classmethod
    def declared(cls) -> dict[str, Field[Any]]:
        return {each.name: each for each in fields(cls)}  # type: ignore[arg-type]

    @classmethod
    def repeatable(cls) -> set[str]:
        return {name for name, each in cls.declared().items() if each.type == Texts}

    @classmethod
    @cache
    def _validator(cls, given: frozenset[str]) -> "type[BaseModel]":
        """Each field costs time, and most are not given."""
        return as_model(cls.__name__, (each for each in cls.declared().values() if each.name in given))

    @classmethod
    def of(cls, given: Mapping[str, Any]) -> Self:
        """Checked and converted. An option that is None was not given."""
        from pydantic import ValidationError

        values = {name: value for name, value in given.items() if value is not None}
        values |= {name: [values[name]] for name in cls.repeatable() if isinstance(values.get(name), str)}
        try:
            return cls(**dict(cls._validator(frozenset(values)).model_validate(values)))
        except ValidationError as error:
            first = error.errors()[0]
            cause = (
                msg("there is no such option") if first["type"] == "extra_forbidden" else fault_text(first)
            )
            raise InputError("Option {name}: {cause}.", first["loc"][0], cause) from None


def as_model(name: str, options: Iterable[Field[Any]], **tighter: dict[str, int]) -> "type[BaseModel]":
    """The pydantic model that checks these options, and gives their schema. `tighter` has bounds by name."""
    import pydantic

    definitions: dict[str, Any] = {}
    for each in options:
        about = {**each.metadata, **tighter.get(each.name, {})}
        kind = tuple[str, ...] if each.type == Texts else each.type if about else Any
        about = {key: value for key, value in about.items() if key not in ("metavar", "flags")}
        about["title"], about["description"] = about.pop("label", None), about.pop("help", None)
        if choices := about.pop("choices", None):
            about["json_schema_extra"] = {"x-labels": choices}
        definitions[each.name] = kind, pydantic.Field(each.default, **about)
    config = pydantic.ConfigDict(extra="forbid", allow_inf_nan=False)
    return pydantic.create_model(name, __config__=config, **definitions)
