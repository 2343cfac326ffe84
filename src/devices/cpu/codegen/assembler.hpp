// Encodes the instructions of a body for AVX2 or AVX-512, with Xbyak. It also lays out the frame,
// and says which general register holds what.
#pragma once

#include <xbyak/xbyak.h>

#include <deque>

#include "devices/cpu/codegen/registers.hpp"

namespace ndfuse::devices::cpu {

class Assembler : public Xbyak::CodeGenerator {
 public:
  /// Writes `pool` at the start of `buffer`, and code after it. The whole may then be moved.
  Assembler(const Chain& chain, std::span<std::uint8_t> buffer,
            std::span<const std::uint32_t> pool);

  /// Its instructions may change `rax` and `r11`.
  void encode(std::span<const Allocated> body);
  /// Writes the code that the repairs jump to. It goes after the loop, out of its way.
  void encode_repairs();

  /// The address of a port's element in the current column. It may be computed in `rax` and `r11`.
  Xbyak::RegExp address_of(Place place);
  /// The start of a port's current row: a register, or once those run out, a word of the frame.
  const Xbyak::Operand& row_of(int port) const { return *rows_[port]; }
  /// The start of a port's first row, and the distance between its rows, as the caller gave them.
  Xbyak::Address given_row(int port) const {
    return qword[frame + (std::size_t{port_bytes} * port)];
  }
  Xbyak::Address row_stride(int port) const {
    return qword[frame + ((std::size_t{port_bytes} * port) + 8)];
  }
  /// The two words of the frame that follow the ports.
  Xbyak::Address begin() const { return given_row(static_cast<int>(rows_.size())); }
  Xbyak::Address end() const { return row_stride(static_cast<int>(rows_.size())); }
  std::int64_t frame_bytes() const noexcept { return frame_bytes_; }

  // The first two arrive as arguments.
  const Xbyak::Reg64 frame = rdi;
  const Xbyak::Reg64 rows_left = rsi;
  const Xbyak::Reg64 column = rcx;
  /// The column at which the current inner loop ends.
  const Xbyak::Reg64 limit = rdx;
  /// By how many lanes a last vector overlaps the one before it.
  const Xbyak::Reg64 overlap = r10;
  /// The first two of these need not be kept for the caller.
  const std::array<Xbyak::Reg64, 8> row_registers = {r8, r9, rbx, rbp, r12, r13, r14, r15};

 private:
  struct Repair {
    Allocated instruction;
    Xbyak::Label entry;
    Xbyak::Label resume;
  };

  /// The part of a register that has so many `bytes`, or 16 if that is more.
  static Xbyak::Ymm part(int index, int bytes);
  /// Vector `index` of those at the frame's end: the repairs' three, then the spilled ones.
  Xbyak::Address frame_vector(int index);

  void encode(const Allocated& instruction);
  void encode_leaf(const Allocated& leaf, const Xbyak::Ymm& to);
  void encode_store(const Allocated& store, const Xbyak::Ymm& x);
  void encode_fused(Opcode opcode, bool wide, const Xbyak::Ymm& to,
                    const std::array<Xbyak::Ymm, 3>& args);
  void encode_comparison(const Allocated& comparison, const Xbyak::Ymm& to, const Xbyak::Ymm& a,
                         const Xbyak::Ymm& b);
  void move(const Xbyak::Ymm& to, const Xbyak::Ymm& from);

  const Chain& chain_;
  const int lanes_;
  const bool is_avx512_;
  /// The vector register that no body is given.
  const int scratch_;
  std::vector<const Xbyak::Operand*> rows_;
  std::deque<Xbyak::Address> rows_in_frame_;
  std::int64_t frame_bytes_;
  /// The place whose address `rax` and `r11` hold, if any.
  std::optional<std::pair<Place, Xbyak::RegExp>> computed_;
  std::deque<Repair> repairs_;
};

}  // namespace ndfuse::devices::cpu
