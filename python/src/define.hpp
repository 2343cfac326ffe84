#pragma once

#include <nanobind/stl/vector.h>

#include <algorithm>
#include <vector>

#include "bindings.hpp"

// Binds functions that are written in the library's own types. Their arguments are converted with
// the GIL held, and they run without it unless they are brief.
namespace ndfuse::python {

/// Specialise with `option`, the argument's name, and `all`, the enumerators' names in order.
template <class Enum>
struct Names;

template <>
struct Names<ArrayKind> {
  static constexpr auto option = "kind";
  static constexpr std::array all = {"dense", "empty", "sparse", "compressed"};
};

template <class Enum>
const char* name_of(Enum value) {
  return Names<Enum>::all.at(static_cast<std::size_t>(value));
}

/// An argument of type `T`, made from one of type `Given`.
template <class T>
struct Converted {
  using Given = T;
  explicit Converted(Given given) : value(std::move(given)) {}
  T value;
};

/// The `self` of a method.
template <class T>
struct Converted<T&> {
  using Given = T&;
  explicit Converted(Given given) : value(given) {}
  T& value;
};

template <class T>
struct Converted<const T&> : Converted<T> {
  using Converted<T>::Converted;
};

/// An array that the function only reads.
template <>
struct Converted<Array> {
  using Given = ArrayLike;
  explicit Converted(Given given) : value(given.values()) {}
  Array value;
};

template <>
struct Converted<Array&> {
  using Given = Destination;
  explicit Converted(Given given) : value(array_of(given.object)) {}
  Array value;
};

/// An array of which the function may return a view.
struct Viewed : Array {};

template <>
struct Converted<Viewed> {
  using Given = ArrayLike;
  explicit Converted(Given given) : value{given.array()} {}
  Viewed value;
};

template <>
struct Converted<Operand> {
  using Given = ArrayLike;
  explicit Converted(Given given) : held(given), value(held.operand()) {}
  Argument held;
  Operand value;
};

template <>
struct Converted<Scalar> {
  using Given = ArrayLike;
  explicit Converted(Given given) : value(number_from(given)) {}
  Scalar value;
};

template <>
struct Converted<Axes> {
  using Given = std::optional<Dims>;
  explicit Converted(const Given& given) : value(axes_from(given)) {}
  Axes value;
};

template <>
struct Converted<std::optional<Device>> {
  using Given = DeviceLike;
  explicit Converted(Given given) : value(given.device()) {}
  std::optional<Device> value;
};

template <class T>
  requires std::same_as<typename Converted<T>::Given, ArrayLike>
struct Converted<std::optional<T>> {
  using Given = std::optional<ArrayLike>;
  explicit Converted(Given given) {
    if (given) value = held.emplace(*given).value;
  }
  std::optional<Converted<T>> held;
  std::optional<T> value;
};

template <>
struct Converted<std::vector<Array>> {
  using Given = nb::typed<nb::iterable, ArrayLike>;
  explicit Converted(const nb::handle given) {
    for (const nb::handle item : given) value.push_back(ArrayLike{item}.values());
  }
  std::vector<Array> value;
};

template <class Enum>
  requires requires { Names<Enum>::all; }
struct Converted<Enum> {
  using Given = std::string;
  explicit Converted(const Given& given) {
    const auto& all = Names<Enum>::all;
    const auto found = std::ranges::find(all, given);
    value = static_cast<Enum>(found - all.begin());
    if (found != all.end()) return;
    std::string message = std::string(Names<Enum>::option) + " must be one of ";
    for (const char* name : all) message.append("'").append(name).append("', ");
    throw ArgumentError(message + "not '" + given + "'");
  }
  Enum value;
};

/// The number of a diagonal. Any integer will do, since all those past 64 bits miss the matrix.
struct Diagonal {
  std::int64_t k = 0;
};

/// A result that is a tuple of arrays.
struct Arrays {
  std::vector<Array> items;
};

/// A result that is the named tuple `name` of `ndfuse.results`.
template <const auto& name>
struct NamedArrays {
  std::vector<Array> items;
};

template <class Function, class Result, class... Parameters>
auto converting(Function function, Result (Function::* /*call*/)(Parameters...) const) {
  // A view stays an array at rank 0 too.
  using Kept = std::conditional_t<std::same_as<Result, View>, Array, Computed>;
  using Returned = std::conditional_t<std::derived_from<Result, Array>, Kept, Result>;
  // NOLINTNEXTLINE(performance-unnecessary-value-param): most conversions take theirs over
  return [function](Converted<Parameters>::Given... given) -> Returned {
    return [&](Converted<Parameters>&&... arguments) -> Returned {
      const MaybeWithoutGil unlocked;
      if constexpr (std::same_as<Returned, Computed>) return {function(arguments.value...)};
      else return function(arguments.value...);
    }(Converted<Parameters>(std::forward<decltype(given)>(given))...);
  };
}

/// As `scope.def`, for a module or a class.
template <class Scope, class Function, class... Extra>
void define(Scope& scope, const char* name, Function function, const Extra&... extra) {
  scope.def(name, converting(function, &Function::operator()), extra...);
}

using OptionalAxisArgument = std::optional<std::int64_t>;
using OptionalArray = const std::optional<Array>&;

}  // namespace ndfuse::python

namespace nanobind::detail {

template <>
struct type_caster<ndfuse::python::Diagonal> {
  NB_TYPE_CASTER(ndfuse::python::Diagonal, const_name("int"))

  bool from_python(handle given, std::uint8_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    value.k = PyNumber_AsSsize_t(given.ptr(), nullptr);
    const bool converted = PyErr_Occurred() == nullptr;
    PyErr_Clear();
    return converted;
  }
};

template <>
struct type_caster<ndfuse::python::Arrays> {
  NB_TYPE_CASTER(ndfuse::python::Arrays,
                 const_name("tuple[") + make_caster<ndfuse::Array>::Name + const_name(", ...]"))

  static handle from_cpp(const Value& arrays, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    return nanobind::tuple(cast(arrays.items)).release();
  }
};

template <const auto& name>
struct type_caster<ndfuse::python::NamedArrays<name>> {
  NB_TYPE_CASTER(ndfuse::python::NamedArrays<name>,
                 const_name("ndfuse.results.") + const_name(name))

  static handle from_cpp(const Value& arrays, rv_policy /*policy*/, cleanup_list* /*cleanup*/) {
    list items;
    for (const ndfuse::Array& x : arrays.items) items.append(ndfuse::python::new_result(x));
    return module_::import_("ndfuse.results").attr(name)(*items).release();
  }
};

}  // namespace nanobind::detail
