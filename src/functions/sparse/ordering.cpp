#include "functions/sparse/assembly.hpp"
#include "functions/sparse/selection.hpp"
#include "functions/sparse/systems.hpp"
#include "ndfuse/joining.hpp"
#include "ndfuse/sparse_direct.hpp"

namespace ndfuse::sparse {

Array ordering(const SparseArray& a, Ordering method) {
  return composed("ordering", {a.data()}, [&] {
    require_square("ordering", a);
    if (method > Ordering::metis)
      fail<ArgumentError>("there is no ordering ", static_cast<int>(method));
    const std::int64_t n = a.shape(0);
    const SparseArray edges = selected(a.tocoo(), a.row() != a.col()).to_device({});
    if (edges.nnz() == 0) return positions(a.device(), {n}, {1});
    const Assembly both_ways(n, n, concat({edges.row(), edges.col()}),
                             concat({edges.col(), edges.row()}));
    const StoredCsr graph(*both_ways.pattern(), {}, int64);
    const Array order = empty({n}, {int64, Device{}});
    using Kind = SparseJob::Kind;
    constexpr std::array kinds = {Kind::order_rcm, Kind::order_amd, Kind::order_metis};
    run({.kind = kinds[static_cast<std::size_t>(method)],
         .a = graph.view(),
         .out = operand_of(order)},
        {});
    return on_device(order, a.device());
  });
}

}  // namespace ndfuse::sparse
