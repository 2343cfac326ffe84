"""The public interface as the fronts see it: functions, and the few kinds of type that they use."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum, auto


class Kind(Enum):
    VOID = auto()
    #: A bool, an integer, a real or a character.
    NUMBER = auto()
    TEXT = auto()
    ARRAY = auto()
    SCALAR = auto()
    #: An array or a scalar.
    OPERAND = auto()
    #: An entry of an index.
    KEY = auto()
    ENUM = auto()
    #: A struct, which crosses by value.
    RECORD = auto()
    #: An object of a class, which stays in C++.
    HANDLE = auto()
    FUNCTION = auto()
    LIST = auto()
    MAP = auto()
    PAIR = auto()
    OPTIONAL = auto()
    VARIANT = auto()


@dataclass(frozen=True)
class Type:
    kind: Kind
    #: The C++ type that holds a value of it.
    cpp: str
    #: Types that look alike to a front share this name.
    word: str
    #: What it is made of. A function's result comes first, and then its parameters.
    items: tuple["Type", ...] = ()
    #: The qualified name of its declaration, without `ndfuse::`.
    name: str = ""


@dataclass(frozen=True)
class Value:
    """A parameter, or a field of a record."""

    name: str
    type: Type
    default: str | None = None
    doc: str = ""


@dataclass(frozen=True)
class Function:
    #: The namespace within `ndfuse`, or for a member, its class or record.
    scope: str
    name: str
    parameters: tuple[Value, ...]
    result: Type
    doc: str
    #: The C++ expression, with `{self}` for the object and `{0}` onwards for the arguments.
    call: str
    #: The type of `{self}`, if it is called on an object.
    owner: Type | None = None
    mutates: bool = False
    is_constructor: bool = False
    #: A constructor that C++ would call unasked.
    converts: bool = False
    #: It returns the object that it is called on.
    chains: bool = False


@dataclass
class Declaration:
    """An enum, record, class, error or type of function."""

    name: str
    doc: str
    fields: list[Value] = field(default_factory=list)
    base: str | None = None

    @property
    def is_options(self) -> bool:
        return self.name.endswith(("Options", "Axis"))


@dataclass
class Api:
    functions: list[Function] = field(default_factory=list)
    declarations: dict[str, Declaration] = field(default_factory=dict)
    #: Each comes after its base. Its fields are its accessors.
    errors: list[Declaration] = field(default_factory=list)

    def types(self, roots: list[Type]) -> list[Type]:
        """`roots` and all that they are made of, each after its parts."""
        found: dict[Type, None] = {}

        def visit(each: Type) -> None:
            if each in found:
                return
            fields = self.declarations[each.name].fields if each.kind is Kind.RECORD else []
            for part in [*each.items, *(value.type for value in fields)]:
                visit(part)
            found[each] = None

        for root in roots:
            visit(root)
        return list(found)

    def flows(self, functions: list[Function]) -> tuple[list[Type], list[Type]]:
        """The types that go into C++, and those that come out. A callback's go both ways."""
        taken = [each.type for function in functions for each in arguments_of(function)]
        given = [function.result for function in functions]
        given += [each.type for error in self.errors for each in error.fields]
        callbacks = [each for each in self.types(taken + given) if each.kind is Kind.FUNCTION]
        return self.types(taken + callbacks), self.types(given + callbacks)


def arguments_of(function: Function) -> Iterator[Value]:
    if function.owner:
        yield Value("self", function.owner)
    yield from function.parameters


def snake(name: str) -> str:
    """`linalg::SVDOptions` gives `linalg_svd_options`."""
    parted = re.sub(r"(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?!Type)(?=[A-Z][a-z])", "_", name)
    return parted.replace("::", "_").lower()


NOTICE = "Generated from the C++ headers by tools/bindings. Do not edit."
