// The engine for all but the narrowest B. It packs a block of B into panels that stay in L2, and sweeps
// strips of A past them, fetching the next strip and the next block meanwhile. A factor that is used too few
// times to repay a copy is read where it lies.
#if defined(FAIRSPEED_CPU_GEMM_PANELS) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_GEMM_PANELS
#undef FAIRSPEED_CPU_GEMM_PANELS
#else
#define FAIRSPEED_CPU_GEMM_PANELS
#endif

#include <hwy/highway.h>

#include "cpu/gemm/engine.hpp"
#include "cpu/runtime/prefetch.hpp"
#include "cpu/runtime/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::gemm::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;
namespace simd = cpu::HWY_NAMESPACE;

template <class Unit>
class PanelEngine {
  using F = typename Unit::Format;
  using Tiles = typename Unit::Tiles;
  using T = typename F::Element;
  using S = typename F::Sum;
  static constexpr Index kLanes = simd::kLanesOf<S>;
  static constexpr bool kAmx = std::is_same_v<typename Tiles::Session, cpu::amx::Session>;
  /// A strip of AMX's height fills most of L1 at this length.
  static constexpr Index kGoodWords = kAmx ? 256 : 768;

 public:
  static constexpr Geometry kGeometry{.strip_rows = Tiles::kRows,
                                      .row_multiple = Tiles::kRowMultiple,
                                      .panel_columns = Tiles::kColumns,
                                      .column_multiple = kLanes,
                                      .depth_multiple = Tiles::kWordsInStep * F::kPack,
                                      .good_depth = kGoodWords * F::kPack / F::kPlanes,
                                      .packed_bytes = Index{sizeof(S)} * F::kPlanes / F::kPack,
                                      .rate = Tiles::kRate};

  static Engine<T> describe() { return {kGeometry, multiply, kAmx}; }
  static HWY_NOINLINE void multiply(const Sweep<T>& sweep) { PanelEngine(sweep).run(); }

 private:
  static constexpr Index kLineWords = kLineBytes / sizeof(S);
  /// A factor is copied once this many tiles read it. In place, rows that are a power of two apart compete
  /// for one cache set.
  static constexpr Index kStripsWorthPacking = 4;
  /// The few rows of a strip for vectors hardly compete.
  static constexpr Index kPanelsWorthPacking = kAmx ? 3 : 6;
  /// Smaller strips of A and C are done too soon for the next to arrive.
  static constexpr Index kLeastFetchedBytes = 1536;
  /// With more strips than this, packing takes little of the time, and the next block would crowd L2.
  static constexpr Index kMostStripsToFetchBlock = 48;
  /// A tall block of one panel is limited by reading A, which is faster in runs of this many rows.
  static constexpr Index kRunRows = (kAmx ? 1 : 4) * Tiles::kRows;

  explicit PanelEngine(const Sweep<T>& sweep)
      : sweep_(sweep),
        block_(sweep.block),
        plane_words_(round_up(ceil_div(block_.depth, F::kPack), Tiles::kWordMultiple)),
        words_(plane_words_ * F::kPlanes),
        strip_stride_(round_up(words_, kLineWords) + kLineWords),
        strip_(reinterpret_cast<S*>(sweep.scratch)),
        panels_{.first = strip_ + Tiles::kRows * strip_stride_,
                .width = std::min(Tiles::kColumns, round_up(block_.columns, kLanes)),
                .words = plane_words_,
                .apart = panels_.width * (words_ + 1)} {}

  Index strips() const { return ceil_div(block_.rows, Tiles::kRows); }
  Index panels() const { return ceil_div(block_.columns, Tiles::kColumns); }

  HWY_INLINE void run() {
    const Index row_bytes = block_.depth * sizeof(T) + block_.columns * sizeof(S);
    const bool fetches = std::min(Tiles::kRows, block_.rows) * row_bytes >= kLeastFetchedBytes;
    const bool in_runs = sweep_.shared == nullptr && panels() == 1 && strips() > kMostStripsToFetchBlock;
    for (Index item = 0; item < sweep_.block.items; ++item, block_.next_item()) {
      own_row_ = 0;
      Index row = take_strip();
      if (row >= block_.rows) return;
      plain_columns_ = count_plain_columns();
      if (fetches && item == 0) pace_lookahead();
      if (plain_columns_ < block_.columns) pack();
      while (row < block_.rows) {
        const Index next_row = take_strip();
        if (!fetches) {
          fetch_far_ahead(row);
        } else if (!in_runs) {
          fetch_rows(next_row, Tiles::kRows);
        } else if (row % kRunRows == 0) {
          fetch_rows(row + kRunRows, kRunRows);
        }
        multiply_strip(row);
        row = next_row;
      }
    }
  }

  Index take_strip() {
    if (sweep_.shared != nullptr)
      return sweep_.shared->row.fetch_add(Tiles::kRows, std::memory_order_relaxed);
    return std::exchange(own_row_, own_row_ + Tiles::kRows);
  }

  /// The leading columns of B that are read in place.
  Index count_plain_columns() const {
    if (!F::kRightIsPlain) return 0;
    const Index stride = block_.b_stride;
    const bool like_a_panel = stride <= kLanes || (stride <= 2 * Tiles::kColumns && stride % kLanes == 0);
    if (strips() >= kStripsWorthPacking && !like_a_panel) return 0;
    // A row's last vector may run into the next row, whose share of the sums is dropped, but not out of B.
    const Index reach = (block_.depth - 1) * stride + round_up(block_.columns, kLanes);
    return reach <= sweep_.b_end - block_.b ? block_.columns
                                            : block_.columns / Tiles::kColumns * Tiles::kColumns;
  }

