// A sparse product is limited by the bytes of the matrix, and by cache misses on x where columns are
// scattered. Set-up converts the matrix to one of two forms, which both stream at the speed of memory.
//
// Diagonals need almost no indices and no gathers. Bins turn the scattered reads of x into a copy that is
// written and read in order, and gather only from the caches.
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/spmv/bins.hpp"
#include "workloads/spmv/kernels/formats.hpp"
#include "workloads/spmv/kernels/on_csr.hpp"
#include "workloads/spmv/spmv.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/spmv/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

#include "cpu/spmv/bins-inl.hpp"
#include "cpu/spmv/diagonals-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::spmv::HWY_NAMESPACE {
namespace {

// Highway 1.0 dispatches only to plain functions.
void diagonals_f32(const Diagonals<float>& a, const float* x, float* y) { DiagonalProduct(a, x, y).run(); }
void diagonals_f64(const Diagonals<double>& a, const double* x, double* y) { DiagonalProduct(a, x, y).run(); }
void bins_f32(const Bins<float>& a, const float* x, float* y, float* scratch) {
  BinProduct(a, x, y, scratch).run();
}
void bins_f64(const Bins<double>& a, const double* x, double* y, double* scratch) {
  BinProduct(a, x, y, scratch).run();
}

}  // namespace
}  // namespace fairspeed::spmv::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::spmv {
namespace {

HWY_EXPORT(diagonals_f32);
HWY_EXPORT(diagonals_f64);
HWY_EXPORT(bins_f32);
HWY_EXPORT(bins_f64);

template <class T>
class Tuned {
 public:
  Tuned(const Csr<T>& a, Context& context) {
    const auto allocate = [&](Index bytes) -> void* {
      return memory_.emplace_back(context.allocate<std::byte>(bytes)).data();
    };
    diagonals_ = to_diagonals(a, allocate);
    if (diagonals_) return;
    bins_ = to_bins(a, allocate);
    scratch_ = context.allocate<T>(bins_.copies + std::ssize(bins_.pieces));
  }

  void run(const T* x, T* y, Context& /*context*/) const {
    if constexpr (std::is_same_v<T, float>) {
      if (diagonals_) return HWY_DYNAMIC_DISPATCH(diagonals_f32)(*diagonals_, x, y);
      HWY_DYNAMIC_DISPATCH(bins_f32)(bins_, x, y, scratch_.data());
    } else {
      if (diagonals_) return HWY_DYNAMIC_DISPATCH(diagonals_f64)(*diagonals_, x, y);
      HWY_DYNAMIC_DISPATCH(bins_f64)(bins_, x, y, scratch_.data());
    }
  }

 private:
  std::vector<Scratch<std::byte>> memory_;
  std::optional<Diagonals<T>> diagonals_;
  Bins<T> bins_{};
  Scratch<T> scratch_;
};

FAIRSPEED_CONTENDER(Spmv, "cpu/tuned", Tier::tuned, for_types<OnCsr<Tuned>::Of, Reals>);

}  // namespace
}  // namespace fairspeed::spmv
#endif  // HWY_ONCE
