// The loops around the bodies. Each row is gone through in runs: whole vectors while there are
// enough, and then single ones up to the run's end. Only a loop with sinks has several runs in a
// row.
#include "devices/cpu/codegen/loop_writer.hpp"

#include <algorithm>
#include <ranges>

#include "core/tuning.hpp"
#include "devices/cpu/codegen/assembler.hpp"

namespace ndfuse::devices::cpu {
namespace {

/// The bodies, with registers.
struct AllocatedBodies {
  /// Each with its copies.
  std::vector<std::pair<std::vector<Allocated>, int>> wholes;
  std::vector<Allocated> last;
  std::vector<Allocated> start_run;
  std::vector<Allocated> end_run;
  /// The loads of the pinned leaves that are the same for all rows, and of the others.
  std::vector<Allocated> start_loop;
  std::vector<Allocated> start_row;

  AllocatedBodies(const LoopBodies& bodies, int registers)
      : last(allocate_registers(bodies.last, bodies, registers)),
        start_run(allocate_registers(bodies.start_run, bodies, registers)),
        end_run(allocate_registers(bodies.end_run, bodies, registers)) {
    for (const auto& [code, copies] : bodies.wholes)
      wholes.emplace_back(allocate_registers(code, bodies, registers), copies);
    int to = bodies.variables;
    for (const Instruction& leaf : bodies.pinned)
      (leaf.opcode == Opcode::broadcast ? start_row : start_loop).push_back({leaf, to++});
  }
};

class LoopWriter : public Assembler {
 public:
  LoopWriter(const Chain& chain, const LoopBodies& bodies, const AllocatedBodies& code,
             std::span<std::uint8_t> buffer)
      : Assembler(chain, buffer, bodies.pool),
        chain_(chain),
        code_(code),
        lanes_(chain.lanes()),
        has_sinks_(bodies.variables > 0) {}

  void write() {
    const auto ports = std::views::iota(0, static_cast<int>(chain_.ports.size()));
    const auto kept = std::span(row_registers).subspan(2);
    for (const Xbyak::Reg64& reg : kept) push(reg);
    mov(begin(), rdx);
    mov(end(), rcx);
    for (const int port : ports) {
      if (row_of(port).isREG()) mov(row_of(port), given_row(port));
    }
    mov(column, rdx);
    encode(code_.start_loop);
    chain_.strip_vectors != 0 ? write_strips() : write_rows();
    vzeroupper();
    for (const Xbyak::Reg64& reg : kept | std::views::reverse) pop(reg);
    ret();
    encode_repairs();
  }

 private:
  bool is_sink(int port) const {
    return port >= chain_.input_count() &&
           chain_.is_sink(chain_.program.outputs[port - chain_.input_count()]);
  }

  void write_rows() {
    Xbyak::Label row;
    L(row);
    chain_.row_vectors != 0 ? write_fixed_row() : write_row();
    for (int port = 0; port < std::ssize(chain_.ports); ++port) {
      if (chain_.ports[port].is_scalar || is_sink(port)) continue;
      if (chain_.is_grouped && port < chain_.input_count())
        imul(rax, row_stride(port), chain_.unrolled_rows);
      else mov(rax, row_stride(port));
      add(row_of(port), rax);
    }
    dec(rows_left);
    jnz(row);
  }

  /// The columns are a whole number of strips.
  void write_strips() {
    const Xbyak::Reg64& rows = limit;
    std::vector<int> moving;
    for (int port = 0; port < std::ssize(chain_.ports); ++port) {
      if (!chain_.ports[port].is_scalar &&
          std::ranges::count(chain_.carries, port, &Chain::Carry::port) == 0)
        moving.push_back(port);
    }
    Xbyak::Label strip;
    Xbyak::Label row;
    mov(rows, rows_left);
    L(strip);
    encode(code_.start_run);
    mov(rows_left, rows);
    L(row);
    encode(code_.start_row);
    encode(code_.wholes[0].first);
    for (const int port : moving) {
      mov(rax, row_stride(port));
      add(row_of(port), rax);
    }
    dec(rows_left);
    jnz(row);
    encode(code_.end_run);
    for (const int port : moving) {
      mov(rax, row_stride(port));
      imul(rax, rows);
      sub(row_of(port), rax);
    }
    add(column, chain_.strip_vectors * lanes_);
    cmp(column, end());
    jl(strip);
  }

  void write_fixed_row() {
    encode(code_.start_row);
    encode(code_.start_run);
    write_prefetches(chain_.row_vectors * lanes_);
    for (const auto& [body, copies] : code_.wholes) encode(body);
    write_end_of_run();
  }

  void write_end_of_run() {
    encode(code_.end_run);
    for (int port = 0; port < std::ssize(chain_.ports); ++port) {
      if (is_sink(port)) add(row_of(port), chain_.vector_bytes);
    }
  }

