#include "ndfuse/evaluation.hpp"

#include <vector>

#include "define.hpp"

namespace ndfuse::python {
namespace {

struct DeferredBlock {};

void collect(nb::handle object, std::vector<Array>& arrays, bool may_nest) {
  if (is_scalar(object) && held_array(object) == nullptr) return;
  if (is_ours(object)) {
    arrays.push_back(values_of(object));
  } else if (may_nest && (PyTuple_Check(object.ptr()) || PyList_Check(object.ptr()))) {
    for (const nb::handle item : object) collect(item, arrays, false);
  } else {
    throw DTypeError(std::string("eval takes arrays, or lists of them, not ") +
                     nb::inst_name(object).c_str());
  }
}

}  // namespace

void bind_evaluation(nb::module_& module) {
  module.def(
      "eval",
      [](const nb::args& arguments) {
        if (arguments.size() == 1 && is_array(arguments[0])) {
          const Array only = values_of(arguments[0]);
          const MaybeWithoutGil unlocked;
          return eval(std::span(&only, 1));
        }
        std::vector<Array> arrays;
        for (const nb::handle argument : arguments) collect(argument, arrays, true);
        const MaybeWithoutGil unlocked;
        eval(arrays);
      },
      nb::sig("def eval(*arrays: Array | collections.abc.Sequence[Array]) -> None"),
      "Computes the pending arrays now, sharing passes among them. No program needs this to be "
      "right.");
  define(
      module, "explain", [](const Array& x) { return explain(x); }, "x"_a,
      "The passes that would compute the array, and why fusion stops where it does.");
  nb::class_<DeferredBlock>(
      module, "deferred",
      "In this `with` block, ops on memory that others can write stay pending and "
      "fuse. The caller promises not to write it from outside until the block ends.")
      .def(nb::init<>())
      .def("__enter__",
           [](nb::handle self) {
             enter_block(self, ScopeKind::deferred, detail::begin_deferred_scope());
           })
      .def(
          "__exit__",
          [](nb::handle self, const nb::args& /*exception*/) {
            exit_block(self, ScopeKind::deferred);
          },
          exit_signature);
}

}  // namespace ndfuse::python
