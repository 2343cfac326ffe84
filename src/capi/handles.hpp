// The handles of ndfuse.h that the generated functions take too.
#pragma once

#include "ndfuse.h"
#include "ndfuse/archive.hpp"
#include "ndfuse/context.hpp"
#include "ndfuse/cuda.hpp"
#include "ndfuse/sparse.hpp"

// NOLINTBEGIN(readability-identifier-naming)
struct ndf_sparse {
  ndfuse::SparseArray value;
};
struct ndf_archive {
  ndfuse::Archive value;
};
struct ndf_context {
  ndfuse::Context value;
};
struct ndf_cuda_jit_options {
  ndfuse::cuda::JitOptions value;
};
struct ndf_cuda_linker {
  ndfuse::cuda::Linker value;
};
struct ndf_cuda_module {
  ndfuse::cuda::Module value;
};
struct ndf_cuda_kernel {
  ndfuse::cuda::Kernel value;
};
// NOLINTEND(readability-identifier-naming)
