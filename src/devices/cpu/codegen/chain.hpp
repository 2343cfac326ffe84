// A *chain* is the part of a program that one generated loop computes: as many steps as have
// emitters and need no kernel's result between them. The tile compiler makes chains, and `loop_for`
// turns each into machine code, once. `Worker` then calls that code on each tile.
#pragma once

#include <memory>

#include "devices/cpu/kernels/kernels.hpp"
#include "ir/program_key.hpp"

namespace ndfuse::devices::cpu {

/// How a generated loop reaches one of its inputs or outputs, which is a matrix.
struct Port {
  DType dtype;
  /// The distance between neighbours in a row, in elements. With 0, each row is one element.
  int step = 1;
  /// Whether it is one element for the whole loop. The element is then in the frame itself.
  bool is_scalar = false;
  /// Whether each row starts one element after the last, as the colours of pixels do. Only a loop
  /// with unrolled rows has such ports, and `step` is then the number of rows.
  bool is_interleaved = false;
  /// Of an input: whether the loop prefetches what lies ahead in its row.
  bool is_prefetched = false;
  /// Of an input, in a grouped chain: whether each row follows the last, with no gap.
  bool is_dense = false;
  /// Of an input, in a chain with `row_vectors`: whether all its rows are the same elements.
  bool repeats = false;
  /// Of an output: whether its stores bypass the cache. A chain with sinks has none such.
  bool bypasses_cache = false;

  std::int64_t pitch() const noexcept { return step * itemsize(dtype); }
  friend bool operator==(const Port&, const Port&) = default;
};

/// All that the code of a generated loop depends on, and so its key in the cache.
///
/// Each input is a `load`, whose `input` is its port. The outputs' ports follow those, in order.
/// An output that is a `reduce`, in a chain with no unrolled rows, is a *sink*: for each run of
/// `short_row_bytes` of each row, it writes one vector of partial results, which
/// `ReduceKernels::finish_runs` then combines.
struct Chain {
  /// An input whose next row is the step `value`.
  struct Carry {
    int port, value;

    friend bool operator==(const Carry&, const Carry&) = default;
  };

  ProgramKey program = {};
  std::vector<Port> ports = {};
  /// The instruction set of the kernels that it calls for rare lanes.
  Target target = Target::avx2;
  /// 32 for AVX2's instructions, and 64 for AVX-512's.
  int vector_bytes = 32;
  /// If this is not 0, the loop's body has so many rows side by side, and reduces across them.
  int unrolled_rows = 0;
  /// Whether the unrolled rows are one group of a longer reduction. The loop then goes on from
  /// group to group, and writes a row of each output for each.
  bool is_grouped = false;
  /// If this is not 0, every row is so many whole vectors, and the code has no loop over columns.
  int row_vectors = 0;
  /// Whether rows have only a few vectors, so that no more than two are computed side by side.
  bool has_short_rows = false;
  /// Whether an output may be the very elements of an input, which must then not be computed twice.
  bool is_in_place = false;
  /// If this is not 0, the loop is a recurrence. It takes so many vectors down all the rows before
  /// it goes on to the next columns, and meanwhile keeps the carries in registers.
  int strip_vectors = 0;
  std::vector<Carry> carries = {};

  /// The bytes that a vector has for each element: 8 if any value needs that, and otherwise 4.
  int lane_bytes() const noexcept;
  int lanes() const noexcept { return vector_bytes / lane_bytes(); }
  /// The port of the first output.
  int input_count() const noexcept {
    return static_cast<int>(ports.size() - program.outputs.size());
  }
  bool is_sink(const ProgramKey::Output& output) const noexcept {
    return unrolled_rows == 0 && program.values[output.value].kind == Step::Kind::reduce;
  }
  friend bool operator==(const Chain&, const Chain&) = default;
};

/// A frame starts with this much for each port: its `Rows`, or if it is a scalar, the element.
inline constexpr int port_bytes = 16;
/// The most sinks in a chain. Each holds two registers.
inline constexpr int most_sinks = 4;
/// The widest step, in real numbers, that a port may have. Wider ones are gathered instead.
inline constexpr int widest_step = 8;

/// The machine code of a chain.
class GeneratedLoop : Noncopyable {
 public:
  /// Computes the columns from `begin` up to `end` of so many `rows`, of which unrolled ones count
  /// as one. `frame` has `frame_bytes`. The call may change its `Rows`.
  ///
  /// A last partial vector is computed as the whole vector that ends at `end`. So if `end` is under
  /// `Chain::lanes()`, each row needs room before its first column.
  using Function = void(std::byte* frame, std::int64_t rows, std::int64_t begin, std::int64_t end);

  /// Takes over a mapping of executable memory.
  GeneratedLoop(std::span<std::byte> mapping, std::size_t entry, std::int64_t frame) noexcept
      : run(reinterpret_cast<Function*>(mapping.data() + entry)),
        frame_bytes(frame),
        memory(mapping) {}
  ~GeneratedLoop();

  Function* const run;
  const std::int64_t frame_bytes;
  const std::span<std::byte> memory;
};

/// Whether a chain can have this op, cast or reduction of operands of `dtype`. For a reduction that
/// means across unrolled rows.
bool has_emitter(const Step& step, DType dtype);

/// False once the system has refused to make memory executable.
bool may_generate_code() noexcept;

/// The code of `chain`, from the cache or newly generated. Null if the system refuses the memory.
std::shared_ptr<const GeneratedLoop> loop_for(const Chain& chain, const Kernels& kernels);

/// How many loops the cache has given up so far.
std::uint64_t evicted_loops() noexcept;

}  // namespace ndfuse::devices::cpu
