// The job behind `scan`: one program, run again and again, with some of its stores fed back.
#pragma once

#include "ir/program.hpp"

namespace ndfuse::ir {

struct RecurrenceJob {
  /// A store of one step that is an input of the next. Both are dense. The input's memory starts
  /// with the first state and is then scratch, and the store's ends with the last state.
  struct Carry {
    int input, store;
  };

  /// It has no reduction, and is bound to the first step's data.
  const Program& body;
  std::int64_t length;
  std::vector<Carry> carries = {};
  /// By how many bytes each input and each store moves on from step to step.
  std::vector<std::int64_t> input_advances = {}, store_advances = {};

  Summary summary() const {
    Summary whole = body.summary();
    whole.ops = "scan of " + whole.ops;
    whole.loop = loop_of({length, product(body.extents)});
    whole.bytes_read *= length;
    whole.bytes_written *= length;
    return whole;
  }
};

}  // namespace ndfuse::ir
