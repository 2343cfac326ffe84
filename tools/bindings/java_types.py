"""How Java spells the types, and the class `Wire`, which puts each into a call and takes it out."""

import html
import re
from collections.abc import Iterator

from bindings.model import Api, Kind, Type, snake

NUMBERS = {
    **{"bool": "boolean", "char": "char", "int32": "int", "byte": "byte"},
    **{"int": "long", "uint": "long", "real": "double"},
}
SIMPLE = {
    **{Kind.VOID: "void", Kind.TEXT: "String", Kind.ARRAY: "NDArray", Kind.SCALAR: "Number"},
    **{Kind.OPERAND: "Object", Kind.VARIANT: "Object", Kind.KEY: "NDArrayIndex"},
    Kind.MAP: "Map<String, String>",
}
#: The class of a namespace, where that is not its name with a capital.
CLASSES = {"": "Functions", "random": "Rng", "Array": "ArrayMethods", "DType": "DataType"}
#: The kinds that `Call` itself puts and takes.
BASIC = (Kind.NUMBER, Kind.TEXT, Kind.ARRAY, Kind.SCALAR, Kind.OPERAND, Kind.KEY, Kind.MAP)


def camel(name: str) -> str:
    return re.sub(r"(?<=.)_([a-z0-9])", lambda match: match[1].upper(), name)


def capital(name: str) -> str:
    return name[0].upper() + camel(name)[1:]


def class_of(name: str) -> str:
    """The types of a namespace are nested in its class."""
    parts = name.removeprefix("substitutes::").split("::")
    return ".".join(CLASSES.get(part) or capital(part) for part in parts)


def exception_of(error: str) -> str:
    return "NdException" if error == "Error" else error.replace("Error", "Exception")


def boxed(own: Type) -> str:
    if own.kind is not Kind.NUMBER:
        return spell(own)
    return {"int": "Integer", "char": "Character"}.get(spell(own), capital(spell(own)))


def spell(own: Type) -> str:
    if own.kind is Kind.NUMBER:
        return NUMBERS[own.word]
    if own.kind in (Kind.LIST, Kind.PAIR):
        item = own.items[0]
        if item.kind is Kind.NUMBER:
            return f"{spell(item)}[]"
        return (
            f"List<{({'Object': '?', 'Number': '? extends Number'}).get(boxed(item), boxed(item))}>"
        )
    if own.kind is Kind.OPTIONAL:
        return boxed(own.items[0])
    return SIMPLE.get(own.kind) or class_of(own.name)


def javadoc(doc: str) -> str:
    def code(match: re.Match[str]) -> str:
        word = "null" if match[1] == "none" else re.sub(r"(\w)Error\b", r"\1Exception", match[1])
        return f"<code>{camel(word) if word.isidentifier() else word}</code>"

    text = html.escape(doc, quote=False).replace("@", "&#64;").replace("*/", "*&#47;")
    return f"/** {re.sub('`(.*?)`', code, text).replace('\\', '&#92;')} */\n" * bool(doc)


def put(own: Type, value: str) -> str:
    if own.kind in BASIC or own.word == "byte_list":
        return f"call.put{capital(own.word)}({value});"
    if own.kind is Kind.HANDLE:
        return f"call.putHandle({value});"
    if own.kind is Kind.ENUM:
        return f"call.putInt({value}.code);"
    return f"Wire.put{capital(own.word)}(call, {value});"


def take(own: Type) -> str:
    if own.kind in BASIC or own.word == "byte_list":
        return f"call.take{capital(own.word)}()"
    if own.kind is Kind.HANDLE:
        return f"new {spell(own)}(call.takeId())"
    if own.kind is Kind.ENUM:
        return f"{spell(own)}.of(call.takeInt())"
    return f"Wire.take{capital(own.word)}(call)"


def put_if_given(own: Type, value: str) -> list[str]:
    return [f"call.putBool({value} != null);", f"if ({value} != null) {{ {put(own, value)} }}"]


def put_alternative(index: int, own: Type) -> str:
    """Any `Number` serves for the alternative of its kind."""
    start = f"call.putInt({index});"
    test, value = f"value instanceof {boxed(own)}", f"(({boxed(own)}) value)"
    if own.kind is Kind.VOID:
        return f"if (value == null) {{ {start} return; }}"
    if own.word in ("int", "real"):
        test = "Call.isWhole(value)" if own.word == "int" else "value instanceof Number"
        value = f"((Number) value).{spell(own)}Value()"
    return f"if ({test}) {{ {start} {put(own, value)} return; }}"


