#pragma once

#include <memory>

#include "ir/backend.hpp"
#include "ir/sparse_job.hpp"

namespace ndfuse::devices::cpu {

void run_sparse(const SparseJob& job, const Execution& execution);

/// SuiteSparse's, of the matrix whose columns are the rows of `transposed`, with int64 indices. All
/// its memory is charged to `payer`, which must outlive it.
std::unique_ptr<SparseFactors> make_factors(SparseFactors::Kind kind, const Csr& transposed,
                                            ContextState& payer);
/// As their own, but a refusal of memory is a `MemoryLimitError`.
std::optional<SparseFactors::Determinant> determinant_of(SparseFactors& factors);

}  // namespace ndfuse::devices::cpu
