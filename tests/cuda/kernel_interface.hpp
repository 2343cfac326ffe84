#pragma once

// Between the stand-in driver and a kernel that the host compiler has built. It includes nothing.
namespace stand_in {

struct Triple {
  unsigned x;
  unsigned y;
  unsigned z;
};

struct Parameter {
  unsigned size;
  bool is_pointer;
};

struct Kernel {
  void (*call)(void** arguments);
  /// Ended by one of size 0.
  const Parameter* parameters;
};

/// Of the thread that is running.
struct Position {
  Triple thread;
  Triple block;
  Triple block_size;
  Triple grid_size;
};
extern Position position;

void wait_for_block();
/// Gives the `word` of each of the warp's 32 lanes, until the next call. All of them must call it.
const unsigned* exchange_in_warp(unsigned word);

}  // namespace stand_in
