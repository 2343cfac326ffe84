// The LAPACK routines of a `DenseJob`, as a call of cuSOLVER for each matrix. cuSOLVER's
// generic functions (`cusolverDnX...`), which take the dtype as an argument, are used where they
// exist. LU is the exception, since its pivots have to be int32.
#include "devices/cuda/dense/routines.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::devices::cuda {
namespace {

/// Each routine asks how much workspace the first matrix needs, and then reuses that workspace for
/// every matrix of the batch in turn.
class Solver {
 public:
  Solver(Session& session, const DenseJob& job)
      : session_(session),
        job_(job),
        handle_(session.solver()),
        parameters_(session.solver_parameters()),
        type_(data_type_of(job.dtype)),
        real_type_(data_type_of(real_part(job.dtype))),
        m_(job.out.rows),
        n_(job.out.cols),
        ld_(job.out.leading()) {}

  void lu() {
    NDFUSE_CALL_BY_DTYPE(cusolver, job_.dtype, cusolverDnSgetrf_bufferSize,
                         cusolverDnDgetrf_bufferSize, cusolverDnCgetrf_bufferSize,
                         cusolverDnZgetrf_bufferSize, handle_, m_, n_, job_.out.first(), ld_,
                         &elements_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL_BY_DTYPE(cusolver, one.dtype, cusolverDnSgetrf, cusolverDnDgetrf,
                           cusolverDnCgetrf, cusolverDnZgetrf, handle_, m_, n_, one.out.first(),
                           ld_, device_, one.values.first(), info);
    });
  }

