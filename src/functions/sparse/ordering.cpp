// `ordering`, which makes the symmetric graph of a matrix on the host, and invokes `Reorder` on it.
#include "functions/sparse/assembly.hpp"
#include "functions/sparse/selection.hpp"
#include "functions/sparse/systems.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sparse_direct.hpp"

namespace ndfuse::sparse {

Array ordering(const SparseArray& a, Ordering method) {
  return invoke("ordering", {a.data()}, [&] {
    const autodiff::Untraced scope;
    require_square("ordering", a);
    if (method > Ordering::metis)
      fail<ArgumentError>("there is no ordering ", static_cast<int>(method));
    const std::int64_t n = a.shape(0);
    const SparseArray edges = selected(a.tocoo(), a.row() != a.col()).to_device({});
    if (edges.nnz() == 0) return positions(a.device(), {n}, {1});
    const Assembly both_ways(n, n, concat({edges.row(), edges.col()}),
                             concat({edges.col(), edges.row()}));
    const StoredCsr graph = stored_csr(*both_ways.pattern(), {}, int64);
    using enum ir::OrderingJob::Method;
    const Reorder reorder{method == Ordering::rcm ? rcm : (method == Ordering::amd ? amd : metis)};
    return on_device(invoke(reorder, graph), a.device());
  });
}

}  // namespace ndfuse::sparse
