#include "backend/cpu/jobs/long_fft.hpp"
#include "backend/cpu/modules.hpp"
#include "core/text.hpp"
#include "ndfuse/error.hpp"

namespace ndfuse::backend::cpu {

void run_fft(const Job& job, const Crew& crew) {
  constexpr const char* need = "FFTs on the CPU need ndfuse's FFTW module";
  static constinit Module library("libndfuse_fftw.so", need);
  auto* const transform =
      reinterpret_cast<fft_module::Transform*>(library.symbol(fft_module::transform_name));
  const bool done = suits_long_fft(job) ? run_long_fft(job, crew, transform)
                                        : transform({.single = job.dtype == complex64,
                                                     .real = job.kind == Job::Kind::real_fft,
                                                     .inverse = job.reversed,
                                                     .rows = job.outer,
                                                     .length = job.length,
                                                     .in = job.first.data,
                                                     .out = job.out.data,
                                                     .threads = crew.threads,
                                                     .run_workers = detail::run_workers});
  if (!done) fail<DeviceError>("FFTW has no plan for ", job.outer, " rows of ", job.length);
}

}  // namespace ndfuse::backend::cpu
