"""Reads the public headers, and src/capi/substitutes.hpp, through Doxygen's XML."""

import re
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from bindings.model import Api, Declaration, Function, Kind, Value
from bindings.rules import LEFT_OUT, OPERATORS, RENAMED, SYNTAX, VOID
from bindings.spelling import Names, UnmappedError, qualified, tidy

ROOT = Path(__file__).resolve().parent.parent.parent


def compounds(doxygen: str) -> dict[str, Element]:
    """The namespaces, classes and structs by name, without the leading `ndfuse::`."""
    with tempfile.TemporaryDirectory() as folder:
        settings = f"@INCLUDE=docs/Doxyfile\nOUTPUT_DIRECTORY={folder}\nGENERATE_HTML=NO\n"
        settings += "INPUT=include/ndfuse src/capi/substitutes.hpp\n"
        subprocess.run([doxygen, "-"], input=settings, text=True, cwd=ROOT, check=True)
        paths = sorted(Path(folder).glob("xml/*ndfuse*.xml"))
        found = [each for path in paths for each in ElementTree.parse(path).findall("compounddef")]
    return {
        re.sub(r"^ndfuse(::)?", "", text_of(each, "compoundname")): each
        for each in found
        if each.get("kind") in ("namespace", "class", "struct")
        and each.get("prot") != "private"
        and "detail" not in text_of(each, "compoundname")
    }


def text_of(element: Element, tag: str) -> str:
    return "".join(word for found in element.findall(tag) for word in found.itertext())


def doc_of(element: Element) -> str:
    """Its comment as one paragraph, with code in backquotes."""

    def words(part: Element) -> str:
        inside = (part.text or "") + "".join(words(each) + (each.tail or "") for each in part)
        return f"`{inside}`" if part.tag == "computeroutput" else inside

    parts = [*element.findall("briefdescription"), *element.findall("detaileddescription")]
    return " ".join(" ".join(map(words, parts)).split())


def members(compound: Element, *kinds: str) -> list[Element]:
    found = compound.findall("*/memberdef[@prot='public']")
    return [each for each in found if each.get("kind") in kinds]


def base_of(compound: Element) -> str | None:
    return text_of(compound, "basecompoundref").removeprefix("ndfuse::") or None


def home_of(name: str) -> str:
    """A substitute belongs to the namespace that it would be in without `substitutes`."""
    return re.sub(r"^substitutes(::)?", "", name)


