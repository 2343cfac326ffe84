// The interface between the library and its SuiteSparse module (modules/suitesparse). The module
// throws `std::bad_alloc` if it is refused memory, and `std::runtime_error` for any other failure.
#pragma once

#include "ir/sparse_jobs.hpp"

namespace ndfuse::devices::cpu::suitesparse_module {

/// How the module charges its allocations to a context. `charge` returns false to refuse one.
struct Budget {
  void* owner;
  bool (*charge)(void* owner, std::int64_t bytes) noexcept;
  void (*refund)(void* owner, std::int64_t bytes) noexcept;
};

/// Does the work of `Backend::make_factors`. The caller owns the result.
using MakeFactors = SparseFactors*(SparseFactors::Kind kind, const Csr& transposed, Budget budget);
/// Orders by AMD or METIS.
using Order = void(const OrderingJob& job, Budget budget);

inline constexpr const char* make_factors_name = "ndfuse_suitesparse_make_factors";
inline constexpr const char* order_name = "ndfuse_suitesparse_order";

}  // namespace ndfuse::devices::cpu::suitesparse_module
