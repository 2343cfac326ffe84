// The LAPACK routines of a `DenseJob` on many small matrices at once. They rely on the pivots,
// values and `info` that a job writes being contiguous across the batch.
#include "devices/cuda/dense/routines.hpp"
#include "devices/cuda/jobs/steps.hpp"

namespace ndfuse::devices::cuda {
namespace {

void lu(Session& session, const DenseJob& job) {
  const Matrices& x = job.out;
  NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasSgetrfBatched, cublasDgetrfBatched,
                       cublasCgetrfBatched, cublasZgetrfBatched, session.blas(), x.rows,
                       session.addresses_of(x, job.batch), x.leading(), job.values.first(),
                       job.info.first(), job.batch);
}

void lu_solve(Session& session, const DenseJob& job) {
  const Matrices& x = job.out;
  int on_host = 0;
  NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasSgetrsBatched, cublasDgetrsBatched,
                       cublasCgetrsBatched, cublasZgetrsBatched, session.blas(), option(job.trans),
                       x.rows, x.cols, session.addresses_of(job.a, job.batch), job.a.leading(),
                       job.b.first(), session.addresses_of(x, job.batch), x.leading(), &on_host,
                       job.batch);
}

void cholesky(Session& session, const DenseJob& job) {
  const Matrices& x = job.out;
  NDFUSE_CALL_BY_DTYPE(cusolver, job.dtype, cusolverDnSpotrfBatched, cusolverDnDpotrfBatched,
                       cusolverDnCpotrfBatched, cusolverDnZpotrfBatched, session.solver(), lower,
                       x.rows, session.addresses_of(x, job.batch), x.leading(), job.info.first(),
                       job.batch);
}

void eigh(Session& session, const DenseJob& job) {
  const Matrices& x = job.out;
  const cudaDataType type = data_type_of(job.dtype);
  const cudaDataType real_type = data_type_of(real_part(job.dtype));
  std::size_t device_bytes = 0;
  std::size_t host_bytes = 0;
  NDFUSE_CALL(cusolver, cusolverDnXsyevBatched_bufferSize, session.solver(),
              session.solver_parameters(), mode_of(job.vectors), lower, x.cols, type, x.first(),
              x.leading(), real_type, job.values.first(), type, &device_bytes, &host_bytes,
              job.batch);
  NDFUSE_CALL(cusolver, cusolverDnXsyevBatched, session.solver(), session.solver_parameters(),
              mode_of(job.vectors), lower, x.cols, type, x.first(), x.leading(), real_type,
              job.values.first(), type, session.on_device(static_cast<std::int64_t>(device_bytes)),
              device_bytes, session.on_host(static_cast<std::int64_t>(host_bytes)), host_bytes,
              job.info.first(), job.batch);
}

void qr(Session& session, const DenseJob& job) {
  const Matrices& x = job.out;
  int on_host = 0;
  NDFUSE_CALL_BY_DTYPE(cublas, job.dtype, cublasSgeqrfBatched, cublasDgeqrfBatched,
                       cublasCgeqrfBatched, cublasZgeqrfBatched, session.blas(), x.rows, x.cols,
                       session.addresses_of(x, job.batch), x.leading(),
                       session.addresses_of(job.values, job.batch), &on_host, job.batch);
  clear(session.gpu(), {job.info.data, job.info.memory, job.batch * job.info.item});
}

/// `qr_expand` and `qr_apply`, of which NVIDIA's libraries have no batched form.
void reflect(Session& session, const DenseJob& job) {
  const Matrices& x = job.out;
  const bool expands = job.routine == Routine::qr_expand;
  Matrices reflectors = expands ? x : job.a;
  if (expands) {
    const std::int64_t bytes = job.batch * x.batch_stride * x.item;
    reflectors.data = session.on_device(bytes);
    const Gpu::Turn turn(session.gpu());
    NDFUSE_CALL(driver, cuMemcpyDtoDAsync, device_pointer(reflectors.data), device_pointer(x.data),
                bytes, turn.stream());
  }
  run_step(session.gpu(), typed("reflect", job.dtype), job.batch * x.cols,
           {{region_of(x)},
            {region_of(reflectors), region_of(job.b)},
            {x.rows, x.cols, x.leading(), x.batch_stride, job.b.rows, reflectors.leading(),
             reflectors.batch_stride, job.b.batch_stride, expands}});
}

/// Jacobi's method gives all the columns of U, and V in place of its adjoint.
void svd(Session& session, const DenseJob& job) {
  const Matrices& x = job.out;
  const Address u = session.on_device(job.batch * x.rows * x.rows * x.item);
  const Address v = session.on_device(job.batch * x.cols * x.cols * x.item);
  int elements = 0;
  NDFUSE_CALL_BY_DTYPE(cusolver, job.dtype, cusolverDnSgesvdjBatched_bufferSize,
                       cusolverDnDgesvdjBatched_bufferSize, cusolverDnCgesvdjBatched_bufferSize,
                       cusolverDnZgesvdjBatched_bufferSize, session.solver(), mode_of(job.vectors),
                       x.rows, x.cols, x.first(), x.leading(), job.values.first(), u, x.rows, v,
                       x.cols, &elements, session.jacobi_parameters(), job.batch);
  NDFUSE_CALL_BY_DTYPE(cusolver, job.dtype, cusolverDnSgesvdjBatched, cusolverDnDgesvdjBatched,
                       cusolverDnCgesvdjBatched, cusolverDnZgesvdjBatched, session.solver(),
                       mode_of(job.vectors), x.rows, x.cols, x.first(), x.leading(),
                       job.values.first(), u, x.rows, v, x.cols,
                       session.on_device(elements * x.item), elements, job.info.first(),
                       session.jacobi_parameters(), job.batch);
  const auto copy = [&](const Matrices& to, Address squares, bool turns) {
    run_step(
        session.gpu(), typed("copy_columns", job.dtype), job.batch * to.rows * to.cols,
        {{region_of(to)}, {{squares}}, {to.rows, to.cols, to.leading(), to.batch_stride, turns}});
  };
  if (!job.vectors) return;
  copy(job.left, u, false);
  copy(job.right, v, true);
}

using Queue = void (*)(Session&, const DenseJob&);

Queue batched_form_of(const DenseJob& job) {
  constexpr std::int64_t longest_side = 512;
  constexpr std::int64_t longest_jacobi_side = 32;
  const Matrices& x = job.out;
  if (job.batch == 1 || x.rows > longest_side) return nullptr;
  // A call for one matrix takes about as long as one thread takes for this many multiplications.
  constexpr std::int64_t work_of_a_call = 2000;
  const bool qr_gains = x.rows * std::min(x.rows, x.cols) <= work_of_a_call * job.batch;
  switch (job.routine) {
    case Routine::lu: return lu;
    case Routine::lu_solve: return job.b.batch_stride == x.rows ? lu_solve : nullptr;
    case Routine::cholesky: return cholesky;
    case Routine::eigh: return eigh;
    case Routine::qr: return qr_gains ? qr : nullptr;
    case Routine::qr_expand:
    case Routine::qr_apply: return qr_gains ? reflect : nullptr;
    case Routine::svd: return x.rows <= longest_jacobi_side ? svd : nullptr;
    default: return nullptr;
  }
}

}  // namespace

bool queue_batched(Session& session, const DenseJob& job) {
  const Queue queue = batched_form_of(job);
  if (queue != nullptr) queue(session, job);
  return queue != nullptr;
}

}  // namespace ndfuse::devices::cuda
