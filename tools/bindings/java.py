"""Writes the Java classes: one for each namespace, and one for each type."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from itertools import product

from bindings.java_types import (
    block,
    boxed,
    calling,
    camel,
    class_of,
    constant,
    exception_of,
    javadoc,
    put,
    spell,
    take,
    wire_methods,
)
from bindings.model import NOTICE, Api, Declaration, Function, Kind, Type, Value, arguments_of

OPENING = f"// {NOTICE}\npackage org.ndfuse;\n\nimport java.util.*;\n\n"
NAMESPACES = {
    "Functions": "The functions of ndfuse that are in no group. `Nd` has them too.",
    "Blas": "The BLAS routines, which write into an array that they are given.",
    "Cuda": "GPUs, their streams, and kernels of your own.",
    "Fft": "Fourier transforms. They need the jar ndfuse-gpl.",
    "Linalg": "Dense solvers, factorisations and norms.",
    "Nn": "The operations of neural networks, and their optimisers.",
    "Rng": "Random numbers.",
    "Sparse": "Sparse matrices and their solvers. The direct ones need the jar ndfuse-gpl.",
    "Special": "Special functions.",
}


def choices_for(own: Type) -> list[str]:
    return ["NDArray", "Number"] if own.kind is Kind.OPERAND else [spell(own)]


def signature(types: tuple[str, ...] | list[str], values: list[Value]) -> str:
    """A last list of integers may be written out."""
    listed = [f"{own} {camel(value.name)}" for own, value in zip(types, values, strict=True)]
    if listed:
        listed[-1] = listed[-1].replace("long[] ", "long... ")
    return ", ".join(listed)


def has_self(function: Function) -> bool:
    """The methods of arrays are static, for `NDArray` to call."""
    return function.owner is not None and function.scope != "Array"


def head_of(function: Function, listed: str) -> str:
    own = class_of(function.scope).split(".")[-1]
    if function.is_constructor:
        return f"public {own}({listed})"
    result = own if function.chains else spell(function.result)
    return f"public {'static ' * (not has_self(function))}{result} {camel(function.name)}({listed})"


def overloads(api: Api, number: int, function: Function) -> Iterator[str]:
    """One for each number of arguments, and for each choice of arrays and numbers as operands."""
    values = list(arguments_of(function))[has_self(function) :]
    least = sum(each.default is None for each in values)
    for count in range(least, len(values) + 1):
        given = values[:count]
        puts = [put(function.owner, "this")] if function.owner and has_self(function) else []
        puts += [put(each.type, camel(each.name)) for each in given]
        lines = ["Call call = new Call();", *puts, f"call.run({number});"]
        if function.is_constructor:
            maker = f"make{number}With{count}"
            listed = signature([spell(each.type) for each in given], given)
            yield block(
                f"private static Call.Id {maker}({listed})", [*lines, "return call.takeId();"]
            )
            lines = [f"this({maker}({', '.join(camel(each.name) for each in given)}));"]
        elif function.chains:
            lines.append("return this;")
        elif function.result.kind is Kind.FUNCTION:
            # The library's wrapper lives only during each call. If it held the Java functions for
            # longer, the collector could not see a cycle through them.
            names, call = calling(api, function.result)
            inside = [*lines, block("try (Handle callee = new Handle(call.takeId()))", [call])]
            lines = [block(f"return ({names}) ->", inside).rstrip() + ";"]
        elif function.result.kind is not Kind.VOID:
            lines.append(f"return {take(function.result)};")
        for types in product(*(choices_for(each.type) for each in given)):
            is_all_numbers = all(each.type.kind is Kind.OPERAND for each in given) and {*types} == {
                "Number"
            }
            if function.owner or not is_all_numbers:
                yield javadoc(function.doc) + block(
                    head_of(function, signature(types, given)), lines
                )
        if given and not function.owner and not function.is_constructor:
            yield from converting(api, function, given)


def converting(api: Api, function: Function, given: list[Value]) -> Iterator[str]:
    """Overloads whose first argument is converted to its class, as C++ would do unasked."""
    first, *rest = given
    for maker in (each for each in api.functions if each.converts and each.result == first.type):
        values = [replace(first, type=maker.parameters[0].type), *rest]
        arguments = [
            f"new {spell(first.type)}({camel(first.name)})",
            *(camel(x.name) for x in rest),
        ]
        head = head_of(function, signature([spell(each.type) for each in values], values))
        line = f"return {camel(function.name)}({', '.join(arguments)});"
        yield javadoc(function.doc) + block(head, [line])


def enum_members(name: str, declared: Declaration) -> list[str]:
    listed = ",\n".join(f"{javadoc(x.doc)}{constant(x.name)}({x.default})" for x in declared.fields)
    search = f"for ({name} each : values()) {{ if (each.code == code) {{ return each; }} }}"
    return [
        f"{listed};",
        "final int code;",
        f"{name}(int code) {{ this.code = code; }}",
        block(f"static {name} of(long code)", [search, "throw new AssertionError(code);"]),
    ]


def record_members(
    name: str, declared: Declaration, is_taken: bool, is_given: bool
) -> Iterator[str]:
    """A field that is null has the default of C++."""
    doc = javadoc("Starts with the default of each field.")
    yield f"{doc}public {name}() {{}}" if is_taken else f"{name}() {{}}"
    for each in declared.fields:
        own = camel(each.name)
        yield f"{boxed(each.type)} {own};"
        if is_given:
            yield f"{javadoc(each.doc)}public {spell(each.type)} {own}() {{ return {own}; }}"
        inner = each.type.items[0] if each.type.kind is Kind.OPTIONAL else each.type
        choices = inner.items if inner.kind is Kind.VARIANT else (inner,)
        for choice in (x for x in choices if is_taken and x.kind is not Kind.VOID):
            head = f"public {name} {own}({signature([spell(choice)], [each])})"
            yield javadoc(each.doc) + block(head, [f"this.{own} = {own};", "return this;"])


def exception(error: Declaration) -> str:
    name = exception_of(error.name)
    base = "RuntimeException" if error.name == "Error" else exception_of(error.base or "")
    fields = [(spell(each.type), camel(each.name), each.doc) for each in error.fields]
    listed = "".join(f", {own} {field}" for own, field, _ in fields)
    stores = [f"this.{field} = {field};" for _, field, _ in fields]
    members = ["private static final long serialVersionUID = 1L;"]
    members.append(block(f"{name}(String message{listed})", ["super(message);", *stores]))
    for own, field, doc in fields:
        members.append(f"private final {own} {field};")
        members.append(f"{javadoc(doc)}public {own} {field}() {{ return {field}; }}")
    return javadoc(error.doc) + block(f"public class {name} extends {base}", members)


def type_source(api: Api, own: Type, methods: list[str], ways: tuple[bool, bool]) -> str:
    declared, name = api.declarations[own.name], spell(own).split(".")[-1]
    access = "public static" if "." in spell(own) else "public"
    if own.kind is Kind.ENUM:
        head, members = f"public enum {name}", enum_members(name, declared)
    elif own.kind is Kind.RECORD:
        head, members = f"{access} final class {name}", list(record_members(name, declared, *ways))
    elif own.kind is Kind.FUNCTION:
        listed = signature([spell(each.type) for each in declared.fields], declared.fields)
        head = f"@FunctionalInterface\npublic interface {name}"
        members = [f"{javadoc('Calls the function.')}{spell(own.items[0])} apply({listed});"]
    else:
        head = (
            f"{access} class {name} extends {'Context' if declared.base == 'Context' else 'Handle'}"
        )
        members = [f"{name}(Call.Id id) {{ super(id); }}"]
    return javadoc(declared.doc) + block(head, members + methods)


def write(api: Api) -> Iterator[tuple[str, str]]:
    """The name and text of each file."""
    members: dict[str, list[str]] = defaultdict(list)
    for number, function in enumerate(api.functions):
        members[class_of(function.scope)] += overloads(api, number, function)
    taken, given = api.flows(api.functions)
    files = {exception_of(each.name): exception(each) for each in api.errors}
    for own in (each for each in api.types(taken + given) if each.name not in ("", "DType")):
        source = type_source(api, own, members[spell(own)], (own in taken, own in given))
        outer, _, name = spell(own).rpartition(".")
        if outer:
            members[outer].append(source)
        else:
            files[name] = source
    for name, doc in NAMESPACES.items():
        head = f"public {'final ' * (name != 'Functions')}class {name}"
        files[name] = javadoc(doc) + block(head, [f"{name}() {{}}", *members[name]])
    files["ArrayMethods"] = block("final class ArrayMethods", members["ArrayMethods"])
    files["Wire"] = block("final class Wire", list(wire_methods(api)))
    return ((name, OPENING + text) for name, text in files.items())
