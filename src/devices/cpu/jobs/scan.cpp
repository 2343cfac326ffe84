// The scan job: cumulative sums and products. Threads share the lanes, which are the 1-D slices
// along the axis. Each lane is scanned in order, and single precision runs in double.
#include "devices/cpu/jobs/jobs.hpp"
#include "elementwise/scalar/arithmetic.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// The most adjacent lanes that are scanned side by side.
constexpr std::int64_t band = 256;

template <class T>
using Wide = std::conditional_t<ops::scalar::Complex<T>, std::complex<double>,
                                std::conditional_t<ops::scalar::Float<T>, double, T>>;

/// Scans `width` adjacent lanes. A lane's elements are `stride` apart.
template <bool multiplies, class T, class Width>
void scan_band(T* out, const T* in, std::int64_t length, std::int64_t stride, Width width) {
  std::array<Wide<T>, std::integral<Width> ? band : 1> running;
  for (std::int64_t j = 0; j < width; ++j) running[j] = out[j] = in[j];
  for (std::int64_t row = 1; row < length; ++row) {
    for (std::int64_t j = 0; j < width; ++j) {
      const Wide<T> x = in[(row * stride) + j];
      running[j] =
          multiplies ? ops::scalar::multiply(running[j], x) : ops::scalar::add(running[j], x);
      out[(row * stride) + j] = static_cast<T>(running[j]);
    }
  }
}

template <bool multiplies, class T>
void scan(const ScanJob& job, const Team& team) {
  const std::int64_t bands = ceil_div(job.inner, band);
  const std::int64_t turn = Team::turn_for(job.length * std::min(job.inner, band));
  team.share(job.outer * bands, turn, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t item = begin; item < end; ++item) {
      const std::int64_t lane = item % bands * band;
      const std::int64_t start = (item / bands * job.length * job.inner) + lane;
      T* const out = job.out.as<T>() + start;
      const T* const in = job.in.as<const T>() + start;
      if (job.inner == 1)
        scan_band<multiplies>(out, in, job.length, 1, std::integral_constant<std::int64_t, 1>());
      else scan_band<multiplies>(out, in, job.length, job.inner, std::min(band, job.inner - lane));
    }
  });
}

}  // namespace

void run_job(const ScanJob& job, const Execution& execution) {
  const std::int64_t lanes = job.outer * job.inner;
  const Team team(execution, Workload{lanes * job.length, cheap_work, lanes});
  with_type<int8, int16, int32, int64, uint8, uint16, uint32, uint64, float32, float64, complex64,
            complex128>(job.dtype, [&]<class T>(T /*tag*/) {
    if (job.multiplies) scan<true, T>(job, team);
    else scan<false, T>(job, team);
  });
}

}  // namespace ndfuse::devices::cpu
