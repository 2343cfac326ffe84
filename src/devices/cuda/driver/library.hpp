#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>

#include "core/log.hpp"
#include "core/text.hpp"

// The one way in which NVIDIA's libraries are opened and called. Only their headers are needed to
// build: each library is opened by its first call.
namespace ndfuse::devices::cuda {

class Library {
 public:
  /// `remedy` says how to get it. `describe` names a status, of which 0 is success.
  constexpr Library(const char* file, const char* remedy, std::string (*describe)(int)) noexcept
      : file_(file), remedy_(remedy), describe_(describe) {}

  /// Throws a `DeviceError` that says what is missing.
  void* symbol(const char* name);
  /// Loads a library from this one's folder, if it is there, for this one to find by its bare name.
  void preload_beside(const std::string& file);
  std::string describe(int status) const { return describe_(status); }

 private:
  void* open();

  const char* file_;
  const char* remedy_;
  std::string (*describe_)(int);
  std::atomic<void*> handle_ = nullptr;
};

/// What a call returned.
struct [[nodiscard]] Status {
  int code;
  const char* function;
  const Library* library;

  /// Such as "cuInit failed: CUDA_ERROR_NO_DEVICE (100)".
  std::string message() const;
  /// Throws a `DeviceError` unless the call succeeded.
  void check() const {
    if (code != 0) fail_with_message();
  }

 private:
  [[noreturn]] void fail_with_message() const;
};

/// CUDA does not work in the child of a process that has used it.
bool is_lost_to_fork() noexcept;
void note_use_of_driver() noexcept;

/// Runs what a destructor has to, and logs what it cannot throw.
template <class Cleanup>
void clean_up(const Cleanup& cleanup) noexcept {
  if (is_lost_to_fork()) return;
  try {
    cleanup();
  } catch (const std::exception& error) {
    if (logs(LogLevel::error)) log(LogLevel::error, error.what());
  }
}

namespace detail {

std::string describe_address(std::uintptr_t address);

template <class T>
std::string describe_argument(T value) {
  if constexpr (std::is_pointer_v<T>)
    return describe_address(reinterpret_cast<std::uintptr_t>(value));
  else if constexpr (std::is_class_v<T>) return "{...}";
  else if constexpr (std::is_floating_point_v<T>) return std::to_string(value);
  else return std::to_string(static_cast<std::int64_t>(value));
}

/// One call site's function.
template <class Signature>
struct Entry;

template <class Result, class... Parameters>
struct Entry<Result(Parameters...)> {
  const char* name;
  std::atomic<Result (*)(Parameters...)> function = nullptr;

  Status operator()(Library& library, Parameters... arguments) {
    if (function == nullptr)
      function = reinterpret_cast<Result (*)(Parameters...)>(library.symbol(name));
    const Status status = {static_cast<int>(function.load()(arguments...)), name, &library};
    if (logs(LogLevel::trace)) {
      std::string listed;
      ((listed += text(listed.empty() ? "" : ", ", describe_argument(arguments))), ...);
      log(LogLevel::trace, text(name, '(', listed, ") = ", status.code));
    }
    return status;
  }
};

}  // namespace detail
}  // namespace ndfuse::devices::cuda

#define NDFUSE_QUOTE(name) #name

/// Calls a function that the library's header declares, and gives its `Status`. The header's macros
/// turn the name into the versioned one first.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a call
#define NDFUSE_TRY(library, function, ...)                                                \
  []() -> auto& {                                                                         \
    static constinit ::ndfuse::devices::cuda::detail::Entry<decltype(function)> entry = { \
        NDFUSE_QUOTE(function)};                                                          \
    return entry;                                                                         \
  }()(library __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

/// The same, and throws if it fails.
#define NDFUSE_CALL(...) NDFUSE_TRY(__VA_ARGS__).check()
