// Gradients of functions that are written in ndfuse's operations, under JAX's names.

#pragma once

#include <cstddef>
#include <functional>
#include <tuple>
#include <utility>
#include <vector>

#include "ndfuse/array.hpp"

namespace ndfuse {

/// A function from a list of arrays to a list of arrays.
using ArraysFunction = std::function<std::vector<Array>(const std::vector<Array>&)>;

/// Returns a copy of `x` that gradients treat as a constant.
NDFUSE_API Array stop_gradient(const Array& x);

/// The result of `vjp`.
struct VjpResult {
  /// What the function returned.
  std::vector<Array> values;
  /// Takes one cotangent for each value, with its shape, and returns one for each primal: the
  /// product of the cotangents with the Jacobian. It may be called many times.
  ArraysFunction pullback;
};

/// Calls `function` on copies of `primals`, and returns its values with their pullback. Throws
/// `DTypeError` for a primal that is not of floats or complex numbers, and `GradientError` for a
/// step that has no gradient.
NDFUSE_API VjpResult vjp(const ArraysFunction& function, const std::vector<Array>& primals);

/// The result of `jvp`.
struct JvpResult {
  /// What the function returned.
  std::vector<Array> values;
  /// The derivative of each value in the direction of the given tangents.
  std::vector<Array> tangents;
};

/// Calls `function` on copies of `primals`, and returns its values with their derivatives along
/// `tangents`, which have the primals' shapes. Throws as `vjp` does.
NDFUSE_API JvpResult jvp(const ArraysFunction& function, const std::vector<Array>& primals,
                         const std::vector<Array>& tangents);

/// What the forward half of a `custom_vjp` returns.
struct CustomForward {
  /// What the function itself would return.
  std::vector<Array> values;
  /// The arrays that the backward half needs.
  std::vector<Array> residuals;
};

/// The backward half of a `custom_vjp`. It returns one cotangent for each argument of the function.
using CustomBackward = std::function<std::vector<Array>(const std::vector<Array>& residuals,
                                                        const std::vector<Array>& cotangents)>;

/// Returns `function` with a gradient of your own. While a gradient is taken, `forward` runs in its
/// place, and may hand the values to any other library. `backward` is called after the function
/// that is being differentiated has returned, so it must capture that function's locals by value.
NDFUSE_API ArraysFunction
custom_vjp(ArraysFunction function, std::function<CustomForward(const std::vector<Array>&)> forward,
           CustomBackward backward);

/// Returns `function`, made to keep only its arguments and results for the backward pass, which
/// calls it again. By then the function that is being differentiated has returned, so capture its
/// locals by value. Draws from ndfuse's generators are repeated. A second call that gives other
/// results throws `GradientError`.
NDFUSE_API ArraysFunction checkpoint(ArraysFunction function);

namespace detail {

/// Whether a gradient is being taken through `x`.
NDFUSE_API bool is_differentiated(const Array& x);

/// The value of a function that returns one real number, followed by its gradients.
NDFUSE_API std::vector<Array> value_and_gradients(const ArraysFunction& function,
                                                  const std::vector<Array>& primals);

/// Calls `visit` on each array of a *tree*: an array, or a vector, map, pair or tuple of trees.
template <class Tree, class Visit>
void for_each_leaf(Tree& tree, const Visit& visit) {
  if constexpr (std::derived_from<Tree, Array>) {
    visit(static_cast<Array&>(tree));
  } else if constexpr (requires { typename Tree::mapped_type; }) {
    for (auto& entry : tree) for_each_leaf(entry.second, visit);
  } else if constexpr (requires { tree.begin(); }) {
    for (auto& item : tree) for_each_leaf(item, visit);
  } else {
    std::apply([&](auto&... items) { (for_each_leaf(items, visit), ...); }, tree);
  }
}

template <class Tree>
Tree with_leaves(Tree tree, const Array* leaves) {
  for_each_leaf(tree, [&](Array& leaf) { leaf = *leaves++; });
  return tree;
}

/// `argument`, which is number `index`, or what `chosen` has for it if it is among `argnums`.
template <std::size_t index, std::size_t... argnums>
const auto& argument_for(const auto& argument, const auto& chosen) {
  constexpr std::size_t place = [] {
    std::size_t before = 0;
    for (const std::size_t argnum : {argnums...}) {
      if (argnum == index) break;
      ++before;
    }
    return before;
  }();
  if constexpr (place < sizeof...(argnums)) return std::get<place>(chosen);
  else return argument;
}

template <std::size_t... argnums, class Function, class... Arguments>
auto differentiate(const Function& function, const Arguments&... arguments) {
  static_assert(
      !(std::is_arithmetic_v<std::tuple_element_t<argnums, std::tuple<Arguments...>>> || ...),
      "differentiate by an Array: for a number, pass asarray(1.0)");
  const std::tuple<const Arguments&...> all(arguments...);
  std::tuple<std::tuple_element_t<argnums, std::tuple<Arguments...>>...> chosen(
      std::get<argnums>(all)...);
  std::vector<Array> primals;
  for_each_leaf(chosen, [&](const Array& leaf) { primals.push_back(leaf); });
  using Result = std::invoke_result_t<const Function&, const Arguments&...>;
  static_assert(!std::is_arithmetic_v<Result>, "return an Array: item() would end the gradient");
  std::optional<Result> result;
  const std::vector<Array> found = value_and_gradients(
      [&](const std::vector<Array>& traced) -> std::vector<Array> {
        const auto own = with_leaves(chosen, traced.data());
        const Result& value = [&]<std::size_t... index>(std::index_sequence<index...>) -> Result& {
          return result.emplace(function(argument_for<index, argnums...>(arguments, own)...));
        }(std::index_sequence_for<Arguments...>());
        if constexpr (std::derived_from<Result, Array>) return {value};
        else return {value.first};
      },
      primals);
  auto gradients = with_leaves(std::move(chosen), found.data() + 1);
  // NOLINTBEGIN(bugprone-unchecked-optional-access): the function has been called
  if constexpr (sizeof...(argnums) == 1)
    return std::pair(std::move(*result), std::get<0>(std::move(gradients)));
  else return std::pair(std::move(*result), std::move(gradients));
  // NOLINTEND(bugprone-unchecked-optional-access)
}

}  // namespace detail

/// Returns a function that gives the pair of `function`'s result and its gradient, as `grad` has
/// it.
template <std::size_t argnum = 0, std::size_t... more, class Function>
auto value_and_grad(Function function) {
  return [own = std::move(function)](const auto&... arguments) {
    return detail::differentiate<argnum, more...>(own, arguments...);
  };
}

/// Returns a function that gives the gradient of `function` by its first argument. `grad<1>` picks
/// the second, and `grad<0, 1>` gives a tuple of both. Such an argument is an array, or a vector,
/// map or tuple of them, and its gradient has the same form.
///
/// `function` gets copies of those arguments, and returns a real array of rank 0. It may instead
/// return a `std::pair` of that and anything else, which is then paired with the gradient. Throws
/// `ShapeError` or `DTypeError` for another result, and otherwise as `vjp` does.
template <std::size_t argnum = 0, std::size_t... more, class Function>
auto grad(Function function) {
  return [own = std::move(function)](const auto&... arguments) {
    auto both = detail::differentiate<argnum, more...>(own, arguments...);
    if constexpr (std::derived_from<decltype(both.first), Array>) return std::move(both.second);
    else return std::pair(std::move(both.second), std::move(both.first.second));
  };
}

}  // namespace ndfuse
