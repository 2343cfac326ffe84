// The C handle of a sparse array, which the sparse, solver and file functions share.
#pragma once

#include "ndfuse.h"
#include "ndfuse/sparse.hpp"

// NOLINTNEXTLINE(readability-identifier-naming)
struct ndf_sparse {
  ndfuse::SparseArray value;
};
