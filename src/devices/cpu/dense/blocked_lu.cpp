// LU of a large matrix, a panel of columns at a time. Each factored panel updates the columns on
// its right (right-looking LU), and one thread factors the next panel while the others update the
// rest.
#include <lapacke.h>

#include <vector>

#include "devices/cpu/dense/blocked.hpp"
#include "devices/cpu/dense/openblas.hpp"

namespace ndfuse::devices::cpu {
namespace {

class BlockedLu {
 public:
  explicit BlockedLu(const DenseJob& job)
      : job_(job), a_(job.out), n_(a_.rows), panel_(n_ < 4096 ? 128 : 256) {}

  int run(const Team& team) {
    {
      const BlasThreads alone(1);
      factor(0);
    }
    for (std::int64_t done = 0; done + panel_ < n_; done += panel_) {
      const std::int64_t next = done + panel_;
      const std::int64_t rest = std::min(next + panel_, n_);
      // The columns are cut into shares, the first being the next panel. BLAS packs the current
      // panel anew for each, so they start wide, and then narrow so that the threads end together.
      std::vector<std::int64_t> cuts = {next, rest};
      while (cuts.back() < n_) {
        const std::int64_t width = round_up((n_ - cuts.back()) / (team.threads + 1), 32);
        cuts.push_back(std::min(cuts.back() + std::max<std::int64_t>(width, 96), n_));
      }
      team.share(std::ssize(cuts) - 1, 1, [&](std::int64_t share, std::int64_t /*end*/) {
        const BlasThreads alone(1);
        update(done, cuts[share], cuts[share + 1]);
        if (share == 0) factor(next);
      });
    }
    // Each panel still lacks the row swaps of the panels after it.
    team.share((n_ - 1) / panel_, 1, [&](std::int64_t index, std::int64_t /*end*/) {
      const BlasThreads alone(1);
      swap_rows((index + 1) * panel_, n_, index * panel_, (index + 1) * panel_);
    });
    return info_;
  }

 private:
  /// Factors the panel that starts at column `first`, and renumbers its pivots for the whole
  /// matrix.
  void factor(std::int64_t first) {
    DenseJob part = job_;
    part.out = a_.block(first, first, n_ - first, std::min(panel_, n_ - first));
    part.values = job_.values.block(first, 0, part.out.cols, 1);
    const int info = call_lapack(part, {}, nullptr);
    if (info_ == 0 && info > 0) info_ = static_cast<int>(first) + info;
    int* const pivots = part.values.first();
    for (std::int64_t i = 0; i < part.out.cols; ++i) pivots[i] += static_cast<int>(first);
  }

  /// Applies the pivots from `first` up to `last` to the columns from `begin` up to `end`.
  void swap_rows(std::int64_t first, std::int64_t last, std::int64_t begin,
                 std::int64_t end) const {
    NDFUSE_BY_DTYPE(job_.dtype, LAPACKE_slaswp_work, LAPACKE_dlaswp_work, LAPACKE_claswp_work,
                    LAPACKE_zlaswp_work, LAPACK_COL_MAJOR, end - begin, Address{a_.at(0, begin)},
                    a_.leading(), first + 1, last, job_.values.first(), 1);
  }

  /// `x = inv(lower) @ x`, by halves, since OpenBLAS's gemm is far faster than its trsm.
  void substitute(const Matrices& lower, const Matrices& x) const {
    const std::int64_t half = x.rows / 2;
    if (x.rows <= 16) {
      return call_blas({.routine = Routine::trsm,
                        .dtype = job_.dtype,
                        .alpha = ops::to_cell("lu", 1, job_.dtype),
                        .diag = Diag::Unit,
                        .a = lower,
                        .out = x});
    }
    const Matrices top = x.block(0, 0, half, x.cols);
    const Matrices bottom = x.block(half, 0, half, x.cols);
    substitute(lower.block(0, 0, half, half), top);
    multiply_add(job_.dtype, -1, lower.block(half, 0, half, half), top, 1, bottom);
    substitute(lower.block(half, half, half, half), bottom);
  }

  /// Applies the panel at `first` to the columns from `begin` up to `end`, which are on its right.
  void update(std::int64_t first, std::int64_t begin, std::int64_t end) const {
    const std::int64_t below = first + panel_;
    swap_rows(first, below, begin, end);
    const Matrices upper = a_.block(first, begin, panel_, end - begin);
    substitute(a_.block(first, first, panel_, panel_), upper);
    multiply_add(job_.dtype, -1, a_.block(below, first, n_ - below, panel_), upper, 1,
                 a_.block(below, begin, n_ - below, end - begin));
  }

  const DenseJob& job_;
  const Matrices& a_;
  std::int64_t n_;
  std::int64_t panel_;
  int info_ = 0;
};

}  // namespace

int blocked_lu(const DenseJob& job, const Team& team) { return BlockedLu(job).run(team); }

}  // namespace ndfuse::devices::cpu
