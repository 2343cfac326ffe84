// Operators, elementwise functions, reductions and products.
#include "sparse.hpp"

namespace ndfuse::python {
namespace {

using Sparse = const SparseArray&;

void bind_operators(nb::class_<SparseArray>& type) {
  const auto bind = [&](const char* name, auto function) {
    define(type, name, function, nb::is_operator());
  };
  bind("__add__", [](SparseArray& a, Sparse b) { return a + b; });
  bind("__add__", [](SparseArray& a, const Array& b) { return a + b; });
  bind("__radd__", [](SparseArray& b, Sparse a) { return a + b; });
  bind("__radd__", [](SparseArray& b, const Array& a) { return a + b; });
  bind("__sub__", [](SparseArray& a, Sparse b) { return a - b; });
  bind("__sub__", [](SparseArray& a, const Array& b) { return a - b; });
  bind("__rsub__", [](SparseArray& b, Sparse a) { return a - b; });
  bind("__rsub__", [](SparseArray& b, const Array& a) { return a - b; });
  bind("__mul__", [](SparseArray& a, Sparse b) { return a * b; });
  for (const char* name : {"__mul__", "__rmul__"})
    bind(name, [](SparseArray& a, const Operand& b) { return a * b; });
  bind("__truediv__", [](SparseArray& a, const Operand& b) { return a / b; });
  bind("__pow__", [](SparseArray& a, const Scalar& exponent) { return sparse::pow(a, exponent); });
  bind("__matmul__", [](SparseArray& a, Sparse b) { return sparse::matmul(a, b); });
  bind("__matmul__", [](SparseArray& a, const Array& b) { return sparse::matmul(a, b); });
  bind("__rmatmul__", [](SparseArray& b, Sparse a) { return sparse::matmul(a, b); });
  bind("__rmatmul__", [](SparseArray& b, const Array& a) { return sparse::matmul(a, b); });
  type.def("__neg__", &sparse::negative, WithoutGil()).def("__abs__", &sparse::abs, WithoutGil());
  type.def("conj", &sparse::conj, WithoutGil(), "The conjugate.");
}

}  // namespace

void bind_sparse_functions(nb::module_& module, nb::class_<SparseArray>& type) {
  bind_operators(type);
  const auto of_one = [&](const char* name, SparseArray (*function)(Sparse), const char* doc) {
    define(module, name, [function](Sparse x) { return function(x); }, "x"_a, doc);
  };
#define NDFUSE_BIND(name) of_one(#name, sparse::name, "As the dense one, of the stored values.");
  NDFUSE_DETAIL_ZERO_PRESERVING(NDFUSE_BIND)
#undef NDFUSE_BIND
  of_one("eliminate_zeros", sparse::eliminate_zeros, "A copy without the stored zeros.");
  define(
      module, "pow", [](Sparse x, const Scalar& exponent) { return sparse::pow(x, exponent); },
      "x"_a, "exponent"_a, "For an exponent above 0.");

  for (const auto& [name, function, doc] :
       {std::tuple("zero_rows", &sparse::zero_rows,
                   "A copy in which these rows are 0, but for `diagonal` on the diagonal."),
        std::tuple(
            "zero_rows_columns", &sparse::zero_rows_columns,
            "As `zero_rows`, and for the same columns too, which keeps a matrix symmetric.")}) {
    define(
        module, name,
        [function](Sparse a, const Array& rows, const Scalar& diagonal) {
          return function(a, rows, diagonal);
        },
        "a"_a, "rows"_a, "diagonal"_a = 1, doc);
  }

  using Reduction = std::pair<const char*, decltype(&sparse::sum)>;
  for (const auto& [name, function] : {Reduction{"sum", sparse::sum},
                                       {"mean", sparse::mean},
                                       {"min", sparse::min},
                                       {"max", sparse::max},
                                       {"count_nonzero", sparse::count_nonzero}}) {
    const auto reduce = [function](Sparse x, OptionalAxisArgument axis) {
      return function(x, {axis});
    };
    const char* const doc = "Over all elements, stored or not.";
    define(module, name, reduce, "x"_a, "axis"_a = nb::none(), doc);
    define(type, name, reduce, "axis"_a = nb::none(), doc);
  }
  for (const auto& [name, function] : {std::pair{"tril", &sparse::tril}, {"triu", &sparse::triu}}) {
    define(
        module, name, [function](Sparse x, Diagonal k) { return function(x, {k.k}); }, "x"_a,
        "k"_a = 0, "A copy of one triangle.");
  }
  define(
      module, "take",
      [](Sparse x, const Array& indices, std::int64_t axis) {
        return sparse::take(x, indices, {axis});
      },
      "x"_a, "indices"_a, "axis"_a = 0, "The rows or columns at `indices`.");
  define(
      module, "kron", [](Sparse a, Sparse b) { return sparse::kron(a, b); }, "a"_a, "b"_a,
      "The Kronecker product.");
  define(
      module, "matmul", [](Sparse x1, Sparse x2) { return sparse::matmul(x1, x2); }, "x1"_a, "x2"_a,
      "Of two sparse matrices.");
  define(
      module, "matmul", [](Sparse x1, const Array& x2) { return sparse::matmul(x1, x2); }, "x1"_a,
      "x2"_a, "With a dense vector or matrix on the right.");
  define(
      module, "matmul", [](const Array& x1, Sparse x2) { return sparse::matmul(x1, x2); }, "x1"_a,
      "x2"_a, "With a dense vector or matrix on the left.");
  using namespace blas;
  define(
      module, "solve_triangular",
      [](Sparse a, const Array& b, bool lower, bool unit_diagonal) {
        return sparse::solve_triangular(a, b, {lower, unit_diagonal});
      },
      "a"_a, "b"_a, nb::kw_only(), "lower"_a = false, "unit_diagonal"_a = false,
      "`inv(t) @ b`, for one triangle `t` of `a`.");
  define(
      module, "trsm",
      [](Sparse a, Array& b, Uplo uplo, Transpose trans, Diag diag) {
        sparse::trsm(a, b, {uplo, trans, diag});
      },
      "a"_a, "b"_a, nb::kw_only(), "uplo"_a.sig("ndfuse.blas.Uplo.Lower") = Uplo::Lower,
      "trans"_a.sig("ndfuse.blas.Transpose.NoTrans") = Transpose::NoTrans,
      "diag"_a.sig("ndfuse.blas.Diag.NonUnit") = Diag::NonUnit,
      "`b = inv(op(t)) @ b`, for one triangle `t` of `a`.");
}

}  // namespace ndfuse::python
