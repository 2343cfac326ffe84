// Opens the ARPACK module, and calls it under OpenBLAS's rules.
#include "devices/arpack.hpp"

#include "devices/cpu/dense/openblas.hpp"
#include "devices/cpu/modules.hpp"

namespace ndfuse::devices {
namespace {

constinit cpu::Module library("libndfuse_arpack.so",
                              "sparse eigenproblems need ndfuse's ARPACK module");
/// Each iteration sets ARPACK's statics as it starts, so one that a `fork` cut short does no harm.
TurnLock lock;

ArpackCall* opened() {
  cpu::open_openblas();
  return reinterpret_cast<ArpackCall*>(library.symbol(arpack_call_name));
}

}  // namespace

Arpack::Arpack(std::string_view op) : function_(opened()), turn_(lock, op) {}

void Arpack::call(ArpackState& state, bool finishes) const {
  // Its products of a thin basis with a vector are bound by memory.
  const cpu::BlasThreads alone(1);
  function_(state, finishes);
}

}  // namespace ndfuse::devices
