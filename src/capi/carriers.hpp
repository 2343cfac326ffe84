// What the generated layers of C and Java share. They convert only standard types, so each of the
// small classes that make C++ calls pleasant has a *carrier*: a standard type that stands for it.
#pragma once

#include <algorithm>
#include <variant>

#include "capi/substitutes.hpp"

namespace ndfuse::capi {

/// An `Operand` that owns its array.
struct HeldOperand {
  template <class T>
    requires std::convertible_to<T, Scalar> || std::same_as<T, Array>
  HeldOperand(T given)
      : value(std::in_place_type<std::conditional_t<std::same_as<T, Array>, Array, Scalar>>,
              std::move(given)) {}

  operator Operand() const {
    return std::visit([](const auto& held) { return Operand(held); }, value);
  }

  std::variant<Scalar, Array> value;
};

inline std::vector<Operand> operands_of(const std::vector<HeldOperand>& held) {
  return {held.begin(), held.end()};
}

template <class T>
std::vector<T> vector_of(std::span<const T> items) {
  return {items.begin(), items.end()};
}

template <class T>
struct Carrier {};

template <class T>
concept Carried = requires { typename Carrier<T>::Type; };

/// For a class that C++ makes from its carrier unasked.
template <class T, class From>
struct Converted {
  using Type = From;
  static T from(Type carrier) { return T(std::move(carrier)); }
};

template <>
struct Carrier<nn::PerAxis> : Converted<nn::PerAxis, Dims> {};
template <>
struct Carrier<random::Size> : Converted<random::Size, std::optional<Dims>> {};
template <>
struct Carrier<LimitLike> : Converted<LimitLike, MemoryLimit> {};

template <>
struct Carrier<std::filesystem::path> {
  using Type = std::string;
  static std::filesystem::path from(const Type& name) {
    if (name.find('\0') != Type::npos) throw ArgumentError("a path cannot hold a NUL character");
    return name;
  }
};

template <>
struct Carrier<Axes> {
  using Type = std::optional<Dims>;
  static Axes from(const Type& axes) { return axes ? Axes(*axes) : Axes(); }
};

template <>
struct Carrier<Device> {
  using Type = std::string;
  static Device from(const Type& name) { return parse_device(name); }
  static Type to(Device device) { return to_string(device); }
};

template <>
struct Carrier<cuda::KernelArgument> {
  using Type = HeldOperand;
  static cuda::KernelArgument from(const Type& operand) {
    if (const auto* const array = std::get_if<Array>(&operand.value)) return *array;
    return {std::get<Scalar>(operand.value), none};
  }
};

template <class T, template <class...> class Template>
inline constexpr bool is_a = false;
template <class... Parts, template <class...> class Template>
inline constexpr bool is_a<Template<Parts...>, Template> = true;

template <class T>
concept List = std::same_as<T, Dims> || is_a<T, std::vector> || is_a<T, std::map>;

template <List Items, class Item>
void append(Items& items, Item&& item) {
  if constexpr (is_a<Items, std::map>) items.insert(std::forward<Item>(item));
  else items.push_back(std::forward<Item>(item));
}

}  // namespace ndfuse::capi
