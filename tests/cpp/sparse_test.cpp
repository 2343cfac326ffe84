// The C++ surface of sparse arrays. Their values are tested from Python.
#include "support.hpp"

namespace ndfuse::test {
namespace {

using namespace sparse;

SparseArray example() {
  return csr_array(asarray({5.0, -2.0, 4.0, 1.0}), {asarray({0, 0, 1, 2}), asarray({2, 2, 0, 1})});
}

TEST(Sparse, OperatorsAndFunctions) {
  const SparseArray a = example();
  const Array dense = asarray({{0.0, 0.0, 3.0}, {4.0, 0.0, 0.0}, {0.0, 1.0, 0.0}});
  EXPECT_EQ(a.kind(), ArrayKind::sparse);
  EXPECT_EQ(SparseArray().shape(), Shape({0, 0}));
  EXPECT_TRUE(same_bits(abs(-a).toarray(), dense));
  EXPECT_TRUE(same_bits(((2 * a) + (a.T() / 2)).toarray(), (2 * dense) + (dense.T() / 2)));
  EXPECT_TRUE(same_bits(dense - a, zeros({3, 3})));
  EXPECT_TRUE(same_bits(matmul(a, a).toarray(), matmul(dense, dense)));
  EXPECT_TRUE(
      same_bits(a(slice(1, none), slice(0, 2)).toarray(), dense(slice(1, none), slice(0, 2))));
  EXPECT_EQ(values(sum(a, {.axis = 0})), std::vector({4.0, 1.0, 3.0}));
  EXPECT_ERROR(ArgumentError, sparse::apply(Op::cos, a), "cos", "0 to 0");
}

TEST(Sparse, EachSolverGivesBackWhatItCharged) {
  Tenant tenant;
  {
    const SparseArray a = example() + (eye_array(3) * 9);
    const SparseArray gram = matmul(a.T(), a);
    const Array x = asarray({1.0, 2.0, 3.0});
    for (Factorization factors :
         {cholesky(gram), lu(gram), lu(gram, {Method::umfpack}), qr(gram)}) {
      factors.refactor(gram * 2);
      EXPECT_TRUE(is_close(factors.solve(matmul(gram, x)), x / 2, 1e-14))
          << to_string(factors.method());
    }
    const auto times = [&](const Array& v) { return matmul(a, v); };
    const IterativeResult result = gmres(times, times(x), {.rtol = 1e-14, .M = ilu0(a)});
    EXPECT_TRUE(result.converged && is_close(result.solution, x, 1e-13));
    EXPECT_EQ(ordering(a, Ordering::metis).size(), 3);
  }
  EXPECT_EQ(tenant.context.device_counter(), 0);
}

TEST(Sparse, ThreadsShareAPatternWhileItWorksOutItsTranspose) {
  for (int round = 0; round < rounds(20); ++round) {
    const SparseArray a = example().tocoo();
    on_threads(4, [&](int /*thread*/) {
      EXPECT_EQ(values(matmul(a.T(), ones({3}))), std::vector({4.0, 1.0, 3.0}));
    });
  }
}

TEST(Sparse, OneElementScalingPrintingAndProducts) {
  const Array dense = reshape(asarray({2.0, 0.0, 1.0, 3.0}), {2, 2});
  for (const SparseArray& a :
       {sparse::csr_array(dense), sparse::csc_array(dense), sparse::coo_array(dense)}) {
    a *= 2;
    EXPECT_EQ(a(-1, 0).item<double>(), 2);
    EXPECT_EQ(a(0, 1).item<double>(), 0);
    EXPECT_ERROR(IndexingError, a(0, 2), "(0, 2)");
    EXPECT_EQ(values(nd::matmul(a, ones({2}))), (std::vector<double>{4, 8}));
    EXPECT_TRUE(to_string(a).ends_with("(1, 1)  6.0"));
  }
}

}  // namespace
}  // namespace ndfuse::test
