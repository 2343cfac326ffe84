#include <nanobind/stl/complex.h>

#include "ndfuse/sparse_direct.hpp"
#include "ndfuse/sparse_eigen.hpp"
#include "sparse.hpp"

namespace ndfuse::python {

using namespace sparse;

template <>
struct Names<Ordering> {
  static constexpr auto option = "method";
  static constexpr std::array all = {"rcm", "amd", "metis"};
};

template <>
struct Names<Method> {
  static constexpr auto option = "method";
  static constexpr std::array all = {"cholmod", "klu",         "umfpack",
                                     "spqr",    "cusolver_sp", "cusolver_rf"};
};

namespace {

using Sparse = const SparseArray&;
using blas::Transpose;

constexpr char eig_nearest_result[] = "EigNearestResult";
constexpr char lstsq_result[] = "SparseLstsqResult";
constexpr char slogdet_result[] = "SlogdetResult";

/// `given` must outlive the result.
std::function<Array(const Array&)> function_from(nb::handle given) {
  return [given](const Array& x) {
    const GilAcquire locked;
    return array_from(given(Array(x)), {.device = x.device()});
  };
}

/// `given` must outlive the result.
LinearOperator operator_from(nb::handle given) {
  if (nb::isinstance<LinearOperator>(given)) return nb::cast<LinearOperator>(given);
  if (PyCallable_Check(given.ptr()) != 0) return function_from(given);
  if (!looks_sparse(given)) return array_from(given);
  const SparseArray matrix = Converted<SparseArray>({given}).value;
  const GilRelease unlocked;
  return matrix;
}

std::optional<Array> array_or_none(const std::optional<ArrayLike>& given) {
  return given ? std::optional(given->array()) : none;
}

/// Only GMRES has a `Restart`.
template <class... Restart>
void bind_iterative(nb::module_& module, const std::string& name, decltype(&cg) method,
                    const char* doc) {
  const std::string signature = "def " + name +
                                "(a: ndfuse._typing.OperatorLike, b: ndfuse._typing.ArrayLike, x0: "
                                "ndfuse._typing.ArrayLike | None = None, *, "
                                "rtol: float = 1e-5, atol: float = 0.0, maxiter: int | None = "
                                "None, M: ndfuse._typing.OperatorLike | None = None" +
                                (sizeof...(Restart) > 0 ? ", restart: int = 20" : "") +
                                ") -> ndfuse.results.IterativeResult";
  module.def(
      name.c_str(),
      [method](nb::handle a, ArrayLike b, std::optional<ArrayLike> x0, double rtol, double atol,
               std::optional<std::int64_t> maxiter, nb::handle preconditioner, Restart... restart) {
        const LinearOperator matrix = operator_from(a);
        const Array right = b.array();
        const IterativeOptions options = {
            array_or_none(x0),
            rtol,
            atol,
            maxiter,
            preconditioner.is_none() ? none : std::optional(operator_from(preconditioner)),
            restart...};
        const auto [solution, iterations, residual, converged] = [&] {
          const GilRelease unlocked;
          return method(matrix, right, options);
        }();
        return nb::module_::import_("ndfuse.results")
            .attr("IterativeResult")(solution, iterations, residual, converged);
      },
      "a"_a, "b"_a, "x0"_a = nb::none(), nb::kw_only(), "rtol"_a = 1e-5, "atol"_a = 0.0,
      "maxiter"_a = nb::none(), "M"_a = nb::none(), ("restart"_a = Restart{20})...,
      nb::sig(signature.c_str()), doc);
}

template <class T>
std::optional<T> attribute_of(nb::handle object, const char* name) {
  T value;
  return nb::try_cast(nb::getattr(object, name, nb::none()), value) ? std::optional(value) : none;
}

/// A sparse or dense matrix, or else an object like SciPy's `LinearOperator`.
struct MatrixOrOperator {
  explicit MatrixOrOperator(nb::handle given) {
    if (looks_sparse(given)) {
      matrix = Converted<SparseArray>({given}).value;
    } else if (nb::hasattr(given, "matvec")) {
      shape = attribute_of<Shape>(given, "shape").value_or(shape);
      dtype = attribute_of<DType>(given, "dtype").value_or(dtype);
      if (shape.size() != 2) throw ShapeError("an operator needs a shape of two extents");
      matvec = given.attr("matvec");
      rmatvec = nb::getattr(given, "rmatvec", nb::none());
    } else {
      const Array dense = array_from(given);
      const GilRelease unlocked;
      matrix = csr_array(dense);
    }
  }

