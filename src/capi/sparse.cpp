// The C functions that make, convert and multiply sparse arrays.
#include "capi/handles.hpp"

#include "capi/call.hpp"

using namespace ndfuse;
using namespace ndfuse::capi;

namespace {

SparseFormat format_of(ndf_sparse_format format) {
  return choice<SparseFormat>("ndf_sparse_format", format, NDF_CSR, NDF_COO);
}

}  // namespace

void ndf_sparse_free(ndf_sparse* x) { delete x; }

ndf_status ndf_sparse_from_dense(ndf_sparse_format format, const ndf_array* dense,
                                 ndf_sparse** out) {
  return make(out, [&] { return sparse::coo_array(array_of(dense)).asformat(format_of(format)); });
}

ndf_status ndf_sparse_from_parts(ndf_sparse_format format, const ndf_array* data,
                                 const ndf_array* first, const ndf_array* second, int64_t n_rows,
                                 int64_t n_cols, ndf_sparse** out) {
  return make(out, [&] {
    const Array values = array_of(data);
    const Array a = array_of(first);
    const Array b = array_of(second);
    const sparse::ShapeOptions options = {Shape{n_rows, n_cols}};
    if (format_of(format) == SparseFormat::coo) return sparse::coo_array(values, {a, b}, options);
    return format == NDF_CSR ? sparse::csr_array(values, a, b, options)
                             : sparse::csc_array(values, a, b, options);
  });
}

ndf_status ndf_sparse_parts(const ndf_sparse* x, ndf_array** data, ndf_array** first,
                            ndf_array** second) {
  return make_each({data, first, second}, [&] {
    const SparseArray& a = value_of(x);
    return a.format() == SparseFormat::coo ? std::array{a.data(), a.row(), a.col()}
                                           : std::array{a.data(), a.indices(), a.indptr()};
  });
}

ndf_status ndf_sparse_describe(const ndf_sparse* x, ndf_sparse_info* info) {
  return run([&] {
    const SparseArray& a = value_of(x);
    ndf_sparse_info own = {0,
                           NDF_CSR + static_cast<int>(a.format()),
                           from_dtype(a.dtype()),
                           {a.shape(0), a.shape(1)},
                           a.nnz(),
                           {}};
    to_string(a.device()).copy(own.device, sizeof own.device - 1);
    write_fields(info, own);
  });
}

ndf_status ndf_sparse_with_data(const ndf_sparse* x, const ndf_array* data, ndf_sparse** out) {
  return make(out, [&] { return value_of(x).with_data(array_of(data)); });
}

ndf_status ndf_sparse_asformat(const ndf_sparse* x, ndf_sparse_format format, ndf_sparse** out) {
  return make(out, [&] { return value_of(x).asformat(format_of(format)); });
}

ndf_status ndf_sparse_to_device(const ndf_sparse* x, const char* device, ndf_sparse** out) {
  return make(out, [&] { return value_of(x).to_device(parse_device(present(device))); });
}

ndf_status ndf_sparse_transpose(const ndf_sparse* x, ndf_sparse** out) {
  return make(out, [&] { return value_of(x).T(); });
}

ndf_status ndf_sparse_toarray(const ndf_sparse* x, ndf_array** out) {
  return make(out, [&] { return value_of(x).toarray(); });
}

ndf_status ndf_sparse_add(const ndf_sparse* x1, const ndf_sparse* x2, ndf_sparse** out) {
  return make(out, [&] { return value_of(x1) + value_of(x2); });
}

ndf_status ndf_sparse_matmul(const ndf_sparse* x1, const ndf_sparse* x2, ndf_sparse** out) {
  return make(out, [&] { return sparse::matmul(value_of(x1), value_of(x2)); });
}

ndf_status ndf_sparse_matmul_dense(const ndf_sparse* x1, const ndf_array* x2, ndf_array** out) {
  return make(out, [&] { return sparse::matmul(value_of(x1), array_of(x2)); });
}
