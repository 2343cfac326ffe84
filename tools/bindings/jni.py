"""Writes the C++ half of Java's native layer, on java/native/wire.hpp.

A *thunk* reads a function's arguments from a list of words, calls it, and writes its result as
words. Java names a thunk by the place of its function in `Api.functions`.
"""

from bindings.model import NOTICE, Api, Function, Kind, Type, Value, arguments_of
from bindings.rules import THREAD_SAFE


def declaration(value: Value, name: str) -> str:
    cpp = value.type.cpp
    if value.type.kind is Kind.HANDLE:
        return f"  [[maybe_unused]] auto& {name} = wire.object<{cpp}>();\n"
    if value.default is None:
        return f"  auto {name} = wire.read<{cpp}>();\n"
    return (
        f"  {cpp} {name} = {value.default};\n  if (wire.has_more()) {name} = wire.read<{cpp}>();\n"
    )


def thunk(api: Api, number: int, function: Function) -> str:
    """It lies in the function's own namespace, where the default arguments mean what they did."""
    values = list(arguments_of(function))
    names = [f"a{i}" for i in range(len(values))]
    lines = "".join(map(declaration, values, names))
    call = function.call.format(*names[bool(function.owner) :], self="a0")
    if function.result.kind is not Kind.VOID:
        call = f"wire.write<{function.result.cpp}>({call})"
    body = f"static void thunk{number}([[maybe_unused]] jni::Wire& wire) {{\n{lines}  {call};\n}}"
    return f"namespace {namespace_of(api, function)} {{\n{body}\n}}\n"


def namespace_of(api: Api, function: Function) -> str:
    is_member = function.scope in api.declarations
    inner = function.scope.rpartition("::")[0] if is_member else function.scope
    return f"ndfuse::{inner}".removesuffix("::")


def record_form(api: Api, own: Type, is_taken: bool, is_given: bool) -> str:
    names = [each.name for each in api.declarations[own.name].fields]
    reads = "".join(f"    wire.read_field(value.{name});\n" for name in names)
    writes = "".join(f"    wire.write(value.{name});\n" for name in names)
    return (
        f"template <>\nstruct Form<{own.cpp}> {{\n"
        + f"  static void read(Wire& wire, {own.cpp}& value) {{\n{reads}  }}\n" * is_taken
        + f"  static void write(Wire& wire, const {own.cpp}& value) {{\n{writes}  }}\n" * is_given
        + "};\n"
    )


def error_writer(api: Api) -> str:
    """Derived errors are tried before their bases."""
    cases = []
    for number, error in reversed(list(enumerate(api.errors))):
        writes = "".join(
            f"    wire.write<{x.type.cpp}>(found->{x.name}());\n" for x in error.fields
        )
        test = f"const auto* found = dynamic_cast<const {error.name}*>(&error)"
        start = f"    wire.write({number});\n    wire.write<std::string>(found->what());\n"
        cases.append(f"if ({test}) {{\n{start}{writes}  }}")
    return f"void write_error(Wire& wire, const Error& error) {{\n  {' else '.join(cases)}\n}}\n"


def write(api: Api) -> str:
    taken, given = api.flows(api.functions)
    mutable = {
        x.owner.cpp for x in api.functions if x.owner and x.mutates and x.scope not in THREAD_SAFE
    }
    handles = dict.fromkeys(x.cpp for x in taken + given if x.kind is Kind.HANDLE)
    forms = [
        f"template <>\nstruct Form<{cpp}> : Class<{str(cpp in mutable).lower()}> {{}};\n"
        for cpp in handles
    ]
    records = [each for each in api.types(taken + given) if each.kind is Kind.RECORD]
    forms += [record_form(api, each, each in taken, each in given) for each in records]
    thunks = [thunk(api, *each) for each in enumerate(api.functions)]
    table = "".join(f"  {namespace_of(api, x)}::thunk{i},\n" for i, x in enumerate(api.functions))
    table = (
        f"constexpr Thunk table[] = {{\n{table}}};\nconst std::span<const Thunk> thunks = table;\n"
    )
    opening = "namespace ndfuse::jni {\n"
    parts = [opening, *forms, "}\n", *thunks, opening, error_writer(api), table, "}\n"]
    return "\n".join([f'// {NOTICE}\n#include "wire.hpp"\n', *parts])
