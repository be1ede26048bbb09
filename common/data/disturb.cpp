#include "common/data/disturb.hpp"

#include <bit>
#include <cmath>

namespace fairspeed {
namespace {

constexpr double kLeastChange = 0x1p-5;
constexpr double kMostChange = 0x1p-4;
constexpr Index kGrain = 1 << 16;

template <class T>
void disturb_as(const View& view, const Random& random, Disturbance how) {
  T* const numbers = static_cast<T*>(view.pointer());
  parallel_for(static_cast<Index>(view.bytes() / sizeof(T)), kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) {
      const auto value = static_cast<double>(numbers[i]);
      const Index draw = how == Disturbance::each ? std::bit_cast<Index>(std::abs(value)) : 0;
      numbers[i] = static_cast<T>(value * (1 - random.uniform(draw, kLeastChange, kMostChange)));
    }
  });
}

}  // namespace

void disturb(const View& view, const Random& random, Disturbance how) {
  if (view.dtype == DType::f16) disturb_as<Float16>(view, random, how);
  if (view.dtype == DType::bf16) disturb_as<BFloat16>(view, random, how);
  if (view.dtype == DType::f32 || view.dtype == DType::c64) disturb_as<float>(view, random, how);
  if (view.dtype == DType::f64 || view.dtype == DType::c128) disturb_as<double>(view, random, how);
}

}  // namespace fairspeed
