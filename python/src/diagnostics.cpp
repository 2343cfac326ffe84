// What the profiler and the leak detector give.
#include <nanobind/stl/vector.h>

#include "bindings.hpp"
#include "ndfuse/context.hpp"

namespace ndfuse::python {
namespace {

struct ScopeBlock {
  std::string name;
};

template <class Record>
DeviceObject device_of(const Record& record) {
  return {record.device};
}

}  // namespace

void bind_diagnostics(nb::module_& module) {
  nb::class_<ProfileSpan>(module, "ProfileSpan", "A stretch of one thread's time, in seconds.")
      .def_ro("scope", &ProfileSpan::scope, "The open scopes' names, joined by '/'.")
      .def_ro("thread", &ProfileSpan::thread)
      .def_ro("start", &ProfileSpan::start, "On the clock of `time.monotonic`.")
      .def_ro("seconds", &ProfileSpan::seconds);
  nb::class_<ProfilePass, ProfileSpan>(module, "ProfilePass", "One pass over memory.")
      .def_ro("ops", &ProfilePass::ops, "What was fused into it.")
      .def_ro("shape", &ProfilePass::shape, "Its loop, which ends with the `reduced` axes.")
      .def_ro("reduced", &ProfilePass::reduced)
      .def_ro("dtype", &ProfilePass::dtype)
      .def_prop_ro("device", device_of<ProfilePass>)
      .def_ro("bytes_read", &ProfilePass::bytes_read)
      .def_ro("bytes_written", &ProfilePass::bytes_written)
      .def_prop_ro("gigabytes_per_second", &ProfilePass::gigabytes_per_second);
  nb::class_<MemorySample>(module, "MemorySample", "The bytes that were live from `time` on.")
      .def_ro("time", &MemorySample::time)
      .def_prop_ro("device", device_of<MemorySample>)
      .def_ro("bytes", &MemorySample::bytes);
  nb::class_<Profile>(module, "Profile", "What a context recorded. It prints as a table.")
      .def_ro("passes", &Profile::passes)
      .def_ro("scopes", &Profile::scopes)
      .def_ro("memory", &Profile::memory)
      .def_ro("dropped", &Profile::dropped, "The records that did not fit.")
      .def("__repr__", [](const Profile& self) { return to_string(self); });
  module.def("chrome_trace", chrome_trace, "profile"_a, "JSON for Perfetto and chrome://tracing.");

  nb::class_<ScopeBlock>(module, "profile_scope", "Names the passes of this `with` block.")
      .def(nb::init<std::string>(), "name"_a)
      .def("__enter__",
           [](nb::pointer_and_handle<ScopeBlock> self) {
             enter_block(self.h, ScopeKind::profile, detail::begin_profile_scope(self.p->name));
           })
      .def(
          "__exit__",
          [](nb::handle self, const nb::args& /*exception*/) {
            exit_block(self, ScopeKind::profile);
          },
          exit_signature);

  nb::class_<LiveStorage>(module, "LiveStorage", "The elements of an array and its views.")
      .def_ro("bytes", &LiveStorage::bytes,
              "0 while it is pending, and for another library's memory.")
      .def_ro("dtype", &LiveStorage::dtype)
      .def_ro("shape", &LiveStorage::shape)
      .def_prop_ro("device", device_of<LiveStorage>)
      .def_ro("stack", &LiveStorage::stack, "The calls that made it, one a line, innermost first.");
}

}  // namespace ndfuse::python
