"""Turns a type as Doxygen spells it into a `Type`."""

import re
from dataclasses import dataclass, field

from bindings.model import Declaration, Kind, Type, Value, snake
from bindings.rules import FUNCTION_TYPES, KNOWN_TYPES


class UnmappedError(Exception):
    """A C++ type that the fronts have no form for."""


def tidy(spelling: str) -> str:
    """Without qualifiers and references, and with spaces only after commas and before names."""
    bare = re.sub(r"\b(const|constexpr|inline|friend|explicit|static)\b|&", " ", spelling)
    return re.sub(r" ?([<>()*,]) ?", r"\1", " ".join(bare.split())).replace(",", ", ")


def split_list(spelling: str) -> list[str]:
    """At the commas that no bracket encloses."""
    parts, depth = [""], 0
    for letter in spelling:
        depth += (letter in "<(") - (letter in ">)")
        if letter == "," and depth == 0:
            parts.append("")
        else:
            parts[-1] += letter
    return [part.strip() for part in parts if part]


def enclosing(name: str) -> str:
    return name.rpartition("::")[0]


def qualified(scope: str, name: str) -> str:
    return f"{scope}::{name}" if scope else name


def optional(item: Type, cpp: str) -> Type:
    return Type(Kind.OPTIONAL, cpp, f"optional_{item.word}", (item,))


@dataclass
class Names:
    """The types that the headers declare, by qualified name."""

    declarations: dict[str, Declaration]
    kinds: dict[str, Kind] = field(default_factory=dict)
    aliases: dict[str, str] = field(default_factory=dict)

    def find(self, name: str, scope: str) -> str:
        known = self.kinds.keys() | self.aliases.keys()
        while qualified(scope, name) not in known and scope:
            scope = enclosing(scope)
        if qualified(scope, name) in known:
            return qualified(scope, name)
        # Doxygen does not list what a `using` declaration brings in.
        others = [each for each in known if each.endswith(f"::{name}")]
        if len(others) != 1:
            raise UnmappedError(name)
        return others[0]

    def type_of(self, spelling: str, scope: str) -> Type:
        spelling = tidy(spelling).removeprefix("ndfuse::")
        if spelling in KNOWN_TYPES:
            return KNOWN_TYPES[spelling]
        if spelling.endswith("*"):
            item = self.type_of(spelling[:-1], scope)
            if item.kind is not Kind.HANDLE:
                raise UnmappedError(spelling)
            return optional(item, f"{item.cpp}*")
        if match := re.fullmatch(r"std::(\w+)<(.*)>", spelling):
            return self.composite(match[1], match[2], scope)
        name = self.find(spelling, scope)
        if name in self.aliases:
            return self.type_of(self.aliases[name], enclosing(name))
        # A handle to the environment is one to its context.
        held = "Context" if name == "Environment" else name
        return Type(self.kinds[name], f"ndfuse::{held}", snake(name), name=name)

    def composite(self, template: str, inside: str, scope: str) -> Type:
        if template == "function":
            return self.function(inside, scope)
        spellings = [each for each in split_list(inside) if each != "std::less<>"]
        items = tuple(self.type_of(each, scope) for each in spellings)
        first, listed = items[0], ", ".join(each.cpp for each in items)
        if template == "optional":
            return optional(first, f"std::optional<{listed}>")
        if template in ("vector", "span"):
            return Type(Kind.LIST, f"std::vector<{listed}>", f"{first.word}_list", items)
        if template == "pair" and first == items[1]:
            return Type(Kind.PAIR, f"std::pair<{listed}>", f"{first.word}_pair", items[:1])
        if template == "map" and first == items[1]:
            pair = self.composite("pair", inside, scope)
            return Type(Kind.MAP, f"std::map<{listed}, std::less<>>", f"{first.word}_map", (pair,))
        if template == "variant":
            word = "_or_".join(each.word for each in items if each.kind is not Kind.VOID)
            cpp = re.sub(r"\bvoid\b", "std::monostate", f"std::variant<{listed}>")
            return Type(Kind.VARIANT, cpp, word, items)
        raise UnmappedError(f"std::{template}<{inside}>")

    def function(self, signature: str, scope: str) -> Type:
        returned, _, taken = signature[:-1].partition("(")
        result = self.type_of(returned, scope)
        spellings = [re.sub(r"(?<=[> ])\w+$", "", each) for each in split_list(taken)]
        parameters = [self.type_of(each, scope) for each in spellings]
        key = f"{result.word}({', '.join(each.word for each in parameters)})"
        if key not in FUNCTION_TYPES:
            raise UnmappedError(f"a function {key}")
        name, doc, names = FUNCTION_TYPES[key]
        fields = [Value(*each) for each in zip(names, parameters, strict=True)]
        self.declarations[name] = Declaration(name, doc, fields)
        by_value = {Kind.TEXT: "std::string_view", Kind.NUMBER: "{}", Kind.ENUM: "{}"}
        listed = ", ".join(by_value.get(x.kind, "const {}&").format(x.cpp) for x in parameters)
        cpp = f"std::function<{result.cpp}({listed})>"
        return Type(Kind.FUNCTION, cpp, snake(name), (result, *parameters), name)
