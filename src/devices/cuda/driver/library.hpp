// The one way in which NVIDIA's libraries are opened and called: `NDFUSE_CALL` and `NDFUSE_TRY`.
// Only their headers are needed to build, since each library is opened by its first call.
#pragma once

#include <atomic>
#include <cstdint>
#include <string>
#include <type_traits>

#include "core/log.hpp"
#include "core/text.hpp"
#include "devices/cuda/driver/toolkit.hpp"

namespace ndfuse::devices::cuda {

/// One shared library, such as cuBLAS.
class Library {
 public:
  /// `describe` turns one of its status codes into words. Status 0 is success.
  constexpr Library(Component component, std::string (*describe)(int)) noexcept
      : component_(component), describe_(describe) {}

  /// The address of a function. Throws a `DeviceError` if the library or the function is missing.
  void* symbol(const char* name);
  /// Loads `file` from this library's folder, if it is there, so that this library can later open
  /// it by its bare name.
  void preload_beside(const std::string& file);
  std::string describe(int status) const { return describe_(status); }

 private:
  void* open();

  Component component_;
  std::string (*describe_)(int);
  std::atomic<void*> handle_ = nullptr;
};

/// The status code of one call into a library, with what is needed to word an error.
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

/// Whether this process was forked from one that had used CUDA. CUDA does not work in such a child.
bool is_lost_to_fork() noexcept;
/// Makes `is_lost_to_fork` true in the children that are forked from now on.
void note_use_of_driver() noexcept;

/// Runs `cleanup` for a destructor: an error is logged, not thrown. Does nothing if
/// `is_lost_to_fork()`.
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

/// An argument as the trace log shows it.
template <class T>
std::string describe_argument(T value) {
  if constexpr (std::is_pointer_v<T>)
    return describe_address(reinterpret_cast<std::uintptr_t>(value));
  else if constexpr (std::is_class_v<T>) return "{...}";
  else if constexpr (std::is_floating_point_v<T>) return std::to_string(value);
  else return std::to_string(static_cast<std::int64_t>(value));
}

/// The function that one call site calls. Its address is looked up at the first call, and kept.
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
/// first turn the name into the versioned one, such as `cublasCreate_v2`.
// NOLINTBEGIN(bugprone-macro-parentheses): it is a call
#define NDFUSE_TRY(library, function, ...)                                                \
  []() -> auto& {                                                                         \
    static constinit ::ndfuse::devices::cuda::detail::Entry<decltype(function)> entry = { \
        NDFUSE_QUOTE(function)};                                                          \
    return entry;                                                                         \
  }()(library __VA_OPT__(, ) __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)

/// Calls a function as `NDFUSE_TRY` does, and throws a `DeviceError` if it fails.
#define NDFUSE_CALL(...) NDFUSE_TRY(__VA_ARGS__).check()