  void lu_solve() {
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL_BY_DTYPE(cusolver, one.dtype, cusolverDnSgetrs, cusolverDnDgetrs,
                           cusolverDnCgetrs, cusolverDnZgetrs, handle_, option(one.trans), m_, n_,
                           one.a.first(), one.a.leading(), one.b.first(), one.out.first(), ld_,
                           info);
    });
  }

  void cholesky() {
    NDFUSE_CALL(cusolver, cusolverDnXpotrf_bufferSize, handle_, parameters_, lower, n_, type_,
                job_.out.first(), ld_, type_, &device_bytes_, &host_bytes_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL(cusolver, cusolverDnXpotrf, handle_, parameters_, lower, n_, type_,
                  one.out.first(), ld_, type_, device_, device_bytes_, host_, host_bytes_, info);
    });
  }

  void ldl() {
    NDFUSE_CALL_BY_PRECISION(cusolver, job_.dtype, cusolverDnSsytrf_bufferSize,
                             cusolverDnDsytrf_bufferSize, handle_, n_, job_.out.first(), ld_,
                             &elements_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL_BY_PRECISION(cusolver, one.dtype, cusolverDnSsytrf, cusolverDnDsytrf, handle_,
                               lower, n_, one.out.first(), ld_, one.values.first(), device_,
                               elements_, info);
    });
  }

  void ldl_solve() {
    NDFUSE_CALL(cusolver, cusolverDnXsytrs_bufferSize, handle_, lower, m_, n_, type_,
                job_.a.first(), job_.a.leading(), job_.b.first(), type_, job_.out.first(), ld_,
                &device_bytes_, &host_bytes_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL(cusolver, cusolverDnXsytrs, handle_, lower, m_, n_, type_, one.a.first(),
                  one.a.leading(), one.b.first(), type_, one.out.first(), ld_, device_,
                  device_bytes_, host_, host_bytes_, info);
    });
  }

  void qr() {
    NDFUSE_CALL(cusolver, cusolverDnXgeqrf_bufferSize, handle_, parameters_, m_, n_, type_,
                job_.out.first(), ld_, type_, job_.values.first(), type_, &device_bytes_,
                &host_bytes_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL(cusolver, cusolverDnXgeqrf, handle_, parameters_, m_, n_, type_, one.out.first(),
                  ld_, type_, one.values.first(), type_, device_, device_bytes_, host_, host_bytes_,
                  info);
    });
  }

  void qr_expand() {
    NDFUSE_CALL_BY_DTYPE(cusolver, job_.dtype, cusolverDnSorgqr_bufferSize,
                         cusolverDnDorgqr_bufferSize, cusolverDnCungqr_bufferSize,
                         cusolverDnZungqr_bufferSize, handle_, m_, n_, job_.b.rows,
                         job_.out.first(), ld_, job_.b.first(), &elements_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL_BY_DTYPE(cusolver, one.dtype, cusolverDnSorgqr, cusolverDnDorgqr,
                           cusolverDnCungqr, cusolverDnZungqr, handle_, m_, n_, one.b.rows,
                           one.out.first(), ld_, one.b.first(), device_, elements_, info);
    });
  }

  void qr_apply() {
    const cublasOperation_t adjoint = is_complex(job_.dtype) ? CUBLAS_OP_C : CUBLAS_OP_T;
    NDFUSE_CALL_BY_DTYPE(cusolver, job_.dtype, cusolverDnSormqr_bufferSize,
                         cusolverDnDormqr_bufferSize, cusolverDnCunmqr_bufferSize,
                         cusolverDnZunmqr_bufferSize, handle_, CUBLAS_SIDE_LEFT, adjoint, m_, n_,
                         job_.b.rows, job_.a.first(), job_.a.leading(), job_.b.first(),
                         job_.out.first(), ld_, &elements_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL_BY_DTYPE(cusolver, one.dtype, cusolverDnSormqr, cusolverDnDormqr,
                           cusolverDnCunmqr, cusolverDnZunmqr, handle_, CUBLAS_SIDE_LEFT, adjoint,
                           m_, n_, one.b.rows, one.a.first(), one.a.leading(), one.b.first(),
                           one.out.first(), ld_, device_, elements_, info);
    });
  }

  void eigh() {
    const cusolverEigMode_t mode = mode_of(job_.vectors);
    NDFUSE_CALL(cusolver, cusolverDnXsyevd_bufferSize, handle_, parameters_, mode, lower, n_, type_,
                job_.out.first(), ld_, real_type_, job_.values.first(), type_, &device_bytes_,
                &host_bytes_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL(cusolver, cusolverDnXsyevd, handle_, parameters_, mode, lower, n_, type_,
                  one.out.first(), ld_, real_type_, one.values.first(), type_, device_,
                  device_bytes_, host_, host_bytes_, info);
    });
  }

  void eig() {
    const cusolverEigMode_t mode = mode_of(job_.vectors);
    NDFUSE_CALL(cusolver, cusolverDnXgeev_bufferSize, handle_, parameters_, mode_of(false), mode,
                n_, type_, job_.out.first(), ld_, type_, job_.values.first(), type_, nullptr, n_,
                type_, job_.right.first(), n_, type_, &device_bytes_, &host_bytes_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL(cusolver, cusolverDnXgeev, handle_, parameters_, mode_of(false), mode, n_, type_,
                  one.out.first(), ld_, type_, one.values.first(), type_, nullptr, n_, type_,
                  one.right.first(), n_, type_, device_, device_bytes_, host_, host_bytes_, info);
    });
  }

  void svd() {
    // LAPACK's letters: 'A' for all the vectors, 'S' for the first min(m, n), and 'N' for none.
    const signed char right = job_.vectors ? 'S' : 'N';
    const signed char left = job_.left.cols > n_ ? 'A' : right;
    NDFUSE_CALL(cusolver, cusolverDnXgesvd_bufferSize, handle_, parameters_, left, right, m_, n_,
                type_, job_.out.first(), ld_, real_type_, job_.values.first(), type_,
                job_.left.first(), m_, type_, job_.right.first(), n_, type_, &device_bytes_,
                &host_bytes_);
    for_each([&](const DenseJob& one, Address info) {
      NDFUSE_CALL(cusolver, cusolverDnXgesvd, handle_, parameters_, left, right, m_, n_, type_,
                  one.out.first(), ld_, real_type_, one.values.first(), type_, one.left.first(), m_,
                  type_, one.right.first(), n_, type_, device_, device_bytes_, host_, host_bytes_,
                  info);
    });
  }

 private:
  void allocate() {
    if (elements_ < 0)
      fail<ShapeError>(job_.about().name, ": the workspace for ", m_, " by ", n_,
                       " is past cuSOLVER's 32-bit integers");
    device_ =
        session_.on_device(static_cast<std::int64_t>(device_bytes_) + (elements_ * job_.out.item));
    host_ = session_.on_host(static_cast<std::int64_t>(host_bytes_));
  }

  template <class Call>
  void for_each(const Call& call) {
    allocate();
    // In a routine that reports no fault of a matrix, `info` only repeats what the status says of
    // the arguments. It then goes to scratch.
    const Address unread = job_.about().sets_info ? Address{} : session_.on_device(sizeof(int));
    for (std::int64_t i = 0; i < job_.batch; ++i) {
      const DenseJob one = job_.only(i);
      call(one, job_.about().sets_info ? one.info.first() : unread);
    }
  }

  Session& session_;
  const DenseJob& job_;
  cusolverDnHandle_t handle_;
  cusolverDnParams_t parameters_;
  cudaDataType type_;
  cudaDataType real_type_;
  std::int64_t m_;
  std::int64_t n_;
  std::int64_t ld_;
  /// The size of the workspace. The functions for one dtype give it in `elements_`, and the generic
  /// ones in `device_bytes_` and `host_bytes_`.
  int elements_ = 0;
  std::size_t device_bytes_ = 0;
  std::size_t host_bytes_ = 0;
  Address device_;
  Address host_;
};

}  // namespace

void queue_solver(Session& session, const DenseJob& job) {
  Solver solver(session, job);
  switch (job.routine) {
    case Routine::lu: return solver.lu();
    case Routine::cholesky: return solver.cholesky();
    case Routine::ldl: return solver.ldl();
    case Routine::qr: return solver.qr();
    case Routine::eigh: return solver.eigh();
    case Routine::eig: return solver.eig();
    case Routine::svd: return solver.svd();
    case Routine::lu_solve: return solver.lu_solve();
    case Routine::ldl_solve: return solver.ldl_solve();
    case Routine::qr_expand: return solver.qr_expand();
    default: return solver.qr_apply();
  }
}

}  // namespace ndfuse::devices::cuda
