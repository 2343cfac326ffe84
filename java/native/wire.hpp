// A generated call crosses JNI as a list of 64-bit words, and so does its result. `Call.java` is
// the other end. The generated source adds a `Form` for each record and class.
#pragma once

#include <bit>
#include <mutex>

#include "capi/carriers.hpp"
#include "jvm.hpp"

namespace ndfuse::jni {

using capi::Carried;
using capi::Carrier;
using capi::is_a;

template <class T>
struct Form {};

/// The `Form` of a class. Only one thread at a time may use an object that `has_lock`.
template <bool locks>
struct Class {
  static constexpr bool has_lock = locks;
};

template <class T>
concept Boxed = requires { Form<T>::has_lock; };

/// A lock that refuses the thread that holds it, as a callback that changed the object in use could
/// crash the call.
class ObjectLock {
 public:
  void lock();
  void unlock() noexcept;

 private:
  std::mutex mutex_;
  std::atomic<std::thread::id> holder_;
};

template <class T>
struct Box : Object {
  explicit Box(T given) : value(std::move(given)) {}

  T value;
  ObjectLock lock;
};

class Wire {
 public:
  /// `objects` has the callbacks that `words` name.
  Wire(JNIEnv* env, std::span<const std::int64_t> words, jobjectArray objects) noexcept
      : env_(env), in_(words), objects_(objects) {}

  bool has_more() const noexcept { return !in_.empty(); }
  const Words& out() const noexcept { return out_; }

  template <class T>
  T read();
  template <class T>
  void write(T value);

  /// A field that Java leaves null keeps its default.
  template <class T>
  void read_field(T& field) {
    if (next() != 0) field = read<T>();
  }

  /// It stays alive, and if need be locked, as long as the wire does.
  template <class T>
  T& object() {
    const auto box = object_of<Box<T>>(next());
    held_.push_back(box);
    if constexpr (Form<T>::has_lock) locks_.emplace_back(box->lock);
    return box->value;
  }

 private:
  std::int64_t next() {
    if (in_.empty()) throw Error("ndfuse's jar and its native library are of different versions");
    return std::exchange(in_, in_.subspan(1)).front();
  }
  std::span<const std::byte> read_bytes();
  void write_bytes(std::span<const std::byte> bytes);
  Scalar read_scalar();
  void write_scalar(const Scalar& value);
  Key read_key();
  GlobalRef read_callback();

  template <class Variant, std::size_t index = 0>
  Variant read_alternative(std::size_t chosen) {
    if constexpr (index + 1 < std::variant_size_v<Variant>) {
      if (chosen != index) return read_alternative<Variant, index + 1>(chosen);
    }
    return Variant(std::in_place_index<index>, read<std::variant_alternative_t<index, Variant>>());
  }

  JNIEnv* env_;
  std::span<const std::int64_t> in_;
  jobjectArray objects_;
  Words out_;
  std::vector<std::shared_ptr<Object>> held_;
  std::vector<std::unique_lock<ObjectLock>> locks_;
};

/// Makes `function` call a Java callback.
template <class Result, class... Parameters>
void bind_callback(std::function<Result(Parameters...)>& function, GlobalRef callback) {
  function = [own = std::move(callback)](Parameters... arguments) {
    Wire request(nullptr, {}, nullptr);
    (request.write(arguments), ...);
    const Upcall call(own.get(), request.out());
    if constexpr (!std::is_void_v<Result>)
      return Wire(call.env(), call.reply(), call.objects()).read<Result>();
  };
}

/// A C++ function that Java can call.
template <class Function>
struct Callable;

template <class Result, class... Parameters>
struct Callable<std::function<Result(Parameters...)>> : Object {
  explicit Callable(std::function<Result(Parameters...)> given) noexcept
      : function(std::move(given)) {}

  void call(Wire& wire) override {
    const std::tuple<std::remove_cvref_t<Parameters>...> arguments{
        wire.read<std::remove_cvref_t<Parameters>>()...};
    wire.write(std::apply(function, arguments));
  }

