// The functions that are made of several elementwise ops, and the methods of binary ops.
#include "ndfuse/math.hpp"

#include <nanobind/stl/pair.h>

#include "define.hpp"
#include "ndfuse/op_methods.hpp"

namespace ndfuse::python {
namespace {

Op op_named(const std::string& name) {
  const auto found = std::ranges::find(op_table(), name, &OpInfo::name);
  if (found == op_table().end()) throw ArgumentError("there is no op named '" + name + "'");
  return found->op;
}

void bind_op_methods(nb::module_& module) {
  define(
      module, "reduce",
      [](const std::string& op, const Array& x, const Axes& axis, bool keepdims) {
        return reduce(op_named(op), x, {axis, keepdims});
      },
      "op"_a, "x"_a, "axis"_a = nb::none(), nb::kw_only(), "keepdims"_a = false,
      "Combines the elements along the axes by the associative op of this name, such as 'gcd'.");
  define(
      module, "accumulate",
      [](const std::string& op, const Array& x, std::int64_t axis) {
        return accumulate(op_named(op), x, {axis});
      },
      "op"_a, "x"_a, "axis"_a = 0,
      "The running results along an axis of the associative op of this name, such as 'maximum'.");
  define(
      module, "apply_outer",
      [](const std::string& op, const Array& x1, const Array& x2) {
        return apply_outer(op_named(op), x1, x2);
      },
      "op"_a, "x1"_a, "x2"_a, "The op of this name on every pair of an element of each array.");
}

}  // namespace

void bind_math(nb::module_& module) {
  const auto of_one = [&](const char* name, decltype(&sinc) function, const char* doc) {
    define(module, name, [function](const Array& x) { return function(x); }, "x"_a, doc);
  };
  of_one("fabs", ndfuse::fabs, "Absolute value, as a float.");
  of_one("rint", ndfuse::rint, "Nearest integer, as a float, with ties to even.");
  of_one("deg2rad", deg2rad, "Degrees as radians.");
  of_one("rad2deg", rad2deg, "Radians as degrees.");
  of_one("angle", angle, "The angle of a complex number, in radians.");
  of_one("sinc", sinc, "sin(pi * x) / (pi * x).");
  of_one("spacing", spacing, "The step to the next float away from 0.");
  const auto of_two = [&](const char* name, decltype(&float_power) function, const char* doc) {
    define(
        module, name, [function](const Operand& x1, const Operand& x2) { return function(x1, x2); },
        "x1"_a, "x2"_a, doc);
  };
  of_two("float_power", float_power, "x1 to the power x2, in float64 or complex128.");
  of_two("logaddexp2", logaddexp2, "log2(2**x1 + 2**x2) without overflow on the way.");
  const auto in_two = [&](const char* name, std::pair<Array, Array> (*function)(const Array&),
                          const char* doc) {
    define(
        module, name,
        [function](const Array& x) {
          auto [first, second] = function(x);
          return std::pair(Computed{std::move(first)}, Computed{std::move(second)});
        },
        "x"_a, doc);
  };
  in_two("frexp", ndfuse::frexp,
         "The mantissa, of magnitude from 0.5 up to 1, and the exponent of 2.");
  in_two("modf", ndfuse::modf, "The fraction and the whole part, both with the sign of x.");
  define(
      module, "ldexp", [](const Array& x1, const Array& x2) { return ldexp(x1, x2); }, "x1"_a,
      "x2"_a, "x1 times 2 to the power of the integer x2.");
  define(
      module, "around", [](const Array& x, int decimals) { return around(x, decimals); }, "x"_a,
      "decimals"_a = 0, "Rounds to so many decimals, with ties to even. -2 rounds to hundreds.");
  define(
      module, "nan_to_num",
      [](const Array& x, double nan, std::optional<double> posinf, std::optional<double> neginf) {
        return nan_to_num(x, {nan, posinf, neginf});
      },
      "x"_a, nb::kw_only(), "nan"_a = 0.0, "posinf"_a = nb::none(), "neginf"_a = nb::none(),
      "Replaces NaN, and the infinities by default with the extreme finite numbers.");
  define(
      module, "polyval", [](const Array& p, const Array& x) { return polyval(p, x); }, "p"_a, "x"_a,
      "The polynomial with the coefficients `p`, highest power first, at each element of `x`.");
  bind_op_methods(module);
}

}  // namespace ndfuse::python
