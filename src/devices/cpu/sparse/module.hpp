#pragma once

#include "ir/sparse_job.hpp"

// What the library and its SuiteSparse module agree on. The module throws `std::bad_alloc` if it is
// refused memory, and `std::runtime_error` for any other failure.
namespace ndfuse::devices::cpu::suitesparse_module {

struct Budget {
  void* owner;
  bool (*charge)(void* owner, std::int64_t bytes) noexcept;
  void (*refund)(void* owner, std::int64_t bytes) noexcept;
};

/// As `cpu::make_factors`. The caller owns the result.
using MakeFactors = SparseFactors*(SparseFactors::Kind kind, const Csr& transposed, Budget budget);
/// Runs `order_amd` or `order_metis`.
using Order = void(const SparseJob& job, Budget budget);

inline constexpr const char* make_factors_name = "ndfuse_suitesparse_make_factors";
inline constexpr const char* order_name = "ndfuse_suitesparse_order";

}  // namespace ndfuse::devices::cpu::suitesparse_module