def putter(api: Api, own: Type) -> list[str]:
    match own.kind:
        case Kind.LIST | Kind.PAIR:
            item = own.items[0]
            # A copy, so that another thread cannot change the length meanwhile.
            items = "value" if item.kind is Kind.NUMBER else "value.toArray()"
            each = (
                "item"
                if item.kind is Kind.NUMBER or spell(item) == "Object"
                else f"({spell(item)}) item"
            )
            loop = f"for (var item : items) {{ {put(item, each)} }}"
            return [f"var items = {items};", "call.putInt(items.length);", loop]
        case Kind.OPTIONAL:
            return put_if_given(own.items[0], "value")
        case Kind.RECORD:
            lines = []
            for x in api.declarations[own.name].fields:
                lines += [
                    f"var {x.name}Now = value.{camel(x.name)};",
                    *put_if_given(x.type, f"{x.name}Now"),
                ]
            return lines
        case Kind.VARIANT:
            expected = " or ".join(spell(x) for x in own.items if x.kind is not Kind.VOID)
            refusal = f'throw Call.wrongType(value, "{expected}");'
            return [*(put_alternative(*each) for each in enumerate(own.items)), refusal]
    result, *parameters = own.items
    applied = f"value.apply({', '.join(map(take, parameters))})"
    answer = (
        f"{applied};"
        if result.kind is Kind.VOID
        else f'var result = Objects.requireNonNull({applied}, "the function returned null"); '
        + put(result, "result")
    )
    callback = f"new Callback() {{ @Override void answer(Call call) {{ {answer} }} }}"
    return ["Objects.requireNonNull(value);", f"call.putCallback({callback});"]


def taker(api: Api, own: Type) -> list[str]:
    match own.kind:
        case Kind.LIST | Kind.PAIR:
            item = own.items[0]
            if item.kind is Kind.NUMBER:
                start, add = f"new {spell(item)}[count]", f"items[i] = {take(item)}"
            else:
                start, add = f"new ArrayList<{spell(item)}>(count)", f"items.add({take(item)})"
            loop = f"for (int i = 0; i < count; i++) {{ {add}; }}"
            return ["int count = call.takeInt32();", f"var items = {start};", loop, "return items;"]
        case Kind.OPTIONAL:
            return [f"if (call.takeBool()) {{ return {take(own.items[0])}; }}", "return null;"]
        case Kind.RECORD:
            fields = api.declarations[own.name].fields
            lines = [f"value.{camel(each.name)} = {take(each.type)};" for each in fields]
            return [f"var value = new {spell(own)}();", *lines, "return value;"]
        case Kind.VARIANT:
            *most, last = own.items
            cases = [f"if (index == {i}) {{ return {take(x)}; }}" for i, x in enumerate(most)]
            return ["long index = call.takeInt();", *cases, f"return {take(last)};"]
    names, call = calling(api, own)
    return ["Handle callee = new Handle(from.takeId());", f"return ({names}) -> {{ Call {call} }};"]


def calling(api: Api, own: Type) -> tuple[str, str]:
    """The parameters of a function of C++'s, and the code that calls it by the handle `callee`."""
    fields = api.declarations[own.name].fields
    puts = " ".join(put(each.type, each.name) for each in fields)
    result = own.items[0]
    end = "" if result.kind is Kind.VOID else f"return {take(result)};"
    body = f"call = new Call(); call.putHandle(callee); {puts}"
    return ", ".join(each.name for each in fields), f"{body} call.run(Call.CALL_FUNCTION); {end}"


def block(head: str, lines: list[str]) -> str:
    inside = "".join(f"  {line}\n" for each in lines for line in each.splitlines())
    return f"{head} {{\n{inside}}}\n"


def wire_methods(api: Api) -> Iterator[str]:
    def composite(types: list[Type]) -> list[Type]:
        plain = (*BASIC, Kind.VOID, Kind.HANDLE, Kind.ENUM)
        return list(
            {x.word: x for x in types if x.kind not in plain and x.word != "byte_list"}.values()
        )

    taken, given = api.flows(api.functions)
    for own in composite(taken):
        yield block(
            f"static void put{capital(own.word)}(Call call, {spell(own)} value)", putter(api, own)
        )
    for own in composite(given):
        source = "from" if own.kind is Kind.FUNCTION else "call"
        yield block(f"static {spell(own)} take{capital(own.word)}(Call {source})", taker(api, own))
    cases = []
    for number, error in enumerate(api.errors):
        arguments = ", ".join(["call.takeText()", *(take(each.type) for each in error.fields)])
        cases.append(f"case {number}: return new {exception_of(error.name)}({arguments});")
    cases.append("default: throw new AssertionError();")
    yield block(
        "static NdException takeError(Call call)", [block("switch (call.takeInt32())", cases)]
    )


def constant(name: str) -> str:
    return snake(name).upper()
