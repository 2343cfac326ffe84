#pragma once

#include <memory>

#include "ir/sparse_job.hpp"

// cusolverSp and cusolverRf, which NVIDIA has deprecated. Nothing else knows of them. `matrix` is
// on `device`, with int32 indices. `payer` is charged for their scratch, and must outlive them.
namespace ndfuse::devices::cuda {

/// Cholesky, or QR with no fewer rows than columns, in the order given.
std::unique_ptr<SparseFactors> make_staged_factors(Device device, bool is_cholesky,
                                                   const Csr& matrix, ContextState& payer);

/// Real LU with the pivots and the pattern of `factors`, which are those of `on_host`.
std::unique_ptr<SparseFactors> make_refactoring(Device device, const Csr& matrix,
                                                const Csr& on_host, const PlainLu& factors,
                                                ContextState& payer);

}  // namespace ndfuse::devices::cuda
