#include "ndfuse/random.hpp"

#include <functional>

#include "define.hpp"

namespace ndfuse::python {
namespace {

using random::DrawOptions;
using random::Generator;

/// Binds a draw whose `Parameters` come before the options that all draws have.
template <class... Parameters, class Draw, class... ParameterNames>
void bind_draw(nb::class_<Generator>& type, const char* name, Draw draw, const char* doc,
               const ParameterNames&... names) {
  define(
      type, name,
      [draw](Generator& self, const Parameters&... parameters, const std::optional<Shape>& size,
             std::optional<DType> dtype, std::optional<Device> device) {
        return std::invoke(draw, self, parameters..., DrawOptions{size, dtype, device});
      },
      names..., "size"_a = nb::none(), "dtype"_a = nb::none(), nb::kw_only(),
      "device"_a = nb::none(), doc);
}

Array integers(Generator& self, const Operand& low, const std::optional<Operand>& high,
               const DrawOptions& options) {
  return high ? self.integers(low, *high, options) : self.integers(0, low, options);
}

void bind_draws(nb::class_<Generator>& type) {
  bind_draw<>(type, "random", &Generator::random, "Uniform from 0 up to but not including 1.");
  bind_draw<>(type, "standard_normal", &Generator::standard_normal,
              "Normal, of mean 0 and deviation 1.");
  bind_draw<Operand, Operand>(type, "uniform", &Generator::uniform, "Uniform from `low` to `high`.",
                              "low"_a = 0.0, "high"_a = 1.0);
  bind_draw<Operand, std::optional<Operand>>(
      type, "integers", integers,
      "From `low` up to but not including `high`, or from 0 up to `low`, without bias.", "low"_a,
      "high"_a = nb::none());
  bind_draw<Operand, Operand>(type, "normal", &Generator::normal,
                              "Normal, of mean `loc` and deviation `scale`.", "loc"_a = 0.0,
                              "scale"_a = 1.0);
  bind_draw<Operand, Operand>(type, "lognormal", &Generator::lognormal,
                              "The exponential of a normal draw.", "mean"_a = 0.0, "sigma"_a = 1.0);
  bind_draw<Operand, Operand>(type, "truncated_normal", &Generator::truncated_normal,
                              "A standard normal, given that it is from `lower` to `upper`.",
                              "lower"_a, "upper"_a);
  bind_draw<Operand>(type, "exponential", &Generator::exponential, "Exponential, of mean `scale`.",
                     "scale"_a = 1.0);
  bind_draw<Operand>(type, "bernoulli", &Generator::bernoulli, "True with probability `p`.",
                     "p"_a = 0.5);
  bind_draw<Operand, Operand>(type, "binomial", &Generator::binomial,
                              "The successes in `n` trials of probability `p`.", "n"_a, "p"_a);
  define(
      type, "choice",
      [](Generator& self, const Operand& a, const std::optional<Shape>& size, bool replace,
         OptionalArray p,
         std::int64_t axis) { return self.choice(a, {size.value_or(Shape()), replace, p, axis}); },
      "a"_a, "size"_a = nb::none(), "replace"_a = true, "p"_a = nb::none(), "axis"_a = 0,
      "Items of an array, or integers below a count. The weights `p` need not sum to 1.");
  define(
      type, "permutation",
      [](Generator& self, const Operand& x, std::int64_t axis) {
        return self.permutation(x, {axis});
      },
      "x"_a, "axis"_a = 0,
      "The items of an array, or the integers below a count, in a random order.");
}

}  // namespace

void bind_random(nb::module_& module) {
  nb::class_<Generator> type(
      module, "Generator",
      "A seed and a position in its Philox stream. Draws do not depend on threads or devices.");
  type.def(nb::init<std::uint64_t, std::uint64_t>(), "seed"_a, "position"_a = 0)
      .def_prop_ro("seed", &Generator::seed)
      .def_prop_ro("position", &Generator::position, "The counters used so far.")
      .def("spawn", &Generator::spawn, "n_children"_a, "Generators with streams of their own.")
      .def("__repr__",
           [](const Generator& self) {
             return nb::str("Generator(seed={}, position={})").format(self.seed(), self.position());
           })
      .def(
          "__reduce__",
          [](nb::pointer_and_handle<Generator> self) {
            return nb::make_tuple(self.h.type(),
                                  nb::make_tuple(self.p->seed(), self.p->position()));
          },
          nb::sig("def __reduce__(self) -> tuple[type, tuple[int, int]]"));
  bind_draws(type);
  module.def(
      "default_rng",
      [](std::optional<std::uint64_t> seed) {
        return Generator(
            seed ? *seed
                 : nb::cast<std::uint64_t>(nb::module_::import_("secrets").attr("randbits")(64)));
      },
      "seed"_a = nb::none(),
      "A generator with this seed, from 0 to 2**64 - 1, or with one from the system.");
  bind_ops(module, "random");
}

}  // namespace ndfuse::python