class Reader:
    def __init__(self, doxygen: str) -> None:
        self.compounds = {k: v for k, v in compounds(doxygen).items() if k not in SYNTAX}
        self.api = Api()
        self.names = Names(self.api.declarations)
        self.faults: list[str] = []
        # Doxygen repeats a struct in each namespace that has a `using` declaration of it.
        first_at: dict[tuple[str, ...], str] = {}
        for name, compound in list(self.compounds.items()):
            place = tuple(compound.findall("location")[0].attrib.values())
            if compound.get("kind") == "struct" and first_at.setdefault(place, name) != name:
                self.names.aliases[name] = first_at[place]
                del self.compounds[name]

    def read(self) -> Api:
        for name, compound in self.compounds.items():
            self.declare(name, compound)
        # A base class has no form of its own: each derived class has all of its methods.
        bases = {base_of(each) for each in self.compounds.values()} - {"Context"}
        for name, compound in self.compounds.items():
            if name.endswith("Error"):
                self.add_error(name)
            elif compound.get("kind") != "class" or name not in bases:
                self.api.functions += self.functions_of(name, compound)
        if self.faults:
            advice = "Teach tools/bindings their types, or list them in its rules.py."
            sys.exit("\n".join(["These have no form in C or Java:", *self.faults, advice]))
        return self.api

    def declare(self, name: str, compound: Element) -> None:
        if compound.get("kind") != "namespace":
            self.names.kinds[name] = (
                Kind.RECORD if compound.get("kind") == "struct" else Kind.HANDLE
            )
            self.api.declarations[name] = Declaration(name, doc_of(compound), [], base_of(compound))
        for member in members(compound, "typedef"):
            self.names.aliases[qualified(name, text_of(member, "name"))] = text_of(member, "type")
        for member in members(compound, "enum"):
            own = qualified(name, text_of(member, "name"))
            self.names.kinds[own] = Kind.ENUM
            self.api.declarations[own] = Declaration(own, doc_of(member), list(constants(member)))

    def fields_of(self, name: str) -> Iterator[Value]:
        if base := base_of(self.compounds[name]):
            yield from self.fields_of(base)
        for member in members(self.compounds[name], "variable"):
            default = text_of(member, "initializer").removeprefix("=").strip() or None
            own = self.names.type_of(text_of(member, "type"), name)
            yield Value(text_of(member, "name"), own, default, doc_of(member))

    def add_error(self, name: str) -> None:
        error = self.api.declarations[name]
        if error in self.api.errors:
            return
        if error.base in self.compounds:
            self.add_error(error.base)
        for member in members(self.compounds[name], "function"):
            if spelling := tidy(text_of(member, "type")):
                own = self.names.type_of(spelling, name)
                error.fields.append(Value(text_of(member, "name"), own, None, doc_of(member)))
        self.api.errors.append(error)

    def functions_of(self, scope: str, compound: Element) -> list[Function]:
        listed = members(compound, "function", "friend")
        base = base_of(compound)
        if compound.get("kind") == "class" and base and base != "Context":
            inherited = members(self.compounds[base], "function")
            listed += [each for each in inherited if tidy(text_of(each, "type"))]
        found: dict[object, Function] = {}
        for member in listed:
            if function := self.try_function(scope, member):
                key = (function.name, tuple(each.type for each in function.parameters))
                found.setdefault(key, function)
        return [*found.values(), *self.implied_functions(scope, compound)]

    def implied_functions(self, scope: str, compound: Element) -> Iterator[Function]:
        """A class's default constructor, and accessors for its public fields."""
        if compound.get("kind") == "struct":
            try:
                self.api.declarations[scope].fields = list(self.fields_of(scope))
            except UnmappedError as error:
                self.faults.append(f"  {scope}: {error}")
        if compound.get("kind") != "class":
            return
        own = self.names.type_of(scope, "")
        if scope.split("::")[-1] not in {x.text for x in compound.findall("*/memberdef/name")}:
            yield Function(
                scope,
                "new",
                (),
                own,
                "Makes an empty one.",
                f"{own.cpp}()",
                None,
                is_constructor=True,
            )
        for each in self.fields_of(scope) if members(compound, "variable") else ():
            place = f"{{self}}.{each.name}"
            yield Function(scope, each.name, (), each.type, each.doc, place, own)
            value = (replace(each, default=None),)
            doc, call = f"Sets `{each.name}`.", f"{place} = {{0}}"
            yield Function(scope, f"set_{each.name}", value, VOID, doc, call, own, mutates=True)

    def try_function(self, scope: str, member: Element) -> Function | None:
        name = text_of(member, "name")
        types = [tidy(text_of(each, "type")) for each in member.findall("param")]
        is_copy = types == [name] and scope.endswith(name)
        is_friend_class = member.get("kind") == "friend" and "(" not in text_of(
            member, "argsstring"
        )
        if is_copy or is_friend_class or name.startswith("~") or name == "operator=":
            return None
        is_template = member.find("templateparamlist") is not None
        plain = f"{qualified(scope, name)}({', '.join(types)})"
        marked = plain.replace("(", "<>(", 1) if is_template else plain
        if any(re.fullmatch(each, x) for each in LEFT_OUT for x in (plain, marked)):
            return None
        try:
            if is_template:
                raise UnmappedError("a template")
            return self.function(scope, member)
        except UnmappedError as error:
            self.faults.append(f"  {marked}: {error}")
            return None

    def function(self, scope: str, member: Element) -> Function:
        name, returned = text_of(member, "name"), text_of(member, "type")
        parameters = tuple(
            Value(
                text_of(each, "declname"),
                self.names.type_of(text_of(each, "type"), scope),
                text_of(each, "defval") or None,
            )
            for each in member.findall("param")
        )
        listed = ", ".join(
            f"ndfuse::capi::operands_of({{{i}}})"
            if "HeldOperand>" in each.type.cpp and each.type.kind is Kind.LIST
            else f"{{{i}}}"
            for i, each in enumerate(parameters)
        )
        is_constructor = not tidy(returned)
        result = self.names.type_of(scope if is_constructor else returned, scope)
        call = f"{qualified('ndfuse', qualified(scope, name))}({listed})"
        if "std::span" in returned:
            call = f"ndfuse::capi::vector_of({call})"
        function = Function(home_of(scope), name, parameters, result, doc_of(member), call)
        if is_constructor:
            converts = member.get("explicit") == "no" and len(parameters) == 1
            call = f"{result.cpp}({listed})"
            return replace(function, name="new", call=call, is_constructor=True, converts=converts)
        if scope.startswith("substitutes"):
            return placed(function)
        if self.compounds[scope].get("kind") == "namespace" or member.get("static") == "yes":
            return function
        sign = name.removeprefix("operator")
        if member.get("kind") == "friend":
            if len(parameters) == 1:
                return replace(function, name="negative", call="-{0}")
            return replace(function, name=OPERATORS[sign], call=f"{{0}} {sign} {{1}}")
        owner = self.names.type_of(scope, "")
        chains = result == owner and "&" in returned
        name_here = OPERATORS.get(sign, name)
        return replace(
            function,
            name=RENAMED.get(f"{scope}::{name_here}", name_here),
            call=f"{'ndfuse::env()' if scope == 'Environment' else '{self}'}.{name}({listed})",
            owner=owner,
            mutates=member.get("const") == "no",
            chains=chains,
            result=VOID if chains else result,
        )


def constants(enum: Element) -> Iterator[Value]:
    """Each has its number as its default."""
    number = -1
    for each in enum.findall("enumvalue"):
        number = int(text_of(each, "initializer").removeprefix("=") or number + 1)
        yield Value(text_of(each, "name"), VOID, str(number), doc_of(each))


def placed(substitute: Function) -> Function:
    """A substitute is a method if it starts with `self`, and a constructor if it is `make`."""
    if substitute.name == "make":
        scope = substitute.result.name
        return replace(substitute, scope=scope, name="new", is_constructor=True, converts=True)
    first, *rest = substitute.parameters
    if first.name != "self":
        return substitute
    call = substitute.call.format("{self}", *(f"{{{i}}}" for i in range(len(rest))))
    scope = first.type.name
    return replace(substitute, scope=scope, parameters=tuple(rest), call=call, owner=first.type)


def read(doxygen: str) -> Api:
    return Reader(doxygen).read()
