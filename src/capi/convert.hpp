// Converts between the values of ndfuse_full.h and those of C++, by their types. The generated
// source adds a `Form` for each enum and struct.
#pragma once

#include "capi/call.hpp"
#include "capi/carriers.hpp"
#include "capi/handles.hpp"

namespace ndfuse::capi {

template <class T>
struct Form {};

template <class T>
concept Struct = requires { Form<T>::is_options; } || is_a<T, std::pair>;
template <class T>
concept Number = std::is_arithmetic_v<T> || std::same_as<T, std::byte>;

/// It lasts until the end of the statement.
template <class T>
T& lvalue(T&& value) noexcept {
  return static_cast<T&>(value);
}

/// Whether a C value is all zeros, and so stands for none or for a default.
template <class C>
bool is_absent(const C& given) noexcept {
  if constexpr (requires { given.items; }) return given.items == nullptr && given.count == 0;
  else return given == C{};
}

template <class T, class C>
T from_c(const C& given);

template <class T, class C>
T struct_from_c(const C& given) {
  if constexpr (is_a<T, std::pair>) {
    using Item = typename T::second_type;
    return {from_c<Item>(given.first), from_c<Item>(given.second)};
  } else {
    T value = {};
    Form<T>::read(value, given);
    return value;
  }
}

template <class T, class C>
T number_from_c(C given) {
  if constexpr (std::same_as<T, char>) return choice<char>("ASCII character", given, 0, INT8_MAX);
  else return static_cast<T>(given);
}

template <class T, class C>
T from_c(const C& given) {
  if constexpr (Carried<T>) {
    return Carrier<T>::from(from_c<typename Carrier<T>::Type>(given));
  } else if constexpr (is_a<T, std::optional>) {
    if (is_absent(given)) return none;
    return from_c<typename T::value_type>(given);
  } else if constexpr (requires { requires Form<T>::is_options; }) {
    return struct_from_c<T>(fields_of(given));
  } else if constexpr ((Number<T> || Struct<T>) && std::is_pointer_v<C>) {
    return from_c<T>(*present(given));
  } else if constexpr (Number<T>) {
    return number_from_c<T>(given);
  } else if constexpr (Struct<T>) {
    return struct_from_c<T>(given);
  } else if constexpr (std::is_enum_v<T>) {
    const std::int64_t number = std::int64_t{given} - Form<T>::offset;
    if (std::ranges::count(Form<T>::numbers, number) == 0)
      fail<ArgumentError>(given, " is not a valid ", Form<T>::name);
    return static_cast<T>(number);
  } else if constexpr (std::same_as<T, std::string>) {
    return present(given);
  } else if constexpr (std::same_as<T, Array>) {
    return array_of(given);
  } else if constexpr (std::same_as<T, Scalar>) {
    return scalar_of(given);
  } else if constexpr (std::same_as<T, HeldOperand>) {
    return std::visit([](const auto& value) { return HeldOperand(value); }, value_of(given));
  } else if constexpr (List<T>) {
    T items;
    for (const auto& item : list_of(given.items, given.count))
      append(items, from_c<typename T::value_type>(item));
    return items;
  } else if constexpr (std::is_pointer_v<T>) {
    return given != nullptr ? &given->value : nullptr;
  } else {
    return value_of(given);
  }
}

template <class T, class C>
void read_field(T& field, const C& given) {
  field = from_c<T>(given);
}

template <class T, class C>
void read_option(T& field, const C& given) {
  if (!is_absent(given)) field = from_c<T>(given);
}

template <class T, class Variant, class C>
void read_alternative(Variant& variant, const C& given) {
  if (!is_absent(given)) variant = from_c<T>(given);
}

/// Owns the handles and the memory of a result while it is made, and so frees them if that fails.
class Outputs {
 public:
  template <class T>
  T* memory(std::size_t count) {
    // Null would stand for none, so even an empty list has an address.
    const auto items = std::make_shared<T[]>(std::max<std::size_t>(count, 1));
    memory_.emplace_back(items, items.get());
    return items.get();
  }