  void pace_lookahead() {
    const Index steps = panels() * ceil_div(words_, Tiles::kWordsInStep);
    const Index rows = std::min(Tiles::kRows, block_.rows);
    a_pace_ = cpu::LineWalk::pace<T>(rows, block_.depth, block_.a_stride, steps);
    c_pace_ = cpu::LineWalk::pace<S>(rows, block_.columns, block_.c_stride, steps);
    const Block<T>& next = sweep_.next;
    if (next.rows == 0 || strips() > kMostStripsToFetchBlock) return;
    const Index pace = cpu::LineWalk::pace<T>(next.depth, next.columns, next.b_stride, steps * strips());
    // A step of AMX is too short to hide more. Packing reads the rest.
    ahead_.b.start(next.b, next.depth, next.columns, next.b_stride, kAmx ? 1 : pace);
  }

  void fetch_rows(Index row, Index count) {
    const bool own = row < block_.rows;
    const Block<T>& from = own ? block_ : sweep_.next;
    if (from.rows == 0) return;
    const Block<T> strip = from.down(own ? row : 0, count);
    ahead_.a.start(strip.a, strip.rows, strip.depth, strip.a_stride, a_pace_);
    // A few rows of C are still in the cache from the last block that added to them.
    if (from.add && strips() <= kStripsWorthPacking) return;
    ahead_.c.start(strip.c, strip.rows, strip.columns, strip.c_stride, c_pace_);
  }

  /// Short rows are usually whole ones, so what comes later lies straight ahead, in the next product too.
  HWY_INLINE void fetch_far_ahead(Index row) const {
    const auto fetch = []<class E>(const E* first, Index count) HWY_ATTR {
      constexpr Index kAhead = kLeastFetchedBytes / sizeof(E);
      prefetch_to_l1(first + kAhead, count);
    };
    const Index rows = std::min(Tiles::kRows, block_.rows - row);
    fetch(block_.a + row * block_.a_stride, rows * block_.depth);
    fetch(block_.c + row * block_.c_stride, rows * block_.columns);
    if (row == 0 && block_.items > 1) fetch(block_.b, block_.depth * block_.columns);
  }

  S* panel_at(Index column) const { return panels_.first + column / Tiles::kColumns * panels_.apart; }

  void pack() {
    simd::Panels<S> rest = panels_;
    rest.first = panel_at(plain_columns_);
    simd::pack_right<F>(block_.b + plain_columns_, block_.b_stride, block_.depth,
                        block_.columns - plain_columns_, rest);
    if constexpr (std::is_same_v<F, simd::RaisedByteQuads>) find_starts();
  }

  /// Raising A adds 128 times the sum of a panel's rows to every row of C. The sums start that much lower.
  void find_starts() const {
    const hn::ScalableTag<S> d;
    for (Index j = 0; j < block_.columns; j += kLanes) {
      S* const top = panel_at(j) + j % Tiles::kColumns;
      auto excess = hn::Zero(d);
      for (Index l = 0; l < words_; ++l)
        Tiles::Dot::add(F::raise(), hn::Load(d, top + l * panels_.width), excess);
      hn::Store(hn::Neg(excess), d, top + words_ * panels_.width);
    }
  }

  bool is_left_plain(Index rows) const {
    return F::kLeftIsPlain && panels() < kPanelsWorthPacking && rows % Tiles::kRowMultiple == 0 &&
           block_.depth == words_ * F::kPack && block_.a_stride % F::kPack == 0;
  }

  HWY_INLINE void multiply_strip(Index row) {
    const T* const a = block_.a + row * block_.a_stride;
    simd::Tile<S> tile{.a = strip_,
                       .a_stride = strip_stride_,
                       .c_stride = block_.c_stride,
                       .rows = std::min(Tiles::kRows, block_.rows - row),
                       .words = words_,
                       .add = block_.add};
    if (is_left_plain(tile.rows)) {
      tile.a = reinterpret_cast<const S*>(a);
      tile.a_stride = block_.a_stride / F::kPack;
    } else {
      for (Index r = 0; r < tile.rows; ++r) {
        simd::pack_left<F>(a + r * block_.a_stride, block_.depth, strip_ + r * strip_stride_);
      }
    }
    for (Index j = 0; j < block_.columns; j += Tiles::kColumns) {
      const bool plain = F::kRightIsPlain && j < plain_columns_;
      tile.b = plain ? reinterpret_cast<const S*>(block_.b + j) : panel_at(j);
      tile.b_stride = plain ? block_.b_stride : panels_.width;
      tile.c = block_.c + row * block_.c_stride + j;
      tile.columns = std::min(Tiles::kColumns, block_.columns - j);
      Tiles::multiply(tile, ahead_);
    }
  }

  const Sweep<T>& sweep_;
  Block<T> block_;
  const Index plane_words_;
  const Index words_;
  const Index strip_stride_;
  S* const strip_;
  const simd::Panels<S> panels_;
  Index plain_columns_ = 0;
  Index own_row_ = 0;
  cpu::Lookahead ahead_;
  Index a_pace_ = 0;
  Index c_pace_ = 0;
};

}  // namespace fairspeed::gemm::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
