// A large f32 or f64 product with AVX-512. It is wide enough to repay packing all of A first, and with both
// factors packed, the innermost loop has few instructions besides its products. That counts most when another
// thread shares the core, and takes half of the slots for instructions.
#pragma once

#include <optional>

#include "common/core/contender.hpp"
#include "cpu/gemm/engine.hpp"

namespace fairspeed::gemm {

/// The SIMD code of a wide product. A strip of A is packed line by line, with its rows taking turns.
template <class T>
struct WideKernels {
  static constexpr Index kStripRows = 9;
  static constexpr Index kLineWords = kLineBytes / sizeof(T);
  static constexpr Index kPanelColumns = 3 * kLineWords;
  /// While a strip passes this many panels, the whole of the next is fetched.
  static constexpr Index kPanelsInBlock = 5;

  static constexpr Index padded(Index depth) { return round_up(depth, kLineWords); }
  static constexpr Index panel_words(Index depth) { return kPanelColumns * (padded(depth) + 1); }

  /// Packs all the block's rows of A, and pads them with zeros to whole strips and lines.
  void (*pack_strips)(const Block<T>& block, T* strips);
  /// Packs the block of B, and multiplies it by strips until the cursor has none left. Returns how many it
  /// took.
  Index (*multiply)(const Block<T>& block, const T* strips, T* panels, Cursor& cursor);
};

/// Nothing without AVX-512.
template <class T>
std::optional<WideKernels<T>> wide_kernels();
template <>
std::optional<WideKernels<float>> wide_kernels();
template <>
std::optional<WideKernels<double>> wide_kernels();

template <class T>
class WideProduct {
 public:
  static bool suits(const Sizes& sizes);

  WideProduct(const Sizes& sizes, Context& context);

  void multiply(const Product<T>& p) const;

 private:
  using Kernels = WideKernels<T>;

  /// All of B's columns, for a part of the depth.
  Block<T> slab_at(const Product<T>& p, Index slab) const;
  /// Whole panels of a slab.
  Block<T> block_at(const Product<T>& p, Index slab, Index block) const;
  T* strips_of(Index slab) const { return strips_.data() + slab * slab_words_; }

  void pack_a(const Product<T>& p) const;
  void multiply_blocks(const Product<T>& p) const;

  Kernels kernels_;
  Index depth_;
  Index slabs_;
  Index panel_count_;
  Index blocks_;  ///< In a slab.
  Index slab_words_;
  Index thread_words_;
  Scratch<T> strips_;
  Scratch<T> panels_;
};

}  // namespace fairspeed::gemm
