"""How C spells the types and names the functions."""

import sys
from collections.abc import Iterator
from itertools import dropwhile

from bindings.model import Api, Declaration, Function, Kind, Type, Value, arguments_of, snake

NUMBERS = {
    **{"bool": "int32_t", "char": "int32_t", "int32": "int32_t", "byte": "uint8_t"},
    **{"int": "int64_t", "uint": "uint64_t", "real": "double"},
}
#: The enums and handles that ndfuse.h has.
CORE_TYPES = {
    **{"DType": "ndf_dtype", "Op": "ndf_op", "Order": "ndf_order"},
    **{"SparseFormat": "ndf_sparse_format", "SparseArray": "ndf_sparse", "Archive": "ndf_archive"},
    **{"Context": "ndf_context", "Environment": "ndf_context"},
    **{f"cuda::{x}": f"ndf_cuda_{snake(x)}" for x in ("JitOptions", "Linker", "Module", "Kernel")},
}
ARRAYS = (Kind.ARRAY, Kind.SCALAR, Kind.OPERAND)
STRUCTS = (Kind.RECORD, Kind.PAIR, Kind.VARIANT)


def stem_of(own: Type) -> str:
    """What its functions and constants start with. Plain numbers are `ndf_array`s too."""
    word = own.word.replace("scalar_", "array_").replace("operand_", "array_")
    return f"ndfuse_{word.removeprefix('substitutes_')}"


def name_of(own: Type) -> str:
    """The suffix keeps a class such as `linalg::QR` apart from a function such as `linalg::qr`."""
    return CORE_TYPES.get(own.name, f"{stem_of(own)}_t")


def spell(own: Type) -> str:
    if own.kind is Kind.NUMBER:
        return NUMBERS[own.word]
    if own.kind is Kind.TEXT:
        return "const char*"
    if own.kind in ARRAYS:
        return "ndf_array*"
    if own.kind is Kind.OPTIONAL:
        return nullable(own.items[0])
    return name_of(own) + "*" * (own.kind in (Kind.HANDLE, Kind.FUNCTION))


def nullable(own: Type) -> str:
    """A form of it in which all zeros stand for no value."""
    return f"const {spell(own)}*" if own.kind in (Kind.NUMBER, *STRUCTS) else spell(own)


def as_field(record: Declaration, field: Value) -> str:
    is_zero_by_default = field.default in ("0", "false") and field.type.kind is Kind.NUMBER
    return (
        nullable(field.type) if record.is_options and not is_zero_by_default else spell(field.type)
    )


def as_parameter(own: Type, mutates: bool = False) -> str:
    """Only options for NVIDIA's compiler are written to as a parameter."""
    if own.kind in STRUCTS:
        return nullable(own)
    is_read = spell(own).startswith("ndf") and spell(own).endswith("*") and not mutates
    return "const " * (is_read and own.name != "cuda::JitOptions") + spell(own)


def parameters_of(function: Function) -> Iterator[Value]:
    """There is one environment, so its methods take no handle."""
    return (x for x in arguments_of(function) if (x.name, x.type.name) != ("self", "Environment"))


def listed(parameters: list[Value], result: Type, mutates: bool = False) -> list[str]:
    each = [f"{as_parameter(x.type, mutates and x.name == 'self')} {x.name}" for x in parameters]
    return each + [f"{spell(result)}* out" for _ in range(result.kind is not Kind.VOID)]


def prototype(name: str, function: Function) -> str:
    parameters = listed(list(parameters_of(function)), function.result, function.mutates)
    return f"ndf_status {name}({', '.join(parameters) or 'void'})"


def suffix(function: Function, first: Function) -> str:
    """Tells an overload from the first, by the parameters that the first lacks, or their types."""
    names = [each.name for each in function.parameters]
    old = {each.name: each.type for each in first.parameters}
    if new := [name for name in names if name not in old and name != "options"]:
        return "_".join(new)
    others = list(dropwhile(lambda x: old.get(x.name, x.type) == x.type, function.parameters))
    if words := [each.type.word for each in others if each.name != "options"]:
        return "_".join(words)
    return "_".join(name for name in names if name != "options") or "plain"


def named_functions(api: Api) -> dict[str, Function]:
    """All but those that take an index, which ndfuse.h has."""
    found: dict[str, Function] = {}
    for function in api.functions:
        if any(each.type.word == "key_list" for each in function.parameters):
            continue
        name = "_".join(filter(None, ["ndfuse", snake(function.scope), function.name]))
        if function.name == "to_string":
            name = f"{stem_of(function.parameters[0].type)}_to_string"
        elif name in found:
            name += f"_{suffix(function, found[name])}"
        if name in found:
            sys.exit(f"two overloads would be {name} in C; give their parameters other names")
        found[name] = function
    return found


def all_types(api: Api) -> list[Type]:
    taken, given = api.flows(list(named_functions(api).values()))
    return api.types(taken + given)


def alternatives(variant: Type) -> list[Value]:
    return [Value(f"as_{each.word}", each) for each in variant.items if each.kind is not Kind.VOID]


def callback_prototypes(api: Api, own: Type) -> dict[str, str]:
    """The functions that make, call and answer for one type of function."""
    name, stem, result = name_of(own), stem_of(own), own.items[0]
    fields = api.declarations[own.name].fields
    call = ", ".join([f"const {name}* self", *listed(fields, result)])
    found = {
        "new": f"ndf_status {stem}_new({stem}_callback_t callback, void* user, {name}** out)",
        "call": f"ndf_status {stem}_call({call})",
    }
    if result.kind is not Kind.VOID:
        found["return"] = (
            f"ndf_status {stem}_return({stem}_reply_t* reply, {as_parameter(result)} value)"
        )
    return found
