"""Writes ndfuse_full.h."""

import re
import textwrap
from collections.abc import Iterator

from bindings import c_types as c
from bindings.model import NOTICE, Api, Kind, Type, snake

OPENING = f"""\
/* {NOTICE}
 *
 * Every function of ndfuse, for C: `ndfuse::linalg::svd` is `ndfuse_linalg_svd`. A method has its
 * class's name, and takes the object first. The rules at the top of ndfuse.h hold, and these:
 *
 * - Where a comment says that a function throws, it returns that status.
 * - Where it says `none`, pass null, or 0 for an enum. A list is none if its `items` are null.
 * - A number that may be left out is passed by pointer: `.axis = NDFUSE_INT(0)`.
 * - Only options start with their size.
 * - The caller frees each handle in a result. The lists, numbers and text that a result points to
 *   are valid until this thread's next call of this header that returns any of those.
 */
#ifndef NDFUSE_FULL_H
#define NDFUSE_FULL_H

#include <ndfuse.h>

#ifdef __cplusplus
extern "C" {{
#endif
#pragma GCC visibility push(default)

/** Each makes a value that lasts until the end of the enclosing block. */
#define NDFUSE_BOOL(value) (&(const int32_t){{value}})
#define NDFUSE_INT(value) (&(const int64_t){{value}})
#define NDFUSE_REAL(value) (&(const double){{value}})
#define NDFUSE_LIST(list, item, ...) \\
  ((list){{(item const[]){{__VA_ARGS__}}, sizeof((item const[]){{__VA_ARGS__}}) / sizeof(item)}})
#define NDFUSE_INTS(...) NDFUSE_LIST(ndfuse_int_list_t, int64_t, __VA_ARGS__)
#define NDFUSE_ARRAYS(...) NDFUSE_LIST(ndfuse_array_list_t, ndf_array*, __VA_ARGS__)
"""
CLOSING = """
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
"""


def comment(doc: str, indent: str = "") -> str:
    def status(match: re.Match[str]) -> str:
        return f"NDF_ERROR_{snake(match[1]).upper().replace('LIN_ALG', 'LINALG')}"

    words = re.sub(r"`(\w+)Error`", status, doc).replace("*/", "* /").replace("/*", "/ *")
    lines = textwrap.wrap(
        f"/** {words} */", 100, initial_indent=indent, subsequent_indent=f"{indent} * "
    )
    return "".join(f"{line}\n" for line in lines if doc)


def struct(name: str, doc: str, fields: list[tuple[str, str]]) -> str:
    inside = "".join(f"{comment(each, '  ')}  {line};\n" for line, each in fields)
    return f"{comment(doc)}typedef struct {name} {{\n{inside}}} {name};\n"


def enum(api: Api, own: Type) -> str:
    name, declared = c.name_of(own), api.declarations[own.name]
    stem = c.stem_of(own).upper()
    lines = [
        f"{comment(x.doc, '  ')}  {stem}_{snake(x.name).upper()} = {int(x.default or 0) + 1}"
        for x in declared.fields
    ]
    return f"{comment(declared.doc)}typedef int32_t {name};\nenum {{\n{',\n'.join(lines)}\n}};\n"


def record(api: Api, own: Type) -> str:
    declared = api.declarations[own.name]
    size = [("size_t struct_size", "The caller sets this to the size of the struct.")]
    fields = [(f"{c.as_field(declared, x)} {x.name}", x.doc) for x in declared.fields]
    return struct(c.name_of(own), declared.doc, size * declared.is_options + fields)


def handle(api: Api, own: Type) -> str:
    name = c.name_of(own)
    return (
        f"{comment(api.declarations[own.name].doc)}typedef struct {name} {name};\n"
        f"/** Frees the handle. Null is allowed. */\nvoid {c.stem_of(own)}_free({name}* self);\n"
    )


def callback(api: Api, own: Type) -> Iterator[str]:
    stem, prototypes = c.stem_of(own), c.callback_prototypes(api, own)
    taken = [
        "void* user",
        *(f"{c.spell(x.type)} {x.name}" for x in api.declarations[own.name].fields),
    ]
    doc = "Its arguments are lent for the call. A status other than NDF_OK fails the outer call."
    yield handle(api, own)
    if "return" in prototypes:
        yield f"/** Takes a callback's result. */\ntypedef struct {stem}_reply_t {stem}_reply_t;\n"
        taken.append(f"{stem}_reply_t* reply")
        doc += f" It passes its result to {stem}_return."
    yield f"{comment(doc)}typedef ndf_status (*{stem}_callback_t)({', '.join(taken)});\n"
    docs = {
        "new": "Makes a function of a callback. `user` must outlive all that keeps the function.",
        "call": "Calls the function.",
        "return": "Sets a callback's result. The callback still frees its own handles.",
    }
    yield from (f"{comment(docs[key])}{line};\n" for key, line in prototypes.items())


def definition(api: Api, own: Type) -> str:
    name = c.name_of(own)
    match own.kind:
        case Kind.ENUM:
            return enum(api, own)
        case Kind.RECORD:
            return record(api, own)
        case Kind.HANDLE:
            return handle(api, own)
        case Kind.FUNCTION:
            return "".join(callback(api, own))
        case Kind.LIST | Kind.MAP:
            fields = [(f"{c.spell(own.items[0])} const* items", ""), ("int64_t count", "")]
            return struct(name, "A list of `count` items.", fields)
        case Kind.PAIR:
            item = c.spell(own.items[0])
            return struct(name, "Two values.", [(f"{item} first", ""), (f"{item} second", "")])
        case Kind.VARIANT:
            fields = [(f"{c.nullable(x.type)} {x.name}", "") for x in c.alternatives(own)]
            return struct(name, "One of these is set, and the others are null.", fields)
    return ""


def write(api: Api) -> str:
    own = [each for each in c.all_types(api) if each.name not in c.CORE_TYPES]
    definitions = filter(None, dict.fromkeys(definition(api, each) for each in own))
    functions = [
        f"{comment(each.doc)}{c.prototype(name, each)};\n"
        for name, each in c.named_functions(api).items()
    ]
    return "\n".join([OPENING, *definitions, "".join(functions)]) + CLOSING
