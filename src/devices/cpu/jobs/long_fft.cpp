// Bailey's four-step FFT. A long row is seen as a matrix, whose columns are transformed in strips
// that fit the cache, so memory is swept twice. FFTW's estimated plans sweep it many times.
#include "devices/cpu/jobs/long_fft.hpp"

#include <cmath>
#include <complex>
#include <numbers>

#include "core/tuning.hpp"
#include "devices/cpu/jobs/fft_plan.hpp"
#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::devices::cpu {
namespace {

constexpr std::int64_t least_bytes = std::int64_t{4} << 20U;
constexpr std::int64_t shortest_side = 64;
constexpr std::int64_t strip_bytes = 2 * cache_line;

/// A real transform is made from a complex one of half the length.
std::int64_t complex_length(const FftJob& job) { return job.real ? job.length / 2 : job.length; }

/// The largest divisor of `length` that is at most its square root.
std::int64_t shorter_side(std::int64_t length) {
  auto side = static_cast<std::int64_t>(std::sqrt(length));
  while (length % side != 0) --side;
  return side;
}

// The product of `std::complex` tests for NaN, which keeps loops from being vectorised.
using ops::scalar::multiply;

/// The powers of a root of unity. Each is the product of an entry of a coarse table and one of a
/// fine table. Those are kept to more digits, and have about `sqrt(order)` entries each.
template <class T>
class Roots {
 public:
  Roots(std::int64_t order, bool inverse, const Team& team)
      : bits_(std::bit_width(static_cast<std::uint64_t>(order)) / 2),
        memory_(team.execution.payer, (fine_count() + (order >> bits_) + 1) * sizeof(Wide)),
        fine_(reinterpret_cast<Wide*>(memory_.data())),
        coarse_(fine_ + fine_count()) {
    const Real step = (inverse ? 2 : -2) * std::numbers::pi_v<Real> / order;
    for (std::int64_t i = 0; i < fine_count(); ++i) fine_[i] = std::polar<Real>(1, step * i);
    for (std::int64_t i = 0; i <= order >> bits_; ++i)
      coarse_[i] = std::polar<Real>(1, step * (i << bits_));
  }

  /// Calls `visit(k, root to the power k * step)` for each `k` from `begin` up to `end`.
  template <class Visit>
  void each(std::int64_t begin, std::int64_t end, std::int64_t step, const Visit& visit) const {
    constexpr std::int64_t run = shortest_side;
    std::array<std::complex<T>, run> near;
    for (std::int64_t i = 0; i < run; ++i) near[i] = power(i * step);
    for (; begin < end; begin += run) {
      const std::complex<T> far = power(begin * step);
      const std::int64_t count = std::min(run, end - begin);
      for (std::int64_t i = 0; i < count; ++i) visit(begin + i, multiply(far, near[i]));
    }
  }

 private:
  using Real = std::conditional_t<sizeof(T) == 4, double, long double>;
  using Wide = std::complex<Real>;

  std::int64_t fine_count() const { return std::int64_t{1} << bits_; }
  std::complex<T> power(std::int64_t exponent) const {
    return std::complex<T>(
        multiply(coarse_[exponent >> bits_], fine_[exponent & (fine_count() - 1)]));
  }

  int bits_;
  Buffer memory_;
  Wide* fine_;
  Wide* coarse_;
};

/// Calls `move(element, at)` for each element of `width` columns of a matrix. `at` is the element's
/// index in the transpose, whose rows are `pitch` apart.
template <class C, class Move>
void transpose_strip(C* strip, std::int64_t rows, std::int64_t stride, std::int64_t width,
                     std::int64_t pitch, const Move& move) {
  // No hardware prefetcher follows a stride of many pages.
  constexpr std::int64_t ahead = 12;
  for (std::int64_t row = 0; row < rows; ++row) {
    const C* const next = strip + (std::min(row + ahead, rows - 1) * stride);
    __builtin_prefetch(next, 0, 2);
    __builtin_prefetch(next + (width / 2), 0, 2);
    __builtin_prefetch(next + width - 1, 0, 2);
    for (std::int64_t col = 0; col < width; ++col)
      move(strip[(row * stride) + col], (col * pitch) + row);
  }
}

template <class T>
class LongTransform {
  using C = std::complex<T>;
  static constexpr std::int64_t strip_width = strip_bytes / sizeof(C);

 public:
  LongTransform(const FftJob& job, const Team& team)
      : job_(job),
        team_(team),
        length_(complex_length(job)),
        height_(shorter_side(length_)),
        width_(length_ / height_),
        // An odd count of cache lines keeps the rows from competing for a few sets of the cache.
        pitch_(round_up(width_, strip_width) + (strip_width / 2)),
        roots_(job.length, job.inverse, team),
        scratch_(team.execution.payer, team.threads * (strip_width + 1) * pitch_ * sizeof(C)),
        first_plan_(plan_for(height_)),
        second_plan_(plan_for(width_)) {}

