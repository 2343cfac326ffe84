#include "bindings.hpp"
#include "ndfuse/context.hpp"
#include "scopes.hpp"

namespace ndfuse::python {

void bind_environment(nb::module_& module) {
  nb::class_<Context>(module, "Context",
                      "A memory budget, a thread cap and settings, inside those of `env`. "
                      "A `with` block selects it for one thread.")
      .def(nb::init<>())
      .def("child", &Context::child, "A new context inside this one.")
      .def("__enter__",
           [](nb::pointer_and_handle<Context> self) {
             OpenScopes<ContextScope>::enter(*self.p);
             return nb::borrow<nb::typed<nb::object, Context>>(self.h);
           })
      .def("__exit__", [](Context& /*self*/,
                          const nb::args& /*exception*/) { OpenScopes<ContextScope>::exit(); })
      .def_prop_rw("fusion", &Context::fusion, &Context::set_fusion,
                   "Whether ops stay pending so that they can fuse.")
      .def_prop_rw("max_threads", &Context::max_threads, &Context::set_max_threads,
                   "The most threads at work.")
      .def_prop_rw("max_primary_memory", &Context::max_primary_memory,
                   &Context::set_max_primary_memory, nb::for_setter(nb::arg().none()),
                   "The most bytes of host memory in use, or None for no limit.")
      .def(
          "device_counter",
          [](const Context& self, DeviceLike device) {
            return self.device_counter(device.device().value_or(Device{}));
          },
          "device"_a = "cpu", "The bytes that are live on the device.")
      .def(
          "device_peak",
          [](const Context& self, DeviceLike device) {
            return self.device_peak(device.device().value_or(Device{}));
          },
          "device"_a = "cpu", "The most bytes that were live at once.")
      .def(
          "reset_device_peak",
          [](Context& self, DeviceLike device) {
            self.reset_device_peak(device.device().value_or(Device{}));
          },
          "device"_a = "cpu");
  nb::class_<Environment, Context>(module, "Environment", "The type of `env`, the root context.")
      .def("trim", &Environment::trim, WithoutGil(),
           "Returns the blocks kept for reuse to the system.")
      .def_prop_ro("simd_target", &Environment::simd_target);
  module.attr("env") = nb::cast(env(), nb::rv_policy::reference);
}

}  // namespace ndfuse::python
