#include "ndfuse/context.hpp"

#include <nanobind/stl/vector.h>

#include "bindings.hpp"

namespace ndfuse::python {
namespace {

Device device_from(DeviceLike device) { return device.device().value_or(Device{}); }

void bind_limit(nb::class_<Context>& type, const char* name, MemoryLimit (Context::*get)() const,
                void (Context::*set)(LimitLike), const char* doc) {
  type.def_prop_rw(
      name, get, [set](Context& self, LimitArgument limit) { (self.*set)(limit.bytes()); },
      nb::for_setter(nb::arg().none()), doc);
}

void bind_memory(nb::class_<Context>& type) {
  bind_limit(type, "max_primary_memory", &Context::max_primary_memory,
             &Context::set_max_primary_memory,
             "The most bytes of host memory in use, or None. It takes text such as '512M' too.");
  bind_limit(type, "max_special_memory", &Context::max_special_memory,
             &Context::set_max_special_memory,
             "The most bytes in use on all GPUs together, or None.");
  bind_limit(type, "max_device_memory", &Context::max_device_memory,
             &Context::set_max_device_memory, "The most bytes in use on each GPU, or None.");
  type.def(
          "group_limit",
          [](const Context& self, const std::string& group) {
            return self.group_limit(parse_memory_group(group));
          },
          "group"_a, "The limit of 'host' or 'cuda', or None.")
      .def(
          "set_group_limit",
          [](Context& self, const std::string& group, LimitArgument limit) {
            self.set_group_limit(parse_memory_group(group), limit.bytes());
          },
          "group"_a, "limit"_a.none(), "Limits 'host' or 'cuda' memory. None is no limit.")
      .def(
          "device_limit",
          [](const Context& self, DeviceLike device) {
            return self.device_limit(device_from(device));
          },
          "device"_a = "cpu", "The limit of one device, or None.")
      .def(
          "set_device_limit",
          [](Context& self, DeviceLike device, LimitArgument limit) {
            self.set_device_limit(device_from(device), limit.bytes());
          },
          "device"_a, "limit"_a.none(), "Limits one device. None is no limit.")
      .def(
          "device_counter",
          [](const Context& self, DeviceLike device) {
            return self.device_counter(device_from(device));
          },
          "device"_a = "cpu", "The bytes that are live on the device.")
      .def(
          "device_peak",
          [](const Context& self, DeviceLike device) {
            return self.device_peak(device_from(device));
          },
          "device"_a = "cpu", "The most bytes that were live at once.")
      .def(
          "reset_device_peak",
          [](Context& self, DeviceLike device) { self.reset_device_peak(device_from(device)); },
          "device"_a = "cpu", "Starts the peak again from what is live now.");
}

void bind_settings(nb::class_<Context>& type) {
#define NDFUSE_SETTING(name, doc) type.def_prop_rw(#name, &Context::name, &Context::set_##name, doc)
  NDFUSE_SETTING(fusion, "Whether ops stay pending so that they can fuse.");
  NDFUSE_SETTING(codegen, "Whether the CPU may generate machine code for fused loops.");
  NDFUSE_SETTING(helpers, "Whether vendors' libraries may be used where ndfuse has a kernel.");
  NDFUSE_SETTING(allow_tf32, "Whether a GPU may compute float32 matrix products in TF32.");
  NDFUSE_SETTING(max_threads, "The most threads at work for all of this context's operations.");
  NDFUSE_SETTING(max_master_threads, "The most threads at work on one operation.");
  NDFUSE_SETTING(elementwise_threshold, "The fewest elements that are worth a thread.");
  NDFUSE_SETTING(tad_threshold,
                 "The fewest sub-arrays that are worth a thread, in work along an axis.");
  NDFUSE_SETTING(verbose, "Whether each pass is logged, with its kernels and threads.");
  NDFUSE_SETTING(log_fallbacks, "Whether each call that is handed to NumPy is logged.");
  NDFUSE_SETTING(debug, "Whether every op finishes at its call.");
  NDFUSE_SETTING(stop_at_non_finite,
                 "Whether an op that makes a NaN or infinity raises NonFiniteError.");
  NDFUSE_SETTING(profiling, "Whether passes and memory are recorded for `profile`.");
  NDFUSE_SETTING(detect_leaks, "Whether new storage remembers the stack that made it.");
#undef NDFUSE_SETTING
  type.def_prop_rw(
          "log_level", [](const Context& self) { return to_string(self.log_level()); },
          [](Context& self, const std::string& name) { self.set_log_level(parse_log_level(name)); },
          "'quiet', 'error' or 'trace'.")
      .def_prop_rw(
          "default_device", [](const Context& self) { return DeviceObject{self.default_device()}; },
          [](Context& self, DeviceLike device) { self.set_default_device(device_from(device)); },
          "Where new arrays go when no device is given.")
      .def_prop_ro("is_cpu", &Context::is_cpu, "Whether the default device is the CPU.");
}

Context with_settings(const Context& context, const nb::kwargs& settings) {
  const nb::object object = nb::cast(context);
  for (const auto [name, value] : settings) {
    if (!nb::hasattr(object, name)) {
      throw nb::attribute_error(nb::str("a Context has no setting {!r}; the limits are "
                                        "max_primary_memory and max_threads, and help(Context) "
                                        "lists the rest")
                                    .format(name)
                                    .c_str());
    }
    nb::setattr(object, name, value);
  }
  return context;
}

}  // namespace

MemoryLimit LimitArgument::bytes() const {
  if (object.is_none()) return std::nullopt;
  if (PyBool_Check(object.ptr())) throw DTypeError("a memory limit is a size or None, not a bool");
  if (nb::isinstance<nb::str>(object)) return parse_limit(nb::cast<std::string>(object));
  const nb::object whole =
      nb::isinstance<nb::float_>(object) ? nb::int_(object) : nb::borrow(object);
  const Py_ssize_t value = PyNumber_AsSsize_t(whole.ptr(), nullptr);
  if (value == -1 && PyErr_Occurred() != nullptr) throw nb::python_error();
  return value;
}

void bind_context(nb::module_& module) {
  nb::class_<Context> type(module, "Context",
                           "A memory budget, a thread cap and settings, inside those of `env`. "
                           "A `with` block selects it for one task or thread.");
  type.def(
          "__init__",
          [](Context* self, const nb::kwargs& settings) {
            new (self) Context(with_settings(Context(), settings));
          },
          nb::sig("def __init__(self, **settings: object) -> None"))
      .def(
          "child",
          [](const Context& self, const nb::kwargs& settings) {
            return with_settings(self.child(), settings);
          },
          nb::sig("def child(self, **settings: object) -> Context"),
          "A new context inside this one.")
      .def("__enter__",
           [](nb::pointer_and_handle<Context> self) {
             enter_block(self.h, ScopeKind::context, detail::begin_context_scope(*self.p));
             return nb::borrow<nb::typed<nb::object, Context>>(self.h);
           })
      .def(
          "__exit__",
          [](nb::handle self, const nb::args& /*exception*/) {
            exit_block(self, ScopeKind::context);
          },
          exit_signature)
      .def(
          "__eq__", [](const Context& self, const Context& other) { return self == other; },
          nb::is_operator())
      .def("__hash__", [](const Context& self) { return self.id(); })
      .def("cancel", &Context::cancel,
           "Has the calls that are computing in this context raise CancelledError, or if there "
           "are none, the next call. The context then works as before.")
      .def("profile", &Context::profile, "What was recorded while `profiling` was on.")
      .def("reset_profile", &Context::reset_profile, "Forgets what the profiler has recorded.")
      .def("live_storage", &Context::live_storage,
           "The storage made while `detect_leaks` was on and not yet freed, the largest first.")
      .def("leak_report", &Context::leak_report,
           "The live storage as text, or '' if there is none.");
  bind_memory(type);
  bind_settings(type);
  module.def("current_context", current_context,
             "The context that this task or thread has selected.");
}

}  // namespace ndfuse::python
