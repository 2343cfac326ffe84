// The core of gradients and of `scan`, on flat lists of arrays. Python takes trees apart.
#include "ndfuse/autodiff.hpp"

#include <nanobind/stl/pair.h>

#include "define.hpp"
#include "ndfuse/loops.hpp"

namespace ndfuse::python {
namespace {

using List = std::vector<Array>;
using Callback = nb::typed<nb::callable, List(List)>;

/// A Python object that the library may keep, and let go on any thread.
std::shared_ptr<nb::object> shared(nb::handle object) {
  return {new nb::object(nb::borrow(object)), [](nb::object* own) {
            if (is_exiting) std::ignore = own->release();
            MaybeWithoutGil::release_now();
            const GilAcquire locked;
            delete own;
          }};
}

/// `function`, to be called without the GIL.
template <class Result = List>
auto calling(nb::handle function) {
  return [held = shared(function)](const auto&... lists) {
    const GilAcquire locked;
    return nb::cast<Result>((*held)(lists...));
  };
}

/// The result of `vjp`, for Python to keep.
struct Pullback {
  ArraysFunction function;
};

template <class Body>
auto unlocked(const Body& body) {
  const GilRelease scope;
  return body();
}

}  // namespace

void bind_autodiff(nb::module_& module) {
  module.def("_is_differentiated",
             [](ArrayLike x) { return detail::is_differentiated(x.values()); });
  define(module, "_stop_gradient", [](const Array& x) { return stop_gradient(x); });
  module.def("_value_and_gradients", [](const Callback& function, const List& primals) {
    const ArraysFunction own = calling(function);
    return unlocked([&] { return detail::value_and_gradients(own, primals); });
  });
  nb::class_<Pullback>(module, "_Pullback")
      .def(
          "__call__", [](const Pullback& self, const List& given) { return self.function(given); },
          WithoutGil());
  module.def("_vjp", [](const Callback& function, const List& primals) {
    const ArraysFunction own = calling(function);
    VjpResult result = unlocked([&] { return vjp(own, primals); });
    return std::pair(std::move(result.values), Pullback{std::move(result.pullback)});
  });
  module.def("_jvp", [](const Callback& function, const List& primals, const List& tangents) {
    const ArraysFunction own = calling(function);
    JvpResult result = unlocked([&] { return jvp(own, primals, tangents); });
    return std::pair(std::move(result.values), std::move(result.tangents));
  });
  module.def(
      "_scan",
      [](const nb::typed<nb::callable, std::pair<List, List>(List, List)>& function,
         const List& init, const List& xs, std::optional<std::int64_t> length, bool reverse) {
        const ScanFunction own = [step = calling<std::pair<List, List>>(function)](
                                     const List& carry, const List& x) {
          // As from any other function, rank 0 gives a scalar, which `+=` does not change.
          const auto as_results = [](const List& arrays) {
            std::vector<Computed> results;
            for (const Array& array : arrays) results.push_back({array});
            return results;
          };
          auto [next, ys] = step(as_results(carry), as_results(x));
          return ScanResult{std::move(next), std::move(ys)};
        };
        ScanResult result = unlocked([&] { return scan(own, init, xs, {length, reverse}); });
        return std::pair(std::move(result.carry), std::move(result.ys));
      },
      "function"_a, "init"_a, "xs"_a, "length"_a.none(), "reverse"_a);
  module.def("_checkpoint", [](const Callback& function, const List& arguments) {
    const ArraysFunction own = checkpoint(calling(function));
    return unlocked([&] { return own(arguments); });
  });
  module.def("_custom_vjp",
             [](const Callback& function,
                const nb::typed<nb::callable, std::pair<List, List>(List)>& forward,
                const nb::typed<nb::callable, List(List, List)>& backward, const List& arguments) {
               const ArraysFunction own = custom_vjp(
                   calling(function),
                   [first = calling<std::pair<List, List>>(forward)](const List& given) {
                     auto [values, residuals] = first(given);
                     return CustomForward{std::move(values), std::move(residuals)};
                   },
                   calling(backward));
               return unlocked([&] { return own(arguments); });
             });
}

}  // namespace ndfuse::python
