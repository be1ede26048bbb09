// The tuned kernel in single precision.
#include "cpu/fft/schedule.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/fft/tuned_f32.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/fft/planner-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::fft::HWY_NAMESPACE {
Schedule plan_f32(const Fft& problem, const Context& context) {
  return Planner<float>(problem, context).plan();
}
}  // namespace fairspeed::fft::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::fft {

HWY_EXPORT(plan_f32);

Schedule plan_f32(const Fft& problem, const Context& context) {
  return HWY_DYNAMIC_DISPATCH(plan_f32)(problem, context);
}

}  // namespace fairspeed::fft
#endif  // HWY_ONCE
