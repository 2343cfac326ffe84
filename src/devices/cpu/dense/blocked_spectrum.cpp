// Large real eigh and svd: reduce the matrix to tridiagonal or bidiagonal form by reflectors, solve
// that problem, and apply the reflectors to its vectors. LAPACK does the last stage 32 reflectors
// at a time, with copies on one thread, and takes over twice as long for it.
#include <lapacke.h>

#include <cmath>
#include <cstring>

#include "devices/cpu/dense/blocked.hpp"
#include "devices/cpu/dense/openblas.hpp"

namespace ndfuse::devices::cpu {
namespace {

constexpr int layout = LAPACK_COL_MAJOR;
/// How many reflectors are applied at once. This also sizes sytrd's workspace, so it is at least
/// LAPACK's block size.
constexpr std::int64_t group = 96;

class Spectrum {
 public:
  Spectrum(const DenseJob& job, const Kernels& kernels, const Team& team)
      : job_(job),
        dtype_(job.dtype),
        a_(job.out),
        n_(a_.cols),
        copy_(kernels.copy(a_.item)),
        team_(team),
        vectors_(scratch((3 + 8) * n_)) {}

  int eigh() {
    const Buffer work = scratch(n_ * (n_ + group + 4));
    const Buffer basis = scratch(n_ * n_);
    const Matrices z = matrix_at(basis.data(), dtype_, n_, n_);
    const std::int64_t length = work.bytes() / a_.item;
    {
      const BlasThreads threads(blas_threads_for(job_, team_));
      NDFUSE_BY_PRECISION(dtype_, LAPACKE_ssytrd_work, LAPACKE_dsytrd_work, layout, 'L', n_,
                          a_.first(), a_.leading(), job_.values.first(), vector(0), vector(1),
                          Address{work.data()}, length);
      const int info = NDFUSE_BY_PRECISION(dtype_, LAPACKE_sstedc_work, LAPACKE_dstedc_work, layout,
                                           'I', n_, job_.values.first(), vector(0), z.first(), n_,
                                           Address{work.data()}, length, vector(3), 8 * n_);
      if (info != 0) return info;
    }
    reflect(a_.block(1, 0, n_ - 1, n_ - 1), 1, z.block(1, 0, n_ - 1, n_));
    copy(a_, z);
    return 0;
  }

  int svd() {
    const Matrices& u = job_.left;
    const Matrices& vh = job_.right;
    bidiagonalise(a_, {job_.values.first(), vector(0), vector(1), vector(2)}, team_);
    {
      const Buffer work = scratch(n_ * ((3 * n_) + 4));
      const BlasThreads threads(blas_threads_for(job_, team_));
      if (u.rows > n_) set_identity(u, 'A');
      const int info = NDFUSE_BY_PRECISION(dtype_, LAPACKE_sbdsdc_work, LAPACKE_dbdsdc_work, layout,
                                           'U', 'I', n_, job_.values.first(), vector(0), u.first(),
                                           u.leading(), vh.first(), vh.leading(), nullptr, nullptr,
                                           Address{work.data()}, vector(3));
      if (info != 0) return info;
    }
    reflect(a_, 1, u);
    reflect(a_.block(0, 1, n_ - 1, n_ - 1).transposed(), 2,
            vh.block(0, 1, n_, n_ - 1).transposed());
    return 0;
  }

 private:
  Buffer scratch(std::int64_t elements) const {
    return {team_.execution.payer, elements * a_.item};
  }

  /// A part of `vectors_`, in units of `n_` elements: 0 is the off-diagonal, 1 and 2 are the scales
  /// of two sets of reflectors, and from 3 on is LAPACK's integer workspace.
  Address vector(std::int64_t index) const { return {vectors_.data() + (index * n_ * a_.item)}; }

  void copy(const Matrices& to, const Matrices& from) const {
    const auto patch = [](const Matrices& x) {
      return Patch{x.data, x.col_stride * x.item, x.row_stride * x.item};
    };
    copy_(patch(to), patch(from), to.cols, to.rows);
  }

  /// Writes the identity's upper triangle, or with 'A', all of it.
  void set_identity(const Matrices& x, char uplo) const {
    NDFUSE_BY_PRECISION(dtype_, LAPACKE_slaset_work, LAPACKE_dlaset_work, layout, uplo, x.rows,
                        x.cols, 0, 1, x.first(), x.leading());
  }

  /// `c = H[0] @ H[1] @ ... @ c`, for the reflectors under the diagonal of `stored`, whose scales
  /// are `vector(scales)`. It runs on OpenBLAS's threads, as they still spin after the calls before
  /// it.
  void reflect(const Matrices& stored, std::int64_t scales, const Matrices& c) const {
    const Buffer own = scratch(group * (c.rows + group + (2 * c.cols)));
    for (std::int64_t first = (stored.cols - 1) / group * group; first >= 0; first -= group) {
      team_.throw_if_interrupted();
      const BlasThreads threads(blas_threads_for(job_, team_));
      const std::int64_t count = std::min(group, stored.cols - first);
      const Matrices part = c.block(first, 0, c.rows - first, c.cols);
      const Matrices v = matrix_at(own.data(), dtype_, part.rows, count);
      const Matrices t = matrix_at(v.at(0, count), dtype_, count, count);
      const Matrices w = matrix_at(t.at(0, count), dtype_, count, part.cols);
      const Matrices tw = matrix_at(w.at(0, part.cols), dtype_, count, part.cols);
      copy(v, stored.block(first, first, part.rows, count));
      set_identity(v, 'U');
      std::memset(t.data, 0, count * count * t.item);
      NDFUSE_BY_PRECISION(dtype_, LAPACKE_slarft_work, LAPACKE_dlarft_work, layout, 'F', 'C',
                          v.rows, count, v.first(), v.rows,
                          Address{static_cast<std::byte*>(vector(scales)) + (first * c.item)},
                          t.first(), count);
      multiply_add(dtype_, 1, v.transposed(), part, 0, w);
      multiply_add(dtype_, 1, t, w, 0, tw);
      multiply_add(dtype_, -1, v, tw, 1, part);
    }
  }

  const DenseJob& job_;
  DType dtype_;
  const Matrices& a_;
  std::int64_t n_;
  CopyKernel copy_;
  const Team& team_;
  Buffer vectors_;
};

/// Whether the largest magnitude in `a` is in a range a little narrower than the one that LAPACK's
/// drivers scale a matrix into.
template <class T>
bool is_well_scaled(const Matrices& a) {
  const T highest = std::numeric_limits<T>::epsilon() / std::sqrt(std::numeric_limits<T>::min());
  int too_high = 0;
  int high_enough = 0;
  for (std::int64_t col = 0; col < a.cols; ++col) {
    const auto* const column = reinterpret_cast<const T*>(a.at(0, col));
    for (std::int64_t row = 0; row < a.rows; ++row) {
      too_high |= static_cast<int>(std::fabs(column[row]) > highest);
      high_enough |= static_cast<int>(std::fabs(column[row]) > 1 / highest);
    }
  }
  return too_high == 0 && high_enough != 0;
}

}  // namespace

std::optional<int> blocked_spectrum(const DenseJob& job, const Kernels& kernels, const Team& team) {
  if (!(job.dtype == float32 ? is_well_scaled<float> : is_well_scaled<double>)(job.out)) return {};
  Spectrum spectrum(job, kernels, team);
  return job.routine == Routine::eigh ? spectrum.eigh() : spectrum.svd();
}

}  // namespace ndfuse::devices::cpu