  template <class Handle>
  Handle* handle(Handle&& value) {
    auto owner = std::make_unique<Handle>(std::forward<Handle>(value));
    handles_.emplace_back(nullptr, [](void* made) { delete static_cast<Handle*>(made); });
    handles_.back().reset(owner.get());
    return owner.release();
  }

  /// Leaves the handles to the caller, and keeps the memory until the thread's next such result.
  void hand_over() noexcept {
    thread_local std::vector<std::shared_ptr<void>> kept;
    for (auto& each : handles_) static_cast<void>(each.release());  // NOLINT(*-unused-return-value)
    if (!memory_.empty()) kept.swap(memory_);
  }

 private:
  std::vector<std::shared_ptr<void>> memory_;
  std::vector<std::unique_ptr<void, void (*)(void*)>> handles_;
};

template <class C, class Given>
void to_c(C& made, Given&& value, Outputs& outputs) {
  using T = std::remove_cvref_t<Given>;
  using Pointee = std::remove_const_t<std::remove_pointer_t<C>>;
  if constexpr (Carried<T>) {
    to_c(made, Carrier<T>::to(value), outputs);
  } else if constexpr (is_a<T, std::optional>) {
    if (value) to_c(made, *value, outputs);
  } else if constexpr ((Number<T> || Struct<T>) && std::is_pointer_v<C>) {
    auto* const place = outputs.memory<Pointee>(1);
    to_c(*place, value, outputs);
    made = place;
  } else if constexpr (Number<T>) {
    made = static_cast<C>(value);
  } else if constexpr (is_a<T, std::pair>) {
    to_c(made.first, value.first, outputs);
    to_c(made.second, value.second, outputs);
  } else if constexpr (Struct<T>) {
    Form<T>::write(made, value, outputs);
  } else if constexpr (std::is_enum_v<T>) {
    made = static_cast<C>(value) + Form<T>::offset;
  } else if constexpr (std::convertible_to<T, std::string_view>) {
    auto* const letters = outputs.memory<char>(value.size() + 1);
    std::ranges::copy(value, letters);
    made = letters;
  } else if constexpr (List<T>) {
    auto* items = outputs.memory<std::remove_cvref_t<decltype(*made.items)>>(value.size());
    made = {items, std::ssize(value)};
    for (const auto& item : value) to_c(*items++, item, outputs);
  } else {
    made = outputs.handle(Pointee{std::forward<Given>(value)});
  }
}

template <class T, class C, class Variant>
void write_alternative(C& made, const Variant& variant, Outputs& outputs) {
  if (const T* const value = std::get_if<T>(&variant)) to_c(made, *value, outputs);
}

/// Sets the result of a C function.
template <class T, class C>
void give(C& out, T value) {
  Outputs outputs;
  C made = {};
  to_c(made, std::move(value), outputs);
  outputs.hand_over();
  out = made;
}

/// A C++ function that lends its arguments to `callback`. If that has one more parameter than the
/// function is called with, it is for the reply.
template <class... Cs>
auto function_of(ndf_status (*callback)(void*, Cs...), void* user) {
  if (callback == nullptr) throw NullArgument();
  return [callback, user](const auto&... arguments) {
    Outputs lent;
    std::tuple<Cs...> given = {};
    [&]<std::size_t... i>(std::index_sequence<i...>) {
      (to_c(std::get<i>(given), arguments, lent), ...);
    }(std::index_sequence_for<decltype(arguments)...>());
    const auto call = [&] {
      const ndf_status status = std::apply(std::bind_front(callback, user), given);
      if (status != NDF_OK) fail_as_callback_did(status);
    };
    if constexpr (sizeof...(arguments) == sizeof...(Cs)) {
      call();
    } else {
      auto& place = std::get<sizeof...(arguments)>(given);
      std::remove_reference_t<decltype(*place)> reply;
      place = &reply;
      call();
      if (!reply.value) fail<ArgumentError>("a callback returned NDF_OK, and gave no result");
      return std::move(*reply.value);
    }
  };
}

}  // namespace ndfuse::capi
