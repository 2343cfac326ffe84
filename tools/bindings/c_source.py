"""Writes the definitions of ndfuse_full.h, on the conversions of src/capi/convert.hpp."""

from collections.abc import Iterator

from bindings import c_types as c
from bindings.model import NOTICE, Api, Function, Kind, Type, Value
from bindings.rules import VOID


def argument(value: Value) -> str:
    if value.type.kind in (Kind.HANDLE, Kind.FUNCTION):
        return f"value_of({value.name})"
    return f"from_c<{value.type.cpp}>({value.name})"


def guarded(prototype: str, call: str, result: Type) -> str:
    """The error callback may `longjmp`, so it runs once the exception has gone."""
    has_result = result.kind is not Kind.VOID
    body = f"present(out);\n    give<{result.cpp}>(*out, {call});" if has_result else f"{call};"
    return f"""{prototype} {{
  try {{
    {body}
    return NDF_OK;
  }} catch (...) {{
    note_failure(Place::current());
  }}{"\n  if (out != nullptr) *out = {};" * has_result}
  return report_failure();
}}
"""


def definition(name: str, function: Function) -> str:
    own = argument(Value("self", function.owner)) if function.owner else ""
    arguments = [argument(each) for each in function.parameters]
    if function.scope == "Array" and function.name in ("assign", "update"):
        own = "destination_of(self)"
    # C++ refuses a temporary as a destination, so each argument is given as an lvalue.
    call = function.call.format(*(f"lvalue({each})" for each in arguments), self=f"lvalue({own})")
    return guarded(c.prototype(name, function), call, function.result)


def form(own: Type, members: list[str]) -> str:
    return f"template <>\nstruct Form<{own.cpp}> {{\n{''.join(members)}}};\n"


def enum_form(api: Api, own: Type) -> str:
    numbers = ", ".join(each.default or "" for each in api.declarations[own.name].fields)
    offset = f"  static constexpr int offset = {int(own.name != 'Op')};\n"
    name = f'  static constexpr const char* name = "{c.name_of(own)}";\n'
    return form(own, [offset, name, f"  static constexpr int numbers[] = {{{numbers}}};\n"])


def struct_form(api: Api, own: Type, is_taken: bool, is_given: bool) -> str:
    if own.kind is Kind.VARIANT:
        choices = c.alternatives(own)
        reads = [f"read_alternative<{x.type.cpp}>(value, given.{x.name});" for x in choices]
        writes = [
            f"write_alternative<{x.type.cpp}>(made.{x.name}, value, outputs);" for x in choices
        ]
        is_options = False
    else:
        declared = api.declarations[own.name]
        is_options = declared.is_options
        read = "read_option" if is_options else "read_field"
        reads = [f"{read}(value.{x.name}, given.{x.name});" for x in declared.fields]
        writes = [f"to_c(made.{x.name}, value.{x.name}, outputs);" for x in declared.fields]

    def method(head: str, lines: list[str]) -> str:
        return f"  static void {head} {{\n{''.join(f'    {line}\n' for line in lines)}  }}\n"

    name = c.name_of(own)
    members = [f"  static constexpr bool is_options = {str(is_options).lower()};\n"]
    members += [method(f"read({own.cpp}& value, const {name}& given)", reads)] * is_taken
    head = f"write({name}& made, const {own.cpp}& value, Outputs& outputs)"
    return form(own, members + [method(head, writes)] * is_given)


def callback_functions(api: Api, own: Type) -> Iterator[str]:
    prototypes, result = c.callback_prototypes(api, own), own.items[0]
    fields = api.declarations[own.name].fields
    yield guarded(prototypes["new"], "function_of(callback, user)", own)
    arguments = ", ".join(map(argument, fields))
    yield guarded(prototypes["call"], f"value_of(self)({arguments})", result)
    if "return" in prototypes:
        call = f"value_of(reply) = {argument(Value('value', result))}"
        yield guarded(prototypes["return"], call, VOID)


def write(api: Api) -> str:
    functions = c.named_functions(api)
    taken, given = api.flows(list(functions.values()))
    handles, forms, definitions = [], [], []
    for own in c.all_types(api):
        name = c.name_of(own)
        if own.kind in (Kind.HANDLE, Kind.FUNCTION) and own.name not in c.CORE_TYPES:
            handles.append(f"struct {name} {{\n  {own.cpp} value;\n}};\n")
            definitions.append(f"void {c.stem_of(own)}_free({name}* self) {{ delete self; }}\n")
        if own.kind is Kind.FUNCTION:
            if own.items[0].kind is not Kind.VOID:
                reply = f"std::optional<{own.items[0].cpp}> value;"
                handles.append(f"struct {c.stem_of(own)}_reply_t {{\n  {reply}\n}};\n")
            definitions += callback_functions(api, own)
        elif own.kind is Kind.ENUM:
            forms.append(enum_form(api, own))
        elif own.kind in (Kind.RECORD, Kind.VARIANT):
            forms.append(struct_form(api, own, own in taken, own in given))
    definitions += [definition(name, each) for name, each in functions.items()]
    includes = f'// {NOTICE}\n#include "ndfuse_full.h"\n\n#include "capi/convert.hpp"\n'
    inside = ["namespace ndfuse::capi {\n", *forms, "}\n\nusing namespace ndfuse::capi;\n"]
    return "\n".join([includes, *handles, *inside, *definitions])
