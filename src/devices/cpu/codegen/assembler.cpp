// Masks are vectors with AVX-512 too, so that both instruction sets share all the lowering.
#include "devices/cpu/codegen/assembler.hpp"

#include <algorithm>
#include <ranges>

#include "core/tuning.hpp"

namespace ndfuse::devices::cpu {
namespace {

using Xbyak::Ymm;

/// A repair's operands and its result come first among the frame's vectors.
constexpr int first_spilled = 3;

}  // namespace

Assembler::Assembler(const Chain& chain, std::span<std::uint8_t> buffer,
                     std::span<const std::uint32_t> pool)
    : CodeGenerator(buffer.size(), buffer.data()),
      chain_(chain),
      lanes_(chain.lanes()),
      is_avx512_(chain.vector_bytes == 64),
      scratch_(usable_registers(chain)),
      frame_bytes_(port_bytes * (std::ssize(chain.ports) + 1)) {
  std::ranges::copy(pool, reinterpret_cast<std::uint32_t*>(buffer.data()));
  setSize(round_up(static_cast<std::int64_t>(pool.size_bytes()), cache_line));
  setDefaultJmpNEAR(true);
  std::size_t used = 0;
  for (const Port& port : chain.ports) {
    if (!port.is_scalar && used < row_registers.size()) rows_.push_back(&row_registers[used++]);
    else rows_.push_back(&rows_in_frame_.emplace_back(given_row(static_cast<int>(rows_.size()))));
  }
}

Ymm Assembler::part(int index, int bytes) {
  if (bytes <= 16) return Ymm(index, Ymm::XMM, 128);
  return Ymm(index, bytes == 32 ? Ymm::YMM : Ymm::ZMM, 8 * bytes);
}

Xbyak::Address Assembler::frame_vector(int index) {
  const std::int64_t offset = round_up(port_bytes * (std::ssize(rows_) + 1), cache_line) +
                              (std::int64_t{index} * chain_.vector_bytes);
  frame_bytes_ = std::max(frame_bytes_, offset + chain_.vector_bytes);
  return ptr[frame + static_cast<std::size_t>(offset)];
}

Xbyak::RegExp Assembler::address_of(Place place) {
  const auto pitch = static_cast<int>(chain_.ports[place.port].pitch());
  const bool scales = pitch == 1 || pitch == 2 || pitch == 4 || pitch == 8;
  const Xbyak::Operand& row = row_of(place.port);
  const auto at_column = [&](const Xbyak::Reg& base) {
    return scales ? base + (column * pitch) : Xbyak::RegExp(base);
  };
  if (row.isREG() && place.row == 0 && (scales || pitch == 0)) return at_column(row.getReg());
  if (computed_ && computed_->first == place) return computed_->second;
  if (place.row == 0) {
    mov(rax, row);
  } else {
    imul(rax, row_stride(place.port), place.row);
    add(rax, row);
  }
  if (scales || pitch == 0) return computed_.emplace(place, at_column(rax)).second;
  imul(r11, column, pitch);
  return computed_.emplace(place, rax + r11).second;
}

void Assembler::encode(std::span<const Allocated> body) {
  computed_.reset();
  for (const Allocated& instruction : body) encode(instruction);
  computed_.reset();
}

void Assembler::move(const Ymm& to, const Ymm& from) {
  if (to.getIdx() != from.getIdx()) vmovaps(to, from);
}

void Assembler::encode_leaf(const Allocated& leaf, const Ymm& to) {
  const auto offset = static_cast<std::size_t>(leaf.number);
  if (leaf.opcode == Opcode::literal || leaf.opcode == Opcode::table) {
    const Xbyak::Address pooled = ptr[rip + (getCode() + offset)];
    if (leaf.opcode == Opcode::table) return vmovups(to, pooled);
    return leaf.width == 8 ? vbroadcastsd(to, pooled) : vbroadcastss(to, pooled);
  }
  if (leaf.opcode == Opcode::shifted_table) {
    computed_.reset();
    lea(rax, ptr[rip + (getCode() + offset)]);
    return vmovups(to, ptr[rax + (overlap * leaf.width)]);
  }
  const Xbyak::Address memory =
      ptr[(leaf.opcode == Opcode::frame_scalar ? given_row(leaf.place.port).getRegExp()
                                               : address_of(leaf.place)) +
          offset];
  const auto item = static_cast<int>(itemsize(leaf.dtype));
  const bool repeats = leaf.opcode != Opcode::load;
  if (item >= 4 && !repeats) return vmovups(to, memory);
  if (item >= 4) return item == 8 ? vbroadcastsd(to, memory) : vbroadcastss(to, memory);
  const Ymm repeated = part(leaf.to, lanes_ * item);
  if (repeats) item == 1 ? vpbroadcastb(repeated, memory) : vpbroadcastw(repeated, memory);
  const Xbyak::Operand& narrow = repeats ? static_cast<const Xbyak::Operand&>(repeated) : memory;
  if (leaf.dtype == float16) return vcvtph2ps(to, narrow);
  if (is_signed(leaf.dtype)) return item == 1 ? vpmovsxbd(to, narrow) : vpmovsxwd(to, narrow);
  item == 1 ? vpmovzxbd(to, narrow) : vpmovzxwd(to, narrow);
}

void Assembler::encode_store(const Allocated& store, const Ymm& x) {
  const Xbyak::Address memory =
      ptr[address_of(store.place) + static_cast<std::size_t>(store.number)];
  const auto item = static_cast<int>(itemsize(store.dtype));
  if (item >= 4) return store.bypasses_cache ? vmovntps(memory, x) : vmovups(memory, x);
  const Ymm packed = part(scratch_, lanes_ * item);
  if (store.dtype == float16) {
    vcvtps2ph(packed, x, 0);
  } else if (is_avx512_) {
    item == 1 ? vpmovdb(packed, x) : vpmovdw(packed, x);
  } else {
    if (x.isYMM()) vextracti128(packed, x, 1);
    vpackusdw(packed, part(x.getIdx(), 16), x.isYMM() ? packed : x);
    if (item == 1) vpackuswb(packed, packed, packed);
  }
  if (lanes_ * item == 4) return vmovd(memory, packed);
  if (lanes_ * item == 8) return vmovq(memory, packed);
  store.bypasses_cache ? vmovntps(memory, packed) : vmovups(memory, packed);
}

// These instructions write over an operand, and have a form for each choice of which.
void Assembler::encode_fused(Opcode opcode, bool wide, const Ymm& to,
                             const std::array<Ymm, 3>& args) {
  const auto& [a, b, c] = args;
  if (to == a || to == b) {
    const Ymm& other = to == a ? b : a;
    if (opcode == Opcode::fma) return wide ? vfmadd213pd(to, other, c) : vfmadd213ps(to, other, c);
    if (opcode == Opcode::fms) return wide ? vfmsub213pd(to, other, c) : vfmsub213ps(to, other, c);
    return wide ? vfnmadd213pd(to, other, c) : vfnmadd213ps(to, other, c);
  }
  move(to, c);
  if (opcode == Opcode::fma) return wide ? vfmadd231pd(to, a, b) : vfmadd231ps(to, a, b);
  if (opcode == Opcode::fms) return wide ? vfmsub231pd(to, a, b) : vfmsub231ps(to, a, b);
  wide ? vfnmadd231pd(to, a, b) : vfnmadd231ps(to, a, b);
}

void Assembler::encode_comparison(const Allocated& comparison, const Ymm& to, const Ymm& a,
                                  const Ymm& b) {
  const bool wide = comparison.width == 8;
  const auto into = [&](const auto& mask) {
    if (comparison.opcode == Opcode::equal_int)
      return wide ? vpcmpeqq(mask, a, b) : vpcmpeqd(mask, a, b);
    if (comparison.opcode == Opcode::greater_int)
      return wide ? vpcmpgtq(mask, a, b) : vpcmpgtd(mask, a, b);
    wide ? vcmppd(mask, a, b, comparison.number) : vcmpps(mask, a, b, comparison.number);
  };
  if (!is_avx512_) return into(to);
  into(k1);
  wide ? vpmovm2q(to, k1) : vpmovm2d(to, k1);
}

void Assembler::encode(const Allocated& instruction) {
  const auto sized = [&](int index, int width) { return part(std::max(index, 0), lanes_ * width); };
  const bool wide = instruction.width == 8;
  const int number = instruction.number;
  const Ymm to = sized(instruction.to, instruction.width);
  const Ymm a = sized(instruction.args[0], instruction.width);
  const Ymm b = sized(instruction.args[1], instruction.width);
  const Ymm c = sized(instruction.args[2], instruction.width);
  const Ymm converted = sized(instruction.args[0], instruction.operand_width);
  switch (instruction.opcode) {
    case Opcode::add: return wide ? vaddpd(to, a, b) : vaddps(to, a, b);
    case Opcode::subtract: return wide ? vsubpd(to, a, b) : vsubps(to, a, b);
    case Opcode::multiply: return wide ? vmulpd(to, a, b) : vmulps(to, a, b);
    case Opcode::divide: return wide ? vdivpd(to, a, b) : vdivps(to, a, b);
    case Opcode::min: return wide ? vminpd(to, a, b) : vminps(to, a, b);
    case Opcode::max: return wide ? vmaxpd(to, a, b) : vmaxps(to, a, b);
    case Opcode::sqrt: return wide ? vsqrtpd(to, a) : vsqrtps(to, a);
    case Opcode::fma:
    case Opcode::fnma:
    case Opcode::fms: return encode_fused(instruction.opcode, wide, to, {a, b, c});
    case Opcode::round:
      if (is_avx512_) return wide ? vrndscalepd(to, a, number) : vrndscaleps(to, a, number);
      return wide ? vroundpd(to, a, number) : vroundps(to, a, number);
    case Opcode::compare:
    case Opcode::equal_int:
    case Opcode::greater_int: return encode_comparison(instruction, to, a, b);
    case Opcode::bit_and: return vandps(to, a, b);
    case Opcode::bit_or: return vorps(to, a, b);
    case Opcode::bit_xor: return vxorps(to, a, b);
    case Opcode::and_not: return vandnps(to, a, b);
    case Opcode::select:
      if (!is_avx512_) return vblendvps(to, c, b, a);
      // Each immediate is the truth table of `a ? b : c` for that order of the operands.
      if (to == b) return vpternlogd(to, a, c, 0xe2);
      if (to == c) return vpternlogd(to, a, b, 0xb8);
      move(to, a);
      return vpternlogd(to, b, c, 0xca);
    case Opcode::add_int: return wide ? vpaddq(to, a, b) : vpaddd(to, a, b);
    case Opcode::subtract_int: return wide ? vpsubq(to, a, b) : vpsubd(to, a, b);
    case Opcode::multiply_int: return vpmulld(to, a, b);
    case Opcode::multiply_low: return vpmuludq(to, a, b);
    case Opcode::shift_left: return wide ? vpsllq(to, a, number) : vpslld(to, a, number);
    case Opcode::shift_right: return wide ? vpsrlq(to, a, number) : vpsrld(to, a, number);
    case Opcode::shift_left_by: return wide ? vpsllvq(to, a, b) : vpsllvd(to, a, b);
    case Opcode::shift_right_by: return wide ? vpsrlvq(to, a, b) : vpsrlvd(to, a, b);
    case Opcode::shift_right_signed_by: return vpsravd(to, a, b);
    case Opcode::int_to_float: return wide ? vcvtdq2pd(to, converted) : vcvtdq2ps(to, a);
    case Opcode::float_to_int:
      return instruction.operand_width == 8 ? vcvttpd2dq(to, converted) : vcvttps2dq(to, a);
    case Opcode::float_to_float: return wide ? vcvtps2pd(to, converted) : vcvtpd2ps(to, converted);
    case Opcode::sign_extend: return vpmovsxdq(to, converted);
    case Opcode::zero_extend: return vpmovzxdq(to, converted);
    case Opcode::round_to_float16:
      vcvtps2ph(part(instruction.to, 2 * lanes_), a, 0);
      return vcvtph2ps(to, part(instruction.to, 2 * lanes_));
    case Opcode::permute: {
      const int bytes = chain_.vector_bytes;
      return vpermps(part(instruction.to, bytes), part(a.getIdx(), bytes), part(b.getIdx(), bytes));
    }
    case Opcode::blend: return vblendps(to, a, b, number);
    case Opcode::repair: {
      Repair& repair = repairs_.emplace_back(instruction);
      computed_.reset();
      if (is_avx512_) vptestmd(k1, b, b);
      is_avx512_ ? kortestw(k1, k1) : vtestps(b, b);
      jnz(repair.entry);
      move(to, a);
      return L(repair.resume);
    }
    case Opcode::store: return encode_store(instruction, a);
    case Opcode::assign: return move(sized(number, instruction.width), a);
    case Opcode::spill: return vmovups(frame_vector(first_spilled + number), a);
    case Opcode::reload: return vmovups(to, frame_vector(first_spilled + number));
    default: return encode_leaf(instruction, to);
  }
}

void Assembler::encode_repairs() {
  if (repairs_.empty()) return;
  Xbyak::Label call_kernel;
  for (Repair& repair : repairs_) {
    const Allocated& instruction = repair.instruction;
    const int bytes = lanes_ * instruction.width;
    L(repair.entry);
    vmovups(frame_vector(1), part(instruction.args[2], bytes));
    vmovups(frame_vector(2), part(instruction.args[3], bytes));
    mov(rax, reinterpret_cast<std::uintptr_t>(instruction.kernel));
    call(call_kernel);
    vmovups(part(instruction.to, bytes), frame_vector(0));
    jmp(repair.resume);
  }

  // This calls the kernel at `rax`, and keeps every other register. An even count of pushes keeps
  // the stack aligned.
  L(call_kernel);
  const std::array kept = {frame, rows_left, column, limit, overlap, r8, r9, r11};
  const auto first_saved =
      static_cast<int>((frame_bytes_ - frame_vector(0).getDisp()) / chain_.vector_bytes);
  for (int i = 0; i < scratch_; ++i)
    vmovups(frame_vector(first_saved + i), part(i, chain_.vector_bytes));
  for (const Xbyak::Reg64& reg : kept) push(reg);
  vzeroupper();
  lea(rsi, frame_vector(1));
  lea(rdx, frame_vector(2));
  lea(rdi, frame_vector(0));
  mov(r8d, lanes_);
  call(rax);
  for (const Xbyak::Reg64& reg : kept | std::views::reverse) pop(reg);
  for (int i = 0; i < scratch_; ++i)
    vmovups(part(i, chain_.vector_bytes), frame_vector(first_saved + i));
  ret();
}

}  // namespace ndfuse::devices::cpu
