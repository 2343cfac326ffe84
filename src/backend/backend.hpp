#pragma once

#include "backend/program.hpp"
#include "core/context.hpp"
#include "ops/kernel.hpp"

namespace ndfuse::backend {

/// Runs programs on one device.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// Takes scratch and threads from `context`. If it throws, it has written nothing.
  virtual void run(const Program& program, ContextState& context) const = 0;

  /// Kernels that give the same bits as `run`, for arrays too small to be worth a program.
  virtual const ops::KernelTable& kernels() const = 0;

  virtual std::string_view name() const = 0;
};

}  // namespace ndfuse::backend
