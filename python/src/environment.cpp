// `env`, and the hooks through which the library calls back into Python.
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "ndfuse/context.hpp"

namespace ndfuse::python {
namespace {

constinit unsigned long main_thread = 0;
/// Read and written with the GIL held.
constinit PyObject* sink_function = nullptr;

/// Python runs signal handlers on its main thread only.
void run_signal_handlers() {
  if (PyThread_get_thread_ident() != main_thread) return;
  const GilAcquire locked;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

std::string describe_python_stack() {
  if (PyGILState_GetThisThreadState() == nullptr) return "";
  const GilAcquire locked;
  if (PyEval_GetFrame() == nullptr) return "";
  const nb::object frame = nb::borrow(reinterpret_cast<PyObject*>(PyEval_GetFrame()));
  std::string lines;
  for (const nb::handle entry : nb::module_::import_("traceback").attr("walk_stack")(frame)) {
    const nb::object code = entry[0].attr("f_code");
    const nb::object line =
        nb::str("{} at {}:{}\n")
            .format(code.attr("co_qualname"), code.attr("co_filename"), entry[1]);
    lines += nb::bytes(line.attr("encode")("utf-8", "backslashreplace")).c_str();
  }
  return lines;
}

void call_sink(LogLevel level, std::string_view message) {
  const GilAcquire locked;
  if (sink_function == nullptr) return;
  const nb::error_scope unchanged;
  const nb::object function = nb::borrow(sink_function);
  try {
    function(to_string(level),
             nb::steal(PyUnicode_DecodeUTF8(std::string(message).c_str(), std::ssize(message),
                                            "backslashreplace")));
  } catch (nb::python_error& error) {
    if (error.matches(PyExc_KeyboardInterrupt)) PyErr_SetInterrupt();
    else error.discard_as_unraisable(function);
  }
}

void set_sink(Environment& self, const std::optional<nb::callable>& function) {
  Py_XDECREF(std::exchange(sink_function, function ? function->inc_ref().ptr() : nullptr));
  self.set_log_sink(function ? LogSink(call_sink) : LogSink());
}

Environment& hooked_environment() {
  main_thread = nb::cast<unsigned long>(
      nb::module_::import_("threading").attr("main_thread")().attr("ident"));
  env().set_interrupt_check(run_signal_handlers);
  env().set_stack_describer(describe_python_stack);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function([] {
    is_exiting = true;
    set_sink(env(), std::nullopt);
  }));
  // The thread that forks is the child's main thread.
  nb::module_::import_("os").attr("register_at_fork")(
      "after_in_child"_a = nb::cpp_function([] { main_thread = PyThread_get_thread_ident(); }));
  return env();
}

}  // namespace

void bind_environment(nb::module_& module) {
  nb::class_<Environment, Context>(module, "Environment", "The type of `env`, the root context.")
      .def_static("_instance", hooked_environment, nb::rv_policy::reference, "Gives `env`.")
      .def_prop_rw(
          "max_pool_memory", &Environment::max_pool_memory,
          [](Environment& self, LimitArgument limit) { self.set_max_pool_memory(limit.bytes()); },
          nb::for_setter(nb::arg().none()),
          "The most freed bytes that are kept for reuse on each device.")
      .def(
          "pool_bytes",
          [](const Environment& self, DeviceLike device) {
            return self.pool_bytes(device.device().value_or(Device{}));
          },
          "device"_a = "cpu", "The freed bytes that are kept for reuse.")
      .def("trim", &Environment::trim, WithoutGil(),
           "Returns the bytes kept for reuse to the system.")
      .def_prop_rw(
          "log_sink",
          [](const Environment& /*self*/) {
            return sink_function != nullptr ? nb::borrow(sink_function) : nb::none();
          },
          set_sink, nb::for_setter(nb::arg().none()),
          nb::for_getter(
              nb::sig("def log_sink(self) -> collections.abc.Callable[[str, str], object] | None")),
          nb::for_setter(nb::sig("def log_sink(self, sink: collections.abc.Callable[[str, str], "
                                 "object] | None, /) -> None")),
          "Takes each message's level and text. None writes to standard error.")
      .def_prop_ro("simd_target", &Environment::simd_target, "The CPU kernels' instruction set.")
      .def_prop_ro(
          "blas_version",
          [](const Environment& self) {
            const auto [major, minor, patch] = self.blas_version();
            return std::tuple(major, minor, patch);
          },
          "The major, minor and patch numbers of the OpenBLAS that is in use.")
      .def_prop_ro("blas_kernel", &Environment::blas_kernel,
                   "The kernels that OpenBLAS chose for this processor.")
      .def_prop_ro(
          "devices",
          [](const Environment& self) {
            std::vector<DeviceObject> devices;
            for (const Device device : self.devices()) devices.push_back({device});
            return devices;
          },
          "The CPU, and then each GPU that can be used.");
}

}  // namespace ndfuse::python
