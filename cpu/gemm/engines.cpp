#include "cpu/gemm/engine.hpp"
#include "workloads/gemm/gemm.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/gemm/engines.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/gemm/dots-inl.hpp"
#include "cpu/gemm/folded-inl.hpp"
#include "cpu/gemm/panels-inl.hpp"
#include "cpu/gemm/rows-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gemm::HWY_NAMESPACE {
namespace {

template <class T>
Engine<T> choose_for(const Sizes& sizes) {
  if (DotEngine<T>::suits(sizes)) return DotEngine<T>::describe();
  if (RowEngine<T>::suits(sizes)) return RowEngine<T>::describe();
  if (FoldedEngine<T>::suits(sizes)) return FoldedEngine<T>::describe();
  // Splitting an f16 costs more than widening it, which a thin factor does not repay.
  const Index least_side = std::is_same_v<T, Float16> ? 16 : 1;
  // With less depth, vectors keep up with the writing of C, which they do in a better order.
  const Index least_depth = std::is_same_v<T, BFloat16> || (sizeof(T) == 1 && sizes.n <= 64) ? 16 : 48;
  const bool fills_amx = std::min(sizes.m, sizes.n) >= least_side && sizes.k >= least_depth;
  return simd::with_unit<T>(fills_amx, []<class Unit>(Unit) { return PanelEngine<Unit>::describe(); });
}

// Older versions of Highway export no templates.
void choose(const Sizes& sizes, DType element, void* engine) {
  Gemm::Elements::with(element, [&]<class T>(T) { *static_cast<Engine<T>*>(engine) = choose_for<T>(sizes); });
}

}  // namespace
}  // namespace fairspeed::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::gemm {

HWY_EXPORT(choose);

template <class T>
Engine<T> choose_engine(const Sizes& sizes) {
  Engine<T> engine{};
  HWY_DYNAMIC_DISPATCH(choose)(sizes, dtype_of<T>(), &engine);
  return engine;
}

template Engine<float> choose_engine(const Sizes&);
template Engine<double> choose_engine(const Sizes&);
template Engine<BFloat16> choose_engine(const Sizes&);
template Engine<Float16> choose_engine(const Sizes&);
template Engine<std::int8_t> choose_engine(const Sizes&);

}  // namespace fairspeed::gemm
#endif  // HWY_ONCE