  void run() {
    const bool from_real = job_.real && !job_.inverse;
    const bool to_real = job_.real && job_.inverse;
    for (std::int64_t row = 0; row < job_.rows; ++row) {
      C* const in = job_.in.as<C>() + (row * (length_ + (to_real ? 1 : 0)));
      C* const out = job_.out.as<C>() + (row * (length_ + (from_real ? 1 : 0)));
      if (to_real) untangle(in, 1);
      first_sweep(in, out);
      second_sweep(out);
      if (!from_real) continue;
      out[length_] = out[0];
      untangle(out, 0.5);
    }
  }

 private:
  C* scratch_of(int worker) const {
    return reinterpret_cast<C*>(scratch_.data()) + (worker * (strip_width + 1) * pitch_);
  }

  /// A plan that transforms one row of the scratch into another. All those rows are aligned alike.
  FftPlan plan_for(std::int64_t length) const {
    return {{.single = sizeof(T) == 4,
             .real = false,
             .inverse = job_.inverse,
             .rows = 1,
             .length = length,
             .threads = 1},
            scratch_of(0),
            scratch_of(0) + pitch_,
            team_.execution.payer,
            team_.threads};
  }

  /// Transforms each column of `in`, and writes it, times its twiddle factors, as a row of `out`.
  void first_sweep(C* in, C* out) {
    team_.share_out(width_, strip_width, [&](int worker, std::int64_t begin, std::int64_t end) {
      C* const rows = scratch_of(worker);
      transpose_strip(in + begin, height_, width_, end - begin, pitch_,
                      [=](const C& element, std::int64_t at) { rows[at] = element; });
      for (std::int64_t col = begin; col < end; ++col) {
        C* const spare = rows + (strip_width * pitch_);
        C* const row = out + (col * height_);
        first_plan_.run(rows + ((col - begin) * pitch_), spare);
        if (col == 0) {
          // Its twiddles are 1 + 0i, and a product with that would make NaN of an infinity.
          std::copy_n(spare, height_, row);
          continue;
        }
        roots_.each(0, height_, col * (job_.length / length_),
                    [=](std::int64_t k, C root) { row[k] = multiply(spare[k], root); });
      }
    });
  }

  /// Transforms each column of `out` in place. FFTW works out of place, so in the scratch each
  /// transform is written to the row before its input.
  void second_sweep(C* out) {
    team_.share_out(height_, strip_width, [&](int worker, std::int64_t begin, std::int64_t end) {
      C* const rows = scratch_of(worker);
      C* const given = rows + pitch_;
      transpose_strip(out + begin, width_, height_, end - begin, pitch_,
                      [=](const C& element, std::int64_t at) { given[at] = element; });
      for (std::int64_t i = 0; i < end - begin; ++i)
        second_plan_.run(given + (i * pitch_), rows + (i * pitch_));
      transpose_strip(out + begin, width_, height_, end - begin, pitch_,
                      [=](C& element, std::int64_t at) { element = rows[at]; });
    });
  }

  /// Converts in place, either way, between the spectrum of a real signal and the spectrum of that
  /// signal read as complex numbers, two reals to each.
  void untangle(C* terms, T scale) const {
    const C quarter_turn(0, job_.inverse ? 1 : -1);
    const std::int64_t last = length_;
    team_.share((last / 2) + 1, Team::turn_for(2), [&](std::int64_t begin, std::int64_t end) {
      roots_.each(begin, end, 1, [=](std::int64_t k, C root) {
        const C low = terms[k] * scale;
        const C high = std::conj(terms[last - k]) * scale;
        const C odd = multiply(low - high, multiply(root, quarter_turn));
        terms[k] = low + high + odd;
        terms[last - k] = std::conj(low + high - odd);
      });
    });
  }

  const FftJob& job_;
  const Team& team_;
  std::int64_t length_;
  std::int64_t height_;
  std::int64_t width_;
  std::int64_t pitch_;
  Roots<T> roots_;
  Buffer scratch_;
  FftPlan first_plan_;
  FftPlan second_plan_;
};

}  // namespace

bool suits_long_fft(const FftJob& job) {
  if (job.real && job.length % 2 != 0) return false;
  const std::int64_t length = complex_length(job);
  if (length * itemsize(job.dtype) < least_bytes) return false;
  const std::int64_t side = shorter_side(length);
  return side >= shortest_side && length / side <= 16 * side;
}

void run_long_fft(const FftJob& job, const Team& team) {
  if (job.dtype == complex64) LongTransform<float>(job, team).run();
  else LongTransform<double>(job, team).run();
}

}  // namespace ndfuse::devices::cpu
