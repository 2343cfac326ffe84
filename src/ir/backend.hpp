#pragma once

#include "core/context.hpp"
#include "core/interruption.hpp"
#include "elementwise/kernel.hpp"
#include "ir/program.hpp"

namespace ndfuse::ir {

/// The means for one run of a program.
struct Execution {
  /// Pays for the scratch.
  ContextState& payer;
  /// Gives the threads, stream and settings.
  ContextState& governor;
  /// Null if the pass may not stop part-way, as it writes to stored arrays.
  Interruption* interruption = nullptr;
  /// If it is not null, the back end says here how it ran the program.
  std::string* choices = nullptr;
};

/// Runs programs on one device.
class Backend {
 public:
  Backend() = default;
  Backend(const Backend&) = delete;
  Backend& operator=(const Backend&) = delete;
  virtual ~Backend() = default;

  /// If it throws, it has written nothing, or has been interrupted.
  virtual void run(const Program& program, const Execution& execution) const = 0;

  /// Kernels that give the same bits as `run`, for arrays too small to be worth a program.
  virtual const ops::KernelTable& kernels() const = 0;

  /// The same for a reduction in the style of rows, over adjacent rows. False if it has none.
  virtual bool reduce_rows(ops::Reduction /*reduction*/, DType /*dtype*/, std::byte* /*out*/,
                           const std::byte* /*in*/, std::int64_t /*rows*/,
                           std::int64_t /*cols*/) const {
    return false;
  }
  virtual std::string_view name() const = 0;
};

}  // namespace ndfuse::ir
