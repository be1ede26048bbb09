// Makes the kernels of one precision from lists of tiles.
#pragma once

#include <algorithm>

#include "gpu/fft/axes.cuh"
#include "gpu/fft/passes.cuh"
#include "gpu/fft/rows.cuh"

namespace fairspeed::fft {

template <class... Tiles>
struct Tilings {
  static void add_rows(KernelSet& set) {
    set.rows = {kernel<Tiles>(transform_rows<Tiles>, Tiles::shared_bytes(false))...};
    (add_real_row<Tiles>(set), ...);
  }

  static void add_planes(KernelSet& set) {
    set.planes = {kernel<Tiles>(transform_planes<Tiles, false>, either_way<Tiles>())...};
    set.real_planes = {kernel<Tiles>(transform_planes<Tiles, true>, either_way<Tiles>())...};
  }

  static void add_passes(KernelSet& set) {
    set.first_passes = {kernel<Tiles>(transform_columns_to_rows<Tiles>, Tiles::shared_bytes(true))...};
    set.later_passes = {kernel<Tiles>(transform_columns<Tiles>, Tiles::shared_bytes(true))...};
  }

  static void add_axes(KernelSet& set) {
    set.axes = {kernel<Tiles>(transform_axis<Tiles>, Tiles::kTeam == 1 ? 0 : Tiles::shared_bytes(true))...};
  }

 private:
  template <class P>
  using Function = void (*)(const P*, P*, Pass);

  template <class T>
  static Kernel kernel(Function<typename T::Point> function, int shared_bytes) {
    return {reinterpret_cast<const void*>(function), T::kBits, T::kCount, T::kThreads, shared_bytes};
  }

  template <class P>
  static Kernel untiled(Function<P> function, int bits, int each_thread) {
    return {reinterpret_cast<const void*>(function), bits, kUntangleThreads * each_thread, kUntangleThreads,
            0};
  }

  template <class T>
  static int either_way() {
    return std::max(T::shared_bytes(false), T::shared_bytes(true));
  }

  /// A tile takes a real row of twice its length. The shortest brings the kernels that need no tile.
  template <class T>
  static void add_real_row(KernelSet& set) {
    using P = typename T::Point;
    if constexpr (T::kBits == 0) {
      set.real_rows.push_back(untiled<P>(transform_tiny_real_rows<P, 1>, 0, 1));
      set.real_rows.push_back(untiled<P>(transform_tiny_real_rows<P, 2>, 1, 1));
      set.untangle = untiled<P>(untangle_rows<P>, 0, 1 << kUntanglePairBits);
    } else {
      set.real_rows.push_back(kernel<T>(transform_real_rows<T>, T::shared_bytes(false)));
      ++set.real_rows.back().bits;
    }
  }
};

template <class First, class Second>
Kernel both_passes() {
  return {reinterpret_cast<const void*>(transform_in_two_passes<First, Second>), First::kBits + Second::kBits,
          First::kCount * First::kLength / 2, First::kThreads,
          std::max(First::shared_bytes(true), Second::shared_bytes(true))};
}

template <class Rows, class Planes, class Passes, class Axes>
KernelSet make_kernel_set(const Kernels& both_passes) {
  KernelSet set{.both_passes = both_passes};
  Rows::add_rows(set);
  Planes::add_planes(set);
  Passes::add_passes(set);
  Axes::add_axes(set);
  return set;
}

}  // namespace fairspeed::fft
