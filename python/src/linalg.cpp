#include <nanobind/stl/variant.h>

#include "define.hpp"
#include "ndfuse/factors.hpp"

namespace ndfuse::python {

using namespace linalg;

template <>
struct Names<QRMode> {
  static constexpr auto option = "mode";
  static constexpr std::array all = {"reduced", "complete"};
};

template <>
struct Names<MatrixNorm> {
  static constexpr auto option = "ord, if it is not a number,";
  static constexpr std::array all = {"fro", "nuc"};
};

namespace {

constexpr char eig_result[] = "EigResult";
constexpr char eigh_result[] = "EighResult";
constexpr char lstsq_result[] = "LstsqResult";
constexpr char qr_result[] = "QRResult";
constexpr char slogdet_result[] = "SlogdetResult";
constexpr char svd_result[] = "SVDResult";

template <const auto& name, class Pair>
NamedArrays<name> named(const Pair& pair) {
  const auto& [first, second] = pair;
  return {{first, second}};
}

void bind_plain(nb::module_& module, const char* name, Array (*function)(const Array&),
                const char* doc) {
  define(module, name, [function](const Array& x) { return function(x); }, "x"_a, doc);
}

void bind_ranked(nb::module_& module, const char* name, decltype(&pinv) function, const char* doc) {
  define(
      module, name,
      [function](const Array& x, const std::optional<Operand>& rtol) {
        if (!rtol) return function(x, {});
        return rtol->array() != nullptr ? function(x, {*rtol->array()})
                                        : function(x, {rtol->scalar().real()});
      },
      "x"_a, nb::kw_only(), "rtol"_a = nb::none(), doc);
}

void bind_splitting_and_norms(nb::module_& module) {
  define(
      module, "diagonal", [](const Viewed& x, Diagonal offset) { return diagonal(x, {offset.k}); },
      "x"_a, nb::kw_only(), "offset"_a = 0, "A view of a diagonal of each matrix.");
  define(
      module, "trace",
      [](const Array& x, Diagonal offset, std::optional<DType> dtype) {
        return trace(x, {offset.k, dtype});
      },
      "x"_a, nb::kw_only(), "offset"_a = 0, "dtype"_a = nb::none(), "The sum of a diagonal.");
  define(
      module, "outer", [](const Array& x1, const Array& x2) { return outer(x1, x2); }, "x1"_a,
      "x2"_a, "The matrix of all products of two vectors' elements.");
  define(
      module, "cross",
      [](const Array& x1, const Array& x2, std::int64_t axis) { return cross(x1, x2, {axis}); },
      "x1"_a, "x2"_a, nb::kw_only(), "axis"_a = -1, "The cross product of vectors of 3.");
  define(
      module, "matrix_power", [](const Array& x, std::int64_t n) { return matrix_power(x, n); },
      "x"_a, "n"_a, "A power of each matrix, or of its inverse.");
  define(
      module, "dot", [](const Array& a, const Array& b) { return dot(a, b); }, "a"_a, "b"_a,
      "The sums of products over the last axis of `a` and the last but one of `b`, as NumPy's "
      "`dot`.");
  define(
      module, "inner", [](const Array& a, const Array& b) { return inner(a, b); }, "a"_a, "b"_a,
      "The sums of products over the last axes of both.");
  bind_plain(module, "expm", expm, "The matrix exponential.");
  define(
      module, "vector_norm",
      [](const Array& x, const Axes& axis, bool keepdims, double ord) {
        return vector_norm(x, {axis, keepdims, ord});
      },
      "x"_a, nb::kw_only(), "axis"_a = nb::none(), "keepdims"_a = false, "ord"_a = 2,
      "The norm of any order, with no overflow or underflow on the way.");
  define(
      module, "matrix_norm",
      [](const Array& x, bool keepdims, const std::variant<double, std::string>& ord) {
        if (const auto* number = std::get_if<double>(&ord))
          return matrix_norm(x, {keepdims, *number});
        return matrix_norm(x, {keepdims, Converted<MatrixNorm>(std::get<std::string>(ord)).value});
      },
      "x"_a, nb::kw_only(), "keepdims"_a = false, "ord"_a = "fro",
      "The norm of order 'fro', 'nuc', or plus or minus 1, 2 or inf.");
}

void bind_systems(nb::module_& module) {
  define(
      module, "solve", [](const Array& x1, const Array& x2) { return solve(x1, x2); }, "x1"_a,
      "x2"_a, "The `x` of `x1 @ x == x2`. `x2` is a vector only if it has one axis.");
  define(
      module, "solve_triangular",
      [](const Array& a, const Array& b, bool lower, bool unit_diagonal) {
        return solve_triangular(a, b, {lower, unit_diagonal});
      },
      "a"_a, "b"_a, nb::kw_only(), "lower"_a = false, "unit_diagonal"_a = false,
      "As `solve`, with one triangle of `a`.");
  define(
      module, "lstsq",
      [](const Array& a, const Array& b, std::optional<double> rcond) {
        const auto [solution, residuals, rank, values] = lstsq(a, b, {rcond});
        return NamedArrays<lstsq_result>{{solution, residuals, rank, values}};
      },
      "a"_a, "b"_a, "rcond"_a = nb::none(),
      "The least-squares solution of least norm. The rank is judged with the columns scaled "
      "alike.");
  bind_plain(module, "inv", inv, "The inverse.");
  bind_plain(module, "det", det, "The determinant.");
  define(
      module, "slogdet", [](const Array& x) { return named<slogdet_result>(slogdet(x)); }, "x"_a,
      "The determinant's sign, and the logarithm of its modulus.");
  bind_ranked(module, "pinv", pinv, "The pseudo-inverse, within `matrix_rank`'s rank.");
  bind_ranked(module, "matrix_rank", matrix_rank,
              "How many singular values are over `rtol` times the greatest.");
}

void bind_decompositions(nb::module_& module) {
  define(
      module, "cholesky", [](const Array& x, bool upper) { return cholesky(x, {upper}); }, "x"_a,
      nb::kw_only(), "upper"_a = false,
      "The triangular factor of a positive definite matrix, from the same triangle.");
  define(
      module, "qr", [](const Array& x, QRMode mode) { return named<qr_result>(qr(x, {mode})); },
      "x"_a, "mode"_a = "reduced", "Orthonormal columns, and an upper triangle.");
  define(
      module, "eigh",
      [](const Array& x, OptionalArray b) { return named<eigh_result>(b ? eigh(x, *b) : eigh(x)); },
      "x"_a, "b"_a = nb::none(),
      "The ascending eigenvalues and the eigenvectors of a Hermitian matrix, from its lower "
      "triangle. With a positive definite `b`, those of `x @ v == b @ v * w`.");
  define(
      module, "eigvalsh",
      [](const Array& x, OptionalArray b) { return b ? eigvalsh(x, *b) : eigvalsh(x); }, "x"_a,
      "b"_a = nb::none(), "The eigenvalues of `eigh` alone.");
  define(
      module, "eig", [](const Array& x) { return named<eig_result>(eig(x)); }, "x"_a,
      "The complex eigenvalues and eigenvectors of any square matrix.");
  bind_plain(module, "eigvals", eigvals, "The eigenvalues of `eig` alone.");
  define(
      module, "svd",
      [](const Array& x, bool full_matrices) {
        const auto [u, s, vh] = svd(x, {full_matrices});
        return NamedArrays<svd_result>{{u, s, vh}};
      },
      "x"_a, "full_matrices"_a = true, "The singular value decomposition.");
  bind_plain(module, "svdvals", svdvals, "The singular values, descending.");
}

template <class Kind>
void bind_kind(nb::module_& module, const char* name, const char* doc,
               std::initializer_list<std::pair<const char*, Array (Kind::*)() const>> parts) {
  nb::class_<Kind, Factorization> type(module, name, doc);
  define(type, "__init__", [](Kind* self, const Array& a) { new (self) Kind(a); }, "a"_a);
  for (const auto& [part, getter] : parts)
    type.def_prop_ro(part, getter, nb::for_getter(WithoutGil()), "A new array.");
}

void bind_factors(nb::module_& module) {
  nb::class_<Factorization> base(module, "Factorization",
                                 "Matrices that are factored once, to be solved with many times.");
  define(
      base, "solve",
      [](Factorization& self, const Array& b, blas::Transpose trans) {
        return self.solve(b, {trans});
      },
      "b"_a, nb::kw_only(),
      "trans"_a.sig("ndfuse.blas.Transpose.NoTrans") = blas::Transpose::NoTrans,
      "As `solve` with `op(a)`.");
  define(
      base, "slogdet", [](Factorization& self) { return named<slogdet_result>(self.slogdet()); },
      "The determinant's sign, and the logarithm of its modulus.");
  base.def("condition_estimate", &Factorization::condition_estimate, WithoutGil(),
           "The condition number in the 1-norm, from below, for the cost of about ten solves.");
  bind_kind<LU>(module, "LU", "With partial pivoting: `a[permutation] == L @ U`.",
                {{"L", &LU::L}, {"U", &LU::U}, {"permutation", &LU::permutation}});
  bind_kind<Cholesky>(
      module, "Cholesky",
      "Of a positive definite matrix, from its lower triangle: `a == L @ conj(L).mT`.",
      {{"L", &Cholesky::L}});
  bind_kind<LDL>(module, "LDL",
                 "Of a Hermitian matrix, from its lower triangle: "
                 "`a[permutation][:, permutation] == L @ D @ conj(L).mT`.",
                 {{"L", &LDL::L}, {"D", &LDL::D}, {"permutation", &LDL::permutation}});
  bind_kind<QR>(
      module, "QR",
      "Of independent columns: `a == Q @ R`. With more rows, `solve` gives least squares.",
      {{"Q", &QR::Q}, {"R", &QR::R}});
}

}  // namespace

void bind_linalg(nb::module_& module) {
  bind_splitting_and_norms(module);
  bind_systems(module);
  bind_decompositions(module);
  bind_factors(module);
}

}  // namespace ndfuse::python
