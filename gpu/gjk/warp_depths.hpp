#pragma once

#include "gpu/gjk/second_try.hpp"

namespace fairspeed::gjk {

/// The tuned contender's depths, once the distances are there.
class WarpDepths {
 public:
  WarpDepths(const Gjk& problem, const Context& context);

  void run(const Depths& batch, const Context& context) const;

 private:
  void (*kernel_)(Depths, int);
  int pairs_per_warp_;
  SecondTry second_try_;
};

}  // namespace fairspeed::gjk