  std::function<Result(Parameters...)> function;
};

template <class T>
T Wire::read() {
  if constexpr (Carried<T>) {
    return Carrier<T>::from(read<typename Carrier<T>::Type>());
  } else if constexpr (std::same_as<T, double>) {
    return std::bit_cast<double>(next());
  } else if constexpr (std::same_as<T, char>) {
    const std::int64_t code = next();
    if (code > INT8_MAX) throw ArgumentError("a separator must be an ASCII character");
    return static_cast<char>(code);
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    return static_cast<T>(next());
  } else if constexpr (std::same_as<T, std::string>) {
    const auto bytes = read_bytes();
    return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
  } else if constexpr (std::same_as<T, std::vector<std::byte>>) {
    const auto bytes = read_bytes();
    return {bytes.begin(), bytes.end()};
  } else if constexpr (std::same_as<T, Array>) {
    return operand_of(next());
  } else if constexpr (std::same_as<T, Scalar>) {
    return read_scalar();
  } else if constexpr (std::same_as<T, capi::HeldOperand>) {
    return next() != 0 ? T(read<Array>()) : T(read_scalar());
  } else if constexpr (std::same_as<T, Key>) {
    return read_key();
  } else if constexpr (is_a<T, std::optional>) {
    return next() != 0 ? T(read<typename T::value_type>()) : T();
  } else if constexpr (std::is_pointer_v<T>) {
    return next() != 0 ? &object<std::remove_pointer_t<T>>() : nullptr;
  } else if constexpr (is_a<T, std::pair>) {
    if (next() != 2) throw ArgumentError("a pair needs two values");
    return {read<typename T::second_type>(), read<typename T::second_type>()};
  } else if constexpr (capi::List<T>) {
    T items;
    for (std::int64_t left = next(); left > 0; --left)
      capi::append(items, read<typename T::value_type>());
    return items;
  } else if constexpr (is_a<T, std::variant>) {
    return read_alternative<T>(next());
  } else if constexpr (is_a<T, std::function>) {
    T function;
    bind_callback(function, read_callback());
    return function;
  } else if constexpr (Boxed<T>) {
    return object<T>();
  } else {
    T value = {};
    if constexpr (!std::same_as<T, std::monostate>) Form<T>::read(*this, value);
    return value;
  }
}

template <class T>
void Wire::write(T value) {
  if constexpr (Carried<T>) {
    write(Carrier<T>::to(value));
  } else if constexpr (std::same_as<T, double>) {
    out_.push_back(std::bit_cast<std::int64_t>(value));
  } else if constexpr (std::integral<T> || std::is_enum_v<T>) {
    out_.push_back(static_cast<std::int64_t>(value));
  } else if constexpr (std::convertible_to<T, std::string_view> ||
                       std::same_as<T, std::vector<std::byte>>) {
    write_bytes(std::as_bytes(std::span(value)));
  } else if constexpr (std::same_as<T, Array>) {
    out_.push_back(add_slot(std::move(value)));
  } else if constexpr (std::same_as<T, Scalar>) {
    write_scalar(value);
  } else if constexpr (is_a<T, std::optional>) {
    write(value.has_value());
    if (value) write(std::move(*value));
  } else if constexpr (is_a<T, std::pair>) {
    write(2);
    write(value.first);
    write(value.second);
  } else if constexpr (capi::List<T>) {
    write(value.size());
    for (auto& item : value) write(std::move(item));
  } else if constexpr (is_a<T, std::variant>) {
    write(value.index());
    std::visit([&](auto& held) { this->write(std::move(held)); }, value);
  } else if constexpr (is_a<T, std::function>) {
    out_.push_back(add_slot(std::make_shared<Callable<T>>(std::move(value))));
  } else if constexpr (Boxed<T>) {
    out_.push_back(add_slot(std::make_shared<Box<T>>(std::move(value))));
  } else {
    Form<T>::write(*this, value);
  }
}

// The generated source defines these.
using Thunk = void (*)(Wire&);
extern const std::span<const Thunk> thunks;
void write_error(Wire& wire, const Error& error);

}  // namespace ndfuse::jni
