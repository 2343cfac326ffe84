#pragma once

#include "core/fork.hpp"

namespace ndfuse::devices::cpu {

/// One of ndfuse's optional shared libraries. It is opened for good at first use, from beside this
/// library or from the loader's path.
class Module {
 public:
  /// Does the loading, by calling `load(module)`, and returns what that does.
  using Around = void* (*)(const Module& module);

  /// Each error starts with `need`.
  constexpr Module(const char* file, const char* need, Around around = load) noexcept
      : file_(file), need_(need), around_(around) {}

  /// Throws a `DeviceError` if it cannot be opened.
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
