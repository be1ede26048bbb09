// How a batch of products is cut into tasks for the threads, and a task into blocks for the caches.
#pragma once

#include "cpu/gemm/engine.hpp"

namespace fairspeed::gemm {

struct Extent {
  Index rows;
  Index columns;
  Index depth;
};

struct Plan {
  Extent task;
  Extent
      tasks;  ///< In one product, along each axis. Tasks that share entries of C sum into spare copies of it.
  Index grain;  ///< Tasks that a thread takes at a time.
  Index block_depth;
  Index block_width;
  bool in_runs = false;  ///< An engine takes a whole grain of tiny products in one call.
  /// If not 0, a product is one task for all threads, which help with any block that has more rows left than
  /// this.
  Index rows_worth_joining = 0;
};

struct Workplace {
  Index threads;
  Index l2_bytes;
  Index factor_bytes;  ///< Of an element of A or B.
  Index sum_bytes;
};

Plan make_plan(const Sizes& sizes, const Geometry& geometry, const Workplace& workplace);

}  // namespace fairspeed::gemm
