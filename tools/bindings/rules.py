"""What the headers alone do not settle. A public function that has no form in a front stops the
build, unless it is listed here with what serves in its place."""

from bindings.model import Kind, Type

#: Patterns of `scope::name(parameter types)`.
LEFT_OUT = {
    r"(grad|value_and_grad)\(Function\)": "substitutes.hpp has them for lists of arrays",
    r"Array::(operator\(\)|index)\(.*": "`select_at` takes any index",
    r"Array::(operator.*|Array\(\))": "each operator is an elementwise function, or `update`",
    r"(slice|operator<<)\(.*": "each language has its own",
    r"to_string\(Device\)|parse_device\(.*|Array::to_device\(std.*": "a device is text there",
    r"eval\(Arrays.*|cuda::Kernel::operator\(\).*": "they are also there for lists",
    r"split\(Array, std::initializer_list.*": "it is also there for lists",
    r"asarray\(std::(initializer_list|vector|span<T>).*|to_vector\(.*|Array::item<>\(\)": (
        "each front copies its own language's arrays"
    ),
    r"(wrap|borrow|cuda::borrow_on|Array::read<>|Array::write<>|to_dlpack|from_dlpack)\(.*": (
        "ndfuse.h shares memory by pointers, and Java by direct buffers"
    ),
    r"(Archive|SubArrays)::(begin|end)\(\)|Archive::Archive\(std::init.*": "there is `at`",
    r"Archive::(origins\(\)|refuse\(.*)": "they are for the readers of files",
    r"sparse::LinearOperator::LinearOperator<>\(.*": "substitutes.hpp has it",
    r"nn::Optimizer::Optimizer\(.*": "a front's own formula needs no class of ndfuse's",
    r"(scan|nn::Optimizer::update)<>\(.*": "it is also there for lists",
    r"(map_tiles|parallel_for)\(.*": "their bodies run on ndfuse's threads, and so are C++",
    r"Environment::set_(interrupt_check|stack_describer)\(.*": "they are for the fronts themselves",
    r"\w+::operator(==|<=>)\(.*": "records are compared by their fields, and contexts by `id`",
}

#: Classes that are the syntax of C++ calls, or that each front has in a form of its own.
SYNTAX = {
    *("Axes", "BFloat16", "Device", "Dims", "Ellipsis", "Float16", "Guard", "Index", "Key"),
    *("LimitLike", "NewAxis", "Operand", "Scalar", "Selection", "SubArrays::Iterator", "View"),
    *("Views", "Writable", "cuda::KernelArgument", "nn::PerAxis", "random::Size"),
    *(
        "Archive::Origin",
        "ContextScope",
        "Deferred",
        "ParallelOptions",
        "ProfileScope",
        "WrapOptions",
    ),
}

#: Any thread may call their mutating methods. Java gives each other mutable object a lock.
THREAD_SAFE = {"Compressor", "Context", "Environment", "random::Generator", "sparse::Factorization"}

OPERATORS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "[]": "at", "()": "at"}
OPERATORS |= {"*=": "multiply_in_place", "/=": "divide_in_place"}
RENAMED = {"sparse::LinearOperator::at": "apply"}

#: The name and meaning of each type of function, by its result and parameters.
FUNCTION_TYPES = {
    "array(array)": ("ArrayFunction", "A function from an array to an array.", ["x"]),
    "array(array_list)": ("LossFunction", "A function from arrays to one number.", ["arrays"]),
    "array_list(array_list)": ("ArraysFunction", "A function from arrays to arrays.", ["arrays"]),
    "custom_forward(array_list)": (
        "ForwardFunction",
        "The forward half of a `custom_vjp`.",
        ["arrays"],
    ),
    "array_list(array_list, array_list)": (
        "BackwardFunction",
        "The backward half of a `custom_vjp`, which gives one cotangent for each argument.",
        ["residuals", "cotangents"],
    ),
    "scan_result(array_list, array_list)": (
        "ScanFunction",
        "One step of a `scan`: a function of the state and of one row of each input.",
        ["carry", "xs"],
    ),
    "void(real)": ("Progress", "Is told what part of a file is done, from 0 to 1.", ["done"]),
    "void(log_level, text)": ("LogSink", "Receives the log's messages.", ["level", "message"]),
}

VOID = Type(Kind.VOID, "void", "void")
ARRAY = Type(Kind.ARRAY, "ndfuse::Array", "array")
INTEGER = Type(Kind.NUMBER, "std::int64_t", "int")
TEXT = Type(Kind.TEXT, "std::string", "text")
DIMS = Type(Kind.LIST, "ndfuse::Dims", "int_list", (INTEGER,))

#: The types whose form is not derived from their declarations.
KNOWN_TYPES = {
    "void": VOID,
    "std::monostate": VOID,
    "bool": Type(Kind.NUMBER, "bool", "bool"),
    "char": Type(Kind.NUMBER, "char", "char"),
    "int": Type(Kind.NUMBER, "int", "int32"),
    "double": Type(Kind.NUMBER, "double", "real"),
    "std::byte": Type(Kind.NUMBER, "std::byte", "byte"),
    "std::int64_t": INTEGER,
    **{
        f"std::{name}": Type(Kind.NUMBER, "std::uint64_t", "uint")
        for name in ("size_t", "uint64_t", "uintptr_t")
    },
    "std::string": TEXT,
    "std::string_view": TEXT,
    "char*": TEXT,
    "std::filesystem::path": Type(Kind.TEXT, "std::filesystem::path", "text"),
    "Device": Type(Kind.TEXT, "ndfuse::Device", "text"),
    **dict.fromkeys(("Array", "Selection", "View", "Writable"), ARRAY),
    "Views": Type(Kind.LIST, "std::vector<ndfuse::Array>", "array_list", (ARRAY,)),
    "Scalar": Type(Kind.SCALAR, "ndfuse::Scalar", "scalar"),
    "Operand": Type(Kind.OPERAND, "ndfuse::capi::HeldOperand", "operand"),
    "KernelArgument": Type(Kind.OPERAND, "ndfuse::cuda::KernelArgument", "operand"),
    "Key": Type(Kind.KEY, "ndfuse::Key", "key"),
    "Dims": DIMS,
    "PerAxis": Type(Kind.LIST, "ndfuse::nn::PerAxis", "int_list", (INTEGER,)),
    "Axes": Type(Kind.OPTIONAL, "ndfuse::Axes", "optional_int_list", (DIMS,)),
    "Size": Type(Kind.OPTIONAL, "ndfuse::random::Size", "optional_int_list", (DIMS,)),
    "LimitLike": Type(Kind.OPTIONAL, "ndfuse::LimitLike", "optional_int", (INTEGER,)),
}
