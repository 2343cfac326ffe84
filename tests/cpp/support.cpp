#include "support.hpp"

#include <algorithm>
#include <barrier>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <thread>

#include "devices/backends.hpp"
#include "primitives/memory.hpp"

namespace ndfuse::test {
namespace {

template <class Same>
testing::AssertionResult compare(const Array& actual, const Array& expected, Same same) {
  if (actual.dtype() != expected.dtype() || actual.shape() != expected.shape()) {
    return testing::AssertionFailure() << actual.dtype() << actual.shape() << " is not "
                                       << expected.dtype() << expected.shape();
  }
  const std::vector<Scalar> got = elements(actual);
  const std::vector<Scalar> wanted = elements(expected);
  for (std::size_t i = 0; i < got.size(); ++i) {
    if (same(got[i], wanted[i])) continue;
    return testing::AssertionFailure()
           << "element " << i << " of " << actual.dtype() << actual.shape() << " is "
           << to_string(got[i]) << ", not " << to_string(wanted[i]);
  }
  return testing::AssertionSuccess();
}

bool same_float(double a, double b) {
  return std::isnan(a) ? std::isnan(b) : a == b && std::signbit(a) == std::signbit(b);
}

}  // namespace

int rounds(int usual) {
  const char* setting = std::getenv("NDFUSE_LONG_TESTS");
  return setting != nullptr && *setting != '\0' ? 15 * usual : usual;
}

Array moved(const Array& x, std::optional<Device> device) {
  const Device target = device.value_or(current_context().default_device());
  if (x.device() == target || (storage_of(x).size == 0 && x.size() > 0)) return x.to_device(target);
  return view_of(view_of(x, {{storage_of(x).size}, {1}}).to_device(target), layout_of(x));
}

std::vector<Scalar> elements(const Array& given) {
  const Array x = moved(given, Device{});
  const auto memory = borrow(x, Access::read);
  const std::vector<std::int64_t> shape(x.shape().begin(), x.shape().end());
  const std::int64_t* strides = x.strides().data();
  const DType dtype = x.dtype();
  const std::int64_t item = itemsize(dtype);
  std::vector<Scalar> found(x.size(), false);
  std::vector<std::int64_t> index(shape.size());
  std::int64_t offset = 0;
  for (Scalar& element : found) {
    element = ops::to_scalar(static_cast<const std::byte*>(memory.get()) + (offset * item), dtype);
    for (std::size_t axis = shape.size(); axis-- > 0;) {
      offset += strides[axis];
      if (++index[axis] < shape[axis]) break;
      offset -= std::exchange(index[axis], 0) * strides[axis];
    }
  }
  return found;
}

std::vector<double> values(const Array& x) {
  std::vector<double> reals;
  for (const Scalar& element : elements(x)) reals.push_back(element.real());
  return reals;
}

testing::AssertionResult same_bits(const Array& actual, const Array& expected) {
  return compare(actual, expected, [](const Scalar& a, const Scalar& b) {
    return a.bits() == b.bits() && same_float(a.real(), b.real()) && same_float(a.imag(), b.imag());
  });
}

testing::AssertionResult is_close(const Array& actual, const Array& expected, double relative,
                                  double absolute) {
  return compare(actual, expected, [&](const Scalar& a, const Scalar& b) {
    if (a.is_exact_integer()) return a.bits() == b.bits();
    const double size = std::hypot(b.real(), b.imag());
    const auto near = [&](double got, double wanted) {
      return same_float(got, wanted) ||
             (std::isfinite(size) && std::fabs(got - wanted) <= (relative * size) + absolute);
    };
    return near(a.real(), b.real()) && near(a.imag(), b.imag());
  });
}

Engine::Engine()
    : tuning_(tuning), backend_(devices::cpu_backend()), threads_(env().max_threads()) {}

Engine::Engine(ir::Backend& backend) : Engine() { devices::selected_cpu_backend = &backend; }

Engine::~Engine() {
  tuning = tuning_;
  devices::selected_cpu_backend = &backend_;
  env().set_max_threads(threads_);
}

void Engine::shrink_limits(std::int64_t tile_elements) {
  tuning.eager_elements = 0;
  tuning.eager_bytes = 0;
  tuning.tile_elements = tile_elements;
  tuning.prefetch_bytes = 0;
  tuning.streaming_bytes = 0;
  tuning.generated_elements = 0;
}

std::vector<ir::Backend*> simd_backends() {
  std::vector<ir::Backend*> all = devices::cpu_backends();
  std::erase(all, &reference_backend());
  return all;
}

ir::Backend& reference_backend() { return *devices::cpu_backends().back(); }

Spy::Spy()
    : CpuBackend(dynamic_cast<CpuBackend&>(devices::cpu_backend())),
      real_(devices::cpu_backend()),
      engine_(*this) {}

void Spy::run(const ir::Program& program, const Execution& execution) {
  see(program);
  real_.run(program, execution);
}

void PassCounter::see(const ir::Program& program) {
  if (++passes == 1) before_first_pass();
  stores += std::ssize(program.stores);
  const auto computes = [](const ir::Step& step) { return step.args[0] >= 0; };
  work += product(program.extents) * std::ranges::count_if(program.steps, computes);
}

LogCapture::LogCapture() {
  env().set_log_sink([this](LogLevel /*level*/, std::string_view message) {
    const std::scoped_lock lock(mutex_);
    messages_.emplace_back(message);
  });
}

LogCapture::~LogCapture() { env().set_log_sink({}); }

std::vector<std::string> LogCapture::take() {
  const std::scoped_lock lock(mutex_);
  return std::exchange(messages_, {});
}

void on_threads(int count, const std::function<void(int)>& work) {
  std::barrier start(count);
  std::vector<std::jthread> threads;
  threads.reserve(count);
  for (int thread = 0; thread < count; ++thread) {
    threads.emplace_back([&, thread] {
      start.arrive_and_wait();
      work(thread);
    });
  }
}

DType Random::dtype() {
  return one_in(3) ? pick<DType>({float32, float64}) : static_cast<DType>(below(dtype_count));
}

Shape Random::shape(std::int64_t most_elements) {
  Shape shape;
  std::int64_t room = most_elements;
  for (std::int64_t rank = one_in(30) ? 0 : 1 + below(4); rank > 0; --rank) {
    const auto longest = pick<std::int64_t>({3, 9, 9, 40, 40, 130, 700, room});
    shape.push_back(one_in(60) ? 0 : 1 + below(std::min(longest, room)));
    room /= std::max<std::int64_t>(shape.back(), 1);
  }
  return select(shape, permutation(shape.size()));
}

Dims Random::permutation(std::size_t rank) {
  Dims order = axis_range(0, rank);
  std::shuffle(order.begin(), order.end(), engine_);
  return order;
}

Array Random::elements(std::int64_t count, DType dtype, bool wild) {
  using Single = std::numeric_limits<float>;
  using Double = std::numeric_limits<double>;
  const std::vector<double> extremes = {0.0,
                                        -0.0,
                                        Double::infinity(),
                                        -Double::infinity(),
                                        Double::quiet_NaN(),
                                        Double::max(),
                                        Double::lowest(),
                                        Double::denorm_min(),
                                        Single::max(),
                                        -Single::denorm_min(),
                                        6e-8,
                                        1,
                                        -1};
  const auto draw = [&] {
    if (wild && one_in(40)) return pick(extremes);
    const double value = static_cast<double>(below(1 << 30)) * 0x1p-26;
    return is_unsigned(dtype) ? value : value - 8;
  };
  const Array x = empty({count}, {.dtype = dtype, .device = Device{}});
  const auto memory = borrow(x, Access::write);
  const ops::Kernel cast = ops::plain_kernels().cast(dtype, complex128);
  for (std::int64_t i = 0; i < count; ++i) {
    const double real = dtype == bool_ ? static_cast<double>(below(2)) : draw();
    const std::array<double, 2> parts = {real, is_complex(dtype) ? draw() : 0};
    cast(static_cast<std::byte*>(memory.get()) + (i * itemsize(dtype)), parts.data(), nullptr,
         nullptr, 1);
  }
  return x;
}

Array Random::array(const Shape& shape, DType dtype, bool wild) {
  const bool plain = one_in(2);
  const Dims order = plain ? axis_range(0, shape.size()) : permutation(shape.size());
  Shape padded;
  std::vector<Index> part;
  for (const std::int64_t axis : order) {
    const std::int64_t step = plain || !one_in(3) ? 1 : pick<std::int64_t>({-1, -1, 2, -2, 3});
    const std::int64_t margin = !plain && one_in(3) ? 1 : 0;
    padded.push_back((shape[axis] * std::abs(step)) + margin);
    part.emplace_back(step > 0 ? slice(margin, none, step) : slice(-1 - margin, none, step));
  }
  const Array view = reshape(elements(product(padded), dtype, wild), padded).index(part);
  return moveaxis(moved(view), axis_range(0, shape.size()), order);
}

}  // namespace ndfuse::test