  /// Prefetches as much of each port as so many `columns` take up.
  void write_prefetches(int columns) {
    constexpr int distance = 2048;
    for (int port = 0; port < chain_.input_count(); ++port) {
      if (!chain_.ports[port].is_prefetched) continue;
      const auto pitch = static_cast<int>(chain_.ports[port].pitch());
      // What lies ahead of a group of rows is the next group. Going through that in the order of
      // its addresses sets off the processor's own prefetching, which reaches much further.
      if (chain_.ports[port].is_dense) {
        imul(rax, row_stride(port), chain_.unrolled_rows);
        add(rax, row_of(port));
        imul(r11, column, chain_.unrolled_rows * pitch);
        for (int at = 0; at < chain_.unrolled_rows * pitch * columns; at += cache_line)
          prefetcht0(ptr[rax + r11 + static_cast<std::size_t>(at)]);
        continue;
      }
      const int rows = chain_.is_grouped ? chain_.unrolled_rows : 0;
      const int ahead = chain_.is_grouped ? 0 : distance;
      for (int row = rows; row < std::max(2 * rows, 1); ++row) {
        const Xbyak::RegExp here =
            address_of({static_cast<std::int16_t>(port), static_cast<std::int16_t>(row)});
        for (int at = ahead; at < ahead + (std::abs(pitch) * columns); at += cache_line)
          prefetcht0(ptr[here + static_cast<std::size_t>(pitch > 0 ? at : -at)]);
      }
    }
  }

  void write_row() {
    Xbyak::Label run;
    Xbyak::Label single;
    Xbyak::Label done;
    const bool bypasses = std::ranges::any_of(chain_.ports, &Port::bypasses_cache);
    mov(column, begin());
    encode(code_.start_row);
    if (bypasses) write_search_for_alignment(run, single);
    L(run);
    mov(limit, end());
    if (has_sinks_) {
      encode(code_.start_run);
      lea(rax, ptr[column + (short_row_bytes / chain_.lane_bytes())]);
      cmp(rax, limit);
      cmovl(limit, rax);
    }
    for (const auto& [body, copies] : code_.wholes) write_whole_vectors(body, copies * lanes_);
    cmp(column, limit);
    jge(done);

    L(single);
    xor_(eax, eax);
    lea(overlap, ptr[column + lanes_]);
    sub(overlap, limit);
    cmovl(overlap, rax);
    sub(column, overlap);
    encode(code_.last);
    add(column, lanes_);
    cmp(column, limit);
    jl(single);

    L(done);
    write_end_of_run();
    if (!has_sinks_ && !bypasses) return;
    cmp(column, end());
    jl(run);
  }

  /// Repeats a body that computes so many `columns`, while there are as many before the limit.
  void write_whole_vectors(std::span<const Allocated> body, int columns) {
    const Xbyak::Reg64& last_start = overlap;
    Xbyak::Label again;
    Xbyak::Label done;
    lea(last_start, ptr[limit - columns]);
    cmp(column, last_start);
    jg(done);
    L(again);
    write_prefetches(columns);
    encode(body);
    add(column, columns);
    cmp(column, last_start);
    jle(again);
    L(done);
  }

  /// Stores that bypass the cache must be aligned. So unless they all start a cache line, single
  /// vectors with ordinary stores go first, up to a column where they do. They need one vector's
  /// room at least, as they overlap backwards.
  void write_search_for_alignment(const Xbyak::Label& run, const Xbyak::Label& single) {
    const auto jump_if_aligned = [&](const Xbyak::Label& label) {
      xor_(limit, limit);
      for (int port = 0; port < std::ssize(chain_.ports); ++port) {
        if (!chain_.ports[port].bypasses_cache) continue;
        imul(rax, column, static_cast<int>(chain_.ports[port].pitch()));
        add(rax, row_of(port));
        or_(limit, rax);
      }
      test(limit, cache_line - 1);
      jz(label);
    };
    Xbyak::Label search;
    Xbyak::Label found;
    jump_if_aligned(run);
    add(column, lanes_ - 1);
    L(search);
    inc(column);
    jump_if_aligned(found);
    cmp(column, end());
    jl(search);
    L(found);
    mov(limit, end());
    cmp(column, limit);
    cmovl(limit, column);
    mov(column, begin());
    jmp(single);
  }

  const Chain& chain_;
  const AllocatedBodies& code_;
  int lanes_;
  bool has_sinks_;
};

}  // namespace

MachineCode write_loop(const Chain& chain, const Kernels& kernels) {
  constexpr std::size_t most_for_a_port = 2048;
  constexpr std::size_t most_for_an_instruction = 96;
  constexpr std::size_t most_for_the_rest = 2048;
  const LoopBodies bodies(chain, kernels);
  const AllocatedBodies code(bodies, usable_registers(chain));
  std::size_t instructions =
      code.last.size() + code.start_run.size() + code.end_run.size() + bodies.pinned.size();
  for (const auto& [body, copies] : code.wholes) instructions += body.size();
  const std::size_t room = (4 * bodies.pool.size()) + (most_for_a_port * chain.ports.size()) +
                           (most_for_an_instruction * instructions) + most_for_the_rest;
  auto bytes = std::make_unique_for_overwrite<std::uint8_t[]>(room);
  LoopWriter writer(chain, bodies, code, {bytes.get(), room});
  const std::size_t entry = writer.getSize();
  writer.write();
  return {std::move(bytes), writer.getSize(), entry, writer.frame_bytes()};
}

}  // namespace ndfuse::devices::cpu
