#include "workloads/gemm/kernels/textbook.hpp"

#include <gtest/gtest.h>

#include <algorithm>
#include <vector>

namespace fairspeed::gemm {
namespace {

std::vector<const void*> right_factors;

/// A number that notes where each product's right factor lies.
struct Watched {
  Watched(int /*value*/ = 0) {}
  int operator*(const Watched& right) const {
    right_factors.push_back(&right);
    return 0;
  }
  void operator+=(int /*term*/) {}
};

TEST(GemmTextbook, NeverWalksDownAColumn) {
  constexpr Index kSide = 4;
  std::vector<Watched> a(kSide * kSide), b = a, c = a;
  compute_row(Product<Watched>{kSide, kSide, kSide, a.data(), b.data(), c.data()}, 0);
  EXPECT_EQ(right_factors.size(), b.size());
  EXPECT_TRUE(std::ranges::is_sorted(right_factors));
}

}  // namespace
}  // namespace fairspeed::gemm
