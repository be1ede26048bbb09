#include <gtest/gtest.h>

#include "tests/support/contenders.hpp"

namespace fairspeed::test {
namespace {

// A card holds a case's buffers, and as much again for a contender's scratch. The host holds two sets of
// them, a pinned one and scratch. What is left is for the driver and the system.
TEST(Presets, FitAnEightGigabyteCardAndASixteenGigabyteHost) {
  for (const Workload* workload : registry().workloads()) {
    for (const auto& preset : {workload->presets.quick, workload->presets.standard}) {
      for (const std::string& settings : preset) {
        double bytes = 0;
        for (const BufferSpec& spec : workload->make_case({workload->parse(settings), {}})->buffers()) {
          bytes += static_cast<double>(spec.bytes());
        }
        EXPECT_LT(2 * bytes, 7e9) << workload->name << ' ' << settings;
        EXPECT_LT(4 * bytes, 13e9) << workload->name << ' ' << settings;
      }
    }
  }
}

}  // namespace
}  // namespace fairspeed::test