  std::optional<SparseArray> matrix;
  Shape shape;
  DType dtype = float64;
  nb::object matvec;
  nb::object rmatvec;
};

using Count = std::optional<std::int64_t>;

/// An unknown name gives a value past the last, so that each solver lists the names that it takes.
Which which_from(const std::string& name) {
  constexpr std::array names = {"LM", "SM", "LA", "SA", "BE", "LR", "SR", "LI", "SI"};
  return static_cast<Which>(std::ranges::find(names, name) - names.begin());
}

void bind_eigs(nb::module_& module, const std::string& name, bool is_hermitian, const char* doc) {
  const std::string signature = "def " + name +
                                "(A: typing.Any, k: int = 6, M: typing.Any = None, sigma: complex "
                                "| None = None, which: str = 'LM', "
                                "v0: ndfuse._typing.ArrayLike | None = None, ncv: int | None = "
                                "None, maxiter: int | None = None, "
                                "tol: float = 0.0, return_eigenvectors: bool = True, *, OPinv: "
                                "ndfuse._typing.OperatorLike | None = None) -> typing.Any";
  module.def(
      name.c_str(),
      [=](nb::handle given, std::int64_t k, nb::handle mass,
          std::optional<std::complex<double>> sigma, const std::string& which,
          const std::optional<ArrayLike>& v0, Count ncv, Count maxiter, double tol,
          bool return_eigenvectors, nb::handle inverse) {
        const MatrixOrOperator a(given);
        const EigsOptions options = {
            k,
            mass.is_none() ? none : MatrixOrOperator(mass).matrix,
            sigma,
            which_from(which),
            array_or_none(v0),
            ncv,
            maxiter,
            tol,
            inverse.is_none() ? none : std::optional(operator_from(inverse))};
        if (!mass.is_none() && !options.M) throw ArgumentError(name + ": M must be a matrix");
        if (!a.matrix && a.shape[0] != a.shape[1])
          throw ShapeError(name + ": the operator is not square");
        const auto [values, vectors] = [&] {
          const GilRelease unlocked;
          if (a.matrix) return is_hermitian ? eigsh(*a.matrix, options) : eigs(*a.matrix, options);
          const LinearOperator product = function_from(a.matvec);
          return is_hermitian ? eigsh(product, a.shape[0], a.dtype, options)
                              : eigs(product, a.shape[0], a.dtype, options);
        }();
        return return_eigenvectors ? nb::make_tuple(values, vectors) : nb::cast(values);
      },
      "A"_a, "k"_a = 6, "M"_a = nb::none(), "sigma"_a = nb::none(), "which"_a = "LM",
      "v0"_a = nb::none(), "ncv"_a = nb::none(), "maxiter"_a = nb::none(), "tol"_a = 0.0,
      "return_eigenvectors"_a = true, nb::kw_only(), "OPinv"_a = nb::none(),
      nb::sig(signature.c_str()), doc);
}

void bind_svds(nb::module_& module) {
  module.def(
      "svds",
      [](nb::handle given, std::int64_t k, Count ncv, double tol, const std::string& which,
         const std::optional<ArrayLike>& v0, Count maxiter, bool return_singular_vectors) {
        const MatrixOrOperator a(given);
        const SvdsOptions options = {k, ncv, tol, which_from(which), array_or_none(v0), maxiter};
        if (!a.matrix && a.rmatvec.is_none())
          throw ArgumentError("svds: an operator needs rmatvec");
        const auto [u, s, vh] = [&] {
          const GilRelease unlocked;
          return a.matrix ? svds(*a.matrix, options)
                          : svds(function_from(a.matvec), function_from(a.rmatvec), a.shape,
                                 a.dtype, options);
        }();
        return return_singular_vectors ? nb::make_tuple(u, s, vh) : nb::cast(s);
      },
      "A"_a, "k"_a = 6, "ncv"_a = nb::none(), "tol"_a = 0.0, "which"_a = "LM", "v0"_a = nb::none(),
      "maxiter"_a = nb::none(), "return_singular_vectors"_a = true,
      nb::sig("def svds(A: typing.Any, k: int = 6, ncv: int | None = None, tol: float = 0.0, "
              "which: str = 'LM', "
              "v0: ndfuse._typing.ArrayLike | None = None, maxiter: int | None = None, "
              "return_singular_vectors: bool = True) -> typing.Any"),
      "`u, s, vh` for the `k` largest singular values of `A`, ascending, with SciPy's arguments. "
      "`A` is a matrix, or an "
      "object with `shape`, `dtype`, `matvec` and `rmatvec`.");
}

void bind_factorization(nb::module_& module) {
  nb::class_<Factorization> type(
      module, "Factorization",
      "The factors of a sparse matrix, which can be made again for new values.");
  type.def_prop_ro(
          "method", [](const Factorization& self) { return to_string(self.method()); },
          nb::for_getter(WithoutGil()), "The library's name, such as 'klu'.")
      .def_prop_ro("is_usable", &Factorization::is_usable, nb::for_getter(WithoutGil()),
                   "False after a `refactor` that failed, and until one works.")
      .def_prop_ro("repivot_count", &Factorization::repivot_count, nb::for_getter(WithoutGil()),
                   "How often LU has had to choose its pivots anew.")
      .def("condition_estimate", &Factorization::condition_estimate, WithoutGil(),
           "The condition number in the 1-norm, from below.");
  define(
      type, "solve",
      [](Factorization& self, const Array& b, Transpose trans) { return self.solve(b, {trans}); },
      "b"_a, nb::kw_only(), "trans"_a.sig("ndfuse.blas.Transpose.NoTrans") = Transpose::NoTrans,
      "`inv(op(a)) @ b`, for a vector or a matrix.");
  define(
      type, "slogdet",
      [](Factorization& self) {
        const auto [sign, logarithm] = self.slogdet();
        return NamedArrays<slogdet_result>{{sign, logarithm}};
      },
      "The determinant's sign, and the logarithm of its modulus.");
  define(
      type, "refactor", [](Factorization& self, Sparse a) { self.refactor(a); }, "a"_a,
      "Factors new values at the same places, with the analysis and, while they are good, the "
      "pivots that it has.");
  define(
      type, "solve_batch",
      [](Factorization& self, const Array& data, const Array& b, Transpose trans) {
        return self.solve_batch(data, b, {trans});
      },
      "data"_a, "b"_a, nb::kw_only(),
      "trans"_a.sig("ndfuse.blas.Transpose.NoTrans") = Transpose::NoTrans,
      "Refactors and solves for each row of values in `data`. `b` is one vector, or a batch.");
}

}  // namespace

void bind_sparse_solvers(nb::module_& module) {
  bind_factorization(module);
  bind_eigs(
      module, "eigsh", true,
      "`k` eigenvalues of the Hermitian `A`, ascending, and their vectors as columns, with SciPy's "
      "arguments. `A` is a matrix, or an object with `shape`, `dtype` and `matvec`.");
  bind_eigs(
      module, "eigs", false,
      "As `eigsh`, for any square `A`. The results are complex, and the most wanted come first.");
  bind_svds(module);
  const auto of_matrix = [&](const char* name, auto* function, const char* doc) {
    define(module, name, [function](Sparse a) { return function(a); }, "a"_a, doc);
  };
  of_matrix("factorize", factorize,
            "`cholesky` if the matrix is Hermitian and positive definite, and otherwise `lu`.");
  of_matrix("cholesky", cholesky,
            "The factors of a positive definite matrix, from its lower triangle.");
  of_matrix("qr", qr, "The factors of a matrix of full rank, for least squares or least norm.");
  define(
      module, "lu",
      [](Sparse a, const std::optional<std::string>& method) {
        return lu(a, {method ? std::optional(Converted<Method>(*method).value) : none});
      },
      "a"_a, "method"_a = nb::none(),
      "By 'klu' or 'umfpack'. By default, KLU if the factors will be as sparse as a circuit's.");
  define(
      module, "solve", [](Sparse a, const Array& b) { return solve(a, b); }, "a"_a, "b"_a,
      "The `x` of `a @ x == b`, by a direct method. It has a gradient, and raises `LinAlgError` "
      "for a singular matrix. To solve many times, use `factorize`.");
  define(
      module, "lstsq",
      [](Sparse a, const Array& b) {
        const auto [solution, residuals, rank] = lstsq(a, b);
        return NamedArrays<lstsq_result>{{solution, residuals, rank}};
      },
      "a"_a, "b"_a,
      "A least-squares solution. If the rank is not full, it uses only so many columns.");
  define(
      module, "eig_nearest",
      [](Sparse a, const Scalar& shift, double tol, std::int64_t maxiter) {
        const auto [value, vector] = eig_nearest(a, shift, {tol, maxiter});
        return NamedArrays<eig_nearest_result>{{value, vector}};
      },
      "a"_a, "shift"_a, nb::kw_only(), "tol"_a = EigNearestOptions().tol,
      "maxiter"_a = EigNearestOptions().maxiter,
      "The eigenvalue that is nearest to `shift`, and its vector.");
  define(
      module, "ordering", [](Sparse a, Ordering method) { return ordering(a, method); }, "a"_a,
      "method"_a, "A new order for the rows and columns, by 'rcm', 'amd' or 'metis'.");

  nb::class_<LinearOperator> type(module, "LinearOperator",
                                  "A preconditioner, which can be called.");
  define(type, "__call__", [](LinearOperator& self, const Array& x) { return self(x); }, "x"_a);
  of_matrix("jacobi", jacobi, "The preconditioner that divides by the diagonal.");
  of_matrix("ilu0", ilu0, "The preconditioner that solves with LU factors that have no fill.");
  bind_iterative(module, "cg", cg,
                 "Conjugate gradients, for a positive definite matrix or function `a` and "
                 "preconditioner `M`.");
  bind_iterative(module, "bicgstab", bicgstab,
                 "BiCGSTAB, for a matrix or function `a` and preconditioner `M`.");
  bind_iterative<std::int64_t>(
      module, "gmres", gmres,
      "Restarted GMRES, for a matrix or function `a` and preconditioner `M`.");
}

}  // namespace ndfuse::python
