#include "ndfuse/cuda.hpp"

#include <nanobind/stl/vector.h>

#include "bindings.hpp"

namespace ndfuse::python {
namespace {

using namespace cuda;
using Flags = std::vector<std::string>;

nb::bytes to_bytes(const Bytes& bytes) { return nb::bytes(bytes.data(), bytes.size()); }

std::span<const std::byte> bytes_of(const nb::bytes& bytes) {
  return {static_cast<const std::byte*>(bytes.data()), bytes.size()};
}

JitValue jit_value(nb::handle value) {
  if (PyBool_Check(value.ptr())) return value.is(Py_True);
  if (nb::isinstance<nb::float_>(value)) return nb::cast<double>(value);
  if (PyIndex_Check(value.ptr()) != 0) return dims_from(value).value_or(Dims{-1})[0];
  if (PyObject_CheckBuffer(value.ptr()) == 0)
    throw DTypeError("a JIT option is a bool, an integer, a float or bytes");
  const nb::bytes copied(value);
  return Bytes(bytes_of(copied).begin(), bytes_of(copied).end());
}

nb::object to_object(const std::optional<JitValue>& value) {
  const auto convert = []<class T>(const T& held) -> nb::object {
    if constexpr (std::same_as<T, Bytes>) return to_bytes(held);
    else return nb::cast(held);
  };
  return value ? std::visit(convert, *value) : nb::none();
}

void bind_jit_options(nb::module_& module) {
  const auto set = [](JitOptions& self, const std::string& option, nb::handle value) {
    self.set(parse_jit_option(option), jit_value(value));
  };
  nb::class_<JitOptions>(module, "JitOptions",
                         "The driver's JIT options by name, in order, and what it last reported.")
      .def(
          "__init__",
          [set](JitOptions* self, const nb::kwargs& options) {
            JitOptions made;
            for (const auto [option, value] : options)
              set(made, nb::cast<std::string>(option), value);
            new (self) JitOptions(std::move(made));
          },
          nb::sig("def __init__(self, **options: bool | int | float | bytes) -> None"))
      .def("set", set, "option"_a, "value"_a = true, "A buffer may be given by its size.")
      .def(
          "get",
          [](const JitOptions& self, const std::string& option) {
            return to_object(self.get(parse_jit_option(option)));
          },
          "option"_a, nb::sig("def get(self, option: str) -> bool | int | float | bytes | None"))
      .def(
          "remove",
          [](JitOptions& self, const std::string& option) {
            return self.remove(parse_jit_option(option));
          },
          "option"_a, "Whether it was set.")
      .def("keys",
           [](const JitOptions& self) {
             Flags names;
             for (const JitOption option : self.keys()) names.push_back(to_string(option));
             return names;
           })
      .def_prop_ro("info_log", &JitOptions::info_log)
      .def_prop_ro("error_log", &JitOptions::error_log)
      .def_prop_ro("wall_time", &JitOptions::wall_time, "In milliseconds.")
      .def("__repr__",
           [](const JitOptions& self) { return "JitOptions(" + to_string(self) + ")"; });
}

void bind_compiler(nb::module_& module) {
  nb::class_<Binary>(module, "Binary")
      .def_ro("ptx", &Binary::ptx)
      .def_prop_ro("cubin", [](const Binary& self) { return to_bytes(self.cubin); })
      .def_ro("log", &Binary::log, "The compiler's warnings.");
  module.def(
      "compile",
      [](const std::string& source, const std::optional<std::string>& target, const Flags& flags) {
        return compile(source, {target, flags});
      },
      "source"_a, nb::kw_only(), "architecture"_a = nb::none(), "flags"_a = nb::tuple(),
      WithoutGil(),
      "Compiles CUDA C++. For a named architecture, such as 'sm_90', it needs no GPU.");
  nb::class_<Linker>(module, "Linker",
                     "Joins units into a cubin. For a named architecture it needs no GPU.")
      .def(nb::init<std::optional<std::string>>(), "architecture"_a = nb::none())
      .def("add_source", &Linker::add_source, "source"_a, nb::kw_only(), "flags"_a = nb::tuple(),
           nb::rv_policy::none)
      .def("add_ptx", &Linker::add_ptx, "ptx"_a, nb::rv_policy::none)
      .def(
          "add_cubin",
          [](Linker& self, const nb::bytes& cubin) -> Linker& {
            return self.add_cubin(bytes_of(cubin));
          },
          "cubin"_a, nb::rv_policy::none)
      .def(
          "link",
          [](const Linker& self, JitOptions* options) {
            return to_bytes(options != nullptr ? self.link(*options) : self.link());
          },
          "options"_a = nb::none());
}

KernelArgument kernel_argument(nb::handle object) {
  if (is_array(object) || (is_scalar(object) && !known_number(object))) return array_of(object);
  if (const auto number = plain_number(object, false)) return {*number, std::nullopt};
  const Array value = array_from(object, {.device = Device{}});
  if (value.ndim() != 0)
    throw DTypeError("a kernel takes ndfuse's arrays, numbers and NumPy's scalars");
  return {value.item(), value.dtype()};
}

void bind_modules(nb::module_& module) {
  nb::class_<Kernel>(module, "Kernel")
      .def(
          "__call__",
          [](const Kernel& self, const nb::args& given, const Dims& grid, const Dims& block,
             std::int64_t shared_bytes) {
            std::vector<KernelArgument> arguments;
            for (const nb::handle object : given) arguments.push_back(kernel_argument(object));
            const GilRelease unlocked;
            self.launch({grid, block, shared_bytes}, arguments);
          },
          "arguments"_a, "grid"_a, "block"_a, "shared_bytes"_a = 0,
          nb::sig("def __call__(self, *arguments: object, grid: ndfuse._typing.ShapeLike, "
                  "block: ndfuse._typing.ShapeLike, shared_bytes: int = 0) -> None"),
          "Queues the kernel, in order with all other work on its arrays. An int or float is "
          "passed as the "
          "integer or floating type of its parameter's size, and a NumPy scalar as its own type.");
  nb::class_<Module>(module, "Module", "Code loaded on one GPU.")
      .def_static(
          "from_source",
          [](const std::string& source, DeviceLike device, JitOptions* options,
             const Flags& flags) {
            return Module::from_source(source, {device.device(), options, flags});
          },
          "source"_a, nb::kw_only(), "device"_a = nb::none(), "jit"_a = nb::none(),
          "flags"_a = nb::tuple())
      .def_static(
          "from_ptx",
          [](const std::string& ptx, DeviceLike device, JitOptions* options) {
            return Module::from_ptx(ptx, {device.device(), options});
          },
          "ptx"_a, nb::kw_only(), "device"_a = nb::none(), "jit"_a = nb::none())
      .def_static(
          "from_cubin",
          [](const nb::bytes& cubin, DeviceLike device, JitOptions* options) {
            return Module::from_cubin(bytes_of(cubin), {device.device(), options});
          },
          "cubin"_a, nb::kw_only(), "device"_a = nb::none(), "jit"_a = nb::none())
      .def_prop_ro("device", [](const Module& self) { return DeviceObject{self.device()}; })
      .def("kernel", &Module::kernel, "name"_a);
  module.def(
      "input", [](const Array& x) -> Array { return input(x); }, "x"_a,
      "A read-only view. As a kernel's argument, it lets what else reads the array stay pending.");
}

template <class Result>
void bind_of_device(nb::module_& module, const char* name,
                    Result (*function)(std::optional<Device>), const char* doc) {
  module.def(
      name,
      [function](DeviceLike device) {
        const std::optional<Device> chosen = device.device();
        const GilRelease unlocked;
        return function(chosen);
      },
      "device"_a = nb::none(), doc);
}

}  // namespace

void bind_cuda(nb::module_& module) {
  module.def("device_count", device_count, WithoutGil(), "0 if there is no driver.");
  bind_of_device(module, "why_unusable", why_unusable,
                 "Why ndfuse cannot compute on the GPU, or None if it can.");
  module.def("add_search_path", add_search_path, "folder"_a,
             "Has NVIDIA's libraries be looked for under `folder` before the usual places.");
  bind_of_device(module, "device_name", device_name, "The GPU's name.");
  bind_of_device(module, "architecture", architecture, "Such as 'sm_90'.");
  bind_of_device(module, "synchronize", synchronize,
                 "Waits for all work that is queued on the GPU.");
  bind_of_device(module, "stream", stream,
                 "The stream on which this thread's context queues its work.");
  module.def(
      "set_stream",
      [](std::optional<StreamHandle> handle, DeviceLike device) {
        set_stream(handle, device.device());
      },
      "stream"_a.none(), "device"_a = nb::none(),
      "Has this thread's context queue its work on a stream given by its handle, or with None, on "
      "its own again.");
  bind_jit_options(module);
  bind_compiler(module);
  bind_modules(module);
}

}  // namespace ndfuse::python
