// Opens the modules that link OpenBLAS, FFTW and SuiteSparse, when a job first needs one.
#pragma once

#include "core/fork.hpp"

namespace ndfuse::devices::cpu {

/// One of ndfuse's optional shared libraries. It is opened at first use, from this library's folder
/// or else from the loader's path, and is never closed.
class Module {
 public:
  /// A wrapper for a module that needs special care as it loads. It calls `load(module)`, and
  /// returns the handle that `load` gives.
  using Around = void* (*)(const Module& module);

  /// `need` starts each error message, and says which feature needs the module.
  constexpr Module(const char* file, const char* need, Around around = load) noexcept
      : file_(file), need_(need), around_(around) {}

  /// Returns the handle from `dlopen`. Throws a `DeviceError` if the module cannot be opened.
  void* open();
  /// A symbol of the module, or of a library that it links.
  void* symbol(const char* name);

  static void* load(const Module& module);

 private:
  const char* file_;
  const char* need_;
  Around around_;
  Lazy<void> handle_;
};

}  // namespace ndfuse::devices::cpu
