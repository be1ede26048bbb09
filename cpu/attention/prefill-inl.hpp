// For many queries. Both products run on gemm's tiles, a block of keys at a time, with a running softmax
// between them (Dao et al., "FlashAttention", NeurIPS 2022).
//
// Everything is transposed: the scores are K Q' and the answer V' P'. So each query has a lane to itself, the
// softmax never works across lanes, and its weights come out in the layout that the second product reads.
#if defined(FAIRSPEED_CPU_ATTENTION_PREFILL) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_ATTENTION_PREFILL
#undef FAIRSPEED_CPU_ATTENTION_PREFILL
#else
#define FAIRSPEED_CPU_ATTENTION_PREFILL
#endif

#include <hwy/highway.h>

#include "cpu/attention/task.hpp"
#include "cpu/attention/weights-inl.hpp"
#include "cpu/runtime/tiles-inl.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::attention::HWY_NAMESPACE {

/// Moves words in squares of four, so both sizes are rounded up to that.
inline void transpose(const float* from, Index from_stride, Index rows, Index columns, float* to,
                      Index to_stride) {
  const hn::FixedTag<float, 4> d;
  for (Index i = 0; i < rows; i += 4) {
    for (Index j = 0; j < columns; j += 4) {
      const auto row = [&](Index r) HWY_ATTR { return hn::Load(d, from + (i + r) * from_stride + j); };
      const auto store = [&](Index c, auto first, auto second) HWY_ATTR {
        hn::Store(hn::InterleaveLower(d, first, second), d, to + (j + c) * to_stride + i);
        hn::Store(hn::InterleaveUpper(d, first, second), d, to + (j + c + 1) * to_stride + i);
      };
      store(0, hn::InterleaveLower(d, row(0), row(2)), hn::InterleaveLower(d, row(1), row(3)));
      store(2, hn::InterleaveUpper(d, row(0), row(2)), hn::InterleaveUpper(d, row(1), row(3)));
    }
  }
}

template <class Unit>
class Prefiller {
  using F = typename Unit::Format;
  using Tiles = typename Unit::Tiles;

 public:
  static Kernel describe(Index dim) {
    const Index floats = Layout(dim).floats_for(0);
    const Index most_queries =
        std::max(kQueryFloats / (Layout(dim).floats_for(kWidth) - floats), Index{1}) * kWidth;
    return {[](const Task& task) HWY_ATTR { Prefiller(task).run(); },
            kWidth,
            most_queries,
            kBlockKeys,
            Layout(dim).floats_for(most_queries),
            Tiles::kRate / 4};
  }

 private:
  /// Queries in a panel.
  static constexpr Index kWidth = Tiles::kColumns;
  static constexpr Index kBlockKeys = 256;
  static constexpr Index kBlockWords = kBlockKeys / F::kPack;
  static constexpr Index kKeyMultiple = std::max<Index>(Tiles::kWordMultiple * F::kPack, 4);
  /// A task's queries and sums stay in L2, beside a block of keys and values.
  static constexpr Index kQueryFloats = 160 << 10;
  /// A row's sums are rescaled only when a score passes its top by this much, which is rare after the first
  /// block.
  static constexpr float kHeadroom = 8;

  /// Of the scratch memory. Rows that tiles read are a line longer than they need be, to spread over the
  /// cache's sets.
  struct Layout {
    explicit Layout(Index dim)
        : words(round_up(ceil_div(dim, F::kPack), kLineFloats)), padded_dim(round_up(dim, kLineFloats)) {}

    Index floats_for(Index queries) const { return panels + queries / kWidth * panel_floats; }

    Index words;  ///< In a row of Q or K.
    Index padded_dim;
    Index key_stride = words + kLineFloats;
    Index value_stride = kBlockWords + kLineFloats;
    Index keys = 0;
    Index values = keys + kBlockKeys * key_stride;
    Index scores = values + padded_dim * value_stride;
    Index weights = scores + kBlockKeys * kWidth;
    Index spare = weights + kBlockWords * kWidth;  ///< For what is about to be transposed, or just was.
    Index panels = spare + kBlockWords * padded_dim;
    Index panel_floats = (words + padded_dim + 2) * kWidth;
  };

  /// Each of its arrays has a column for each query.
  struct Panel {
    Index first_query;
    Index count;
    Index width;  ///< In whole vectors.
    float* queries;
    float* sums;
    float* tops;
    float* totals;
  };

  explicit Prefiller(const Task& task) : task_(task), h_(task.head), at_(h_.dim) {}

  float* scratch(Index offset) const { return task_.scratch + offset; }

  Panel panel_at(Index first) const {
    float* const queries = scratch(at_.floats_for(first));
    float* const sums = queries + at_.words * kWidth;
    float* const tops = sums + at_.padded_dim * kWidth;
    const Index count = std::min(kWidth, task_.queries - first);
    return {task_.first_query + first, count, round_up(count, kLanes), queries, sums, tops, tops + kWidth};
  }

  void run() {
    [[maybe_unused]] const typename Tiles::Session session;
    for (Index i = 0; i < task_.queries; i += kWidth) start(panel_at(i));
    const Index end_key = task_.end_key(task_.first_query + task_.queries - 1);
    for (Index first = task_.first_key; first < end_key; first += kBlockKeys) {
      pack_block(first, std::min(kBlockKeys, end_key - first));
      fetch_block(first + kBlockKeys, std::min(kBlockKeys, end_key - first - kBlockKeys));
      for (Index i = 0; i < task_.queries; i += kWidth) attend(panel_at(i), first);
    }
    for (Index i = 0; i < task_.queries; i += kWidth) finish(panel_at(i));
  }

  /// Pads the rows with zeros, and adds rows of zeros up to `all_rows`.
  void pack_rows(const BFloat16* from, Index rows, Index all_rows, float* to, Index stride) const {
    const Index written = round_up(ceil_div(h_.dim, F::kPack), kLanes);
    for (Index r = 0; r < all_rows; ++r, to += stride) {
      if (r < rows) simd::pack_left<F>(from + r * h_.dim, h_.dim, to);
      if (r >= rows || written < at_.words) std::fill(to + (r < rows ? written : 0), to + at_.words, 0);
    }
  }

  void start(const Panel& panel) const {
    pack_rows(h_.q + panel.first_query * h_.dim, panel.count, panel.width, scratch(at_.spare), at_.words);
    transpose(scratch(at_.spare), at_.words, panel.width, at_.words, panel.queries, kWidth);
    std::fill_n(panel.sums, at_.padded_dim * kWidth, 0);
    std::fill_n(panel.tops, kWidth, kNoScore);
    std::fill_n(panel.totals, kWidth, 0);
  }

  void pack_block(Index first, Index count) const {
    const Index keys = round_up(count, kKeyMultiple);
    pack_rows(h_.k + first * h_.dim, count, keys, scratch(at_.keys), at_.key_stride);
    const Index words = round_up(keys / F::kPack, 4);
    simd::pack_right<F>(h_.v + first * h_.dim, h_.dim, count, h_.dim,
                        {scratch(at_.spare), at_.padded_dim, words, 0});
    transpose(scratch(at_.spare), at_.padded_dim, words, round_up(h_.dim, kLanes), scratch(at_.values),
              at_.value_stride);
  }

  void fetch_block(Index first, Index count) {
    if (count <= 0) return;
    ahead_.a.start(h_.k + first * h_.dim, count, h_.dim, h_.dim, 1);
    ahead_.b.start(h_.v + first * h_.dim, count, h_.dim, h_.dim, 1);
  }

  /// With any number of rows.
  void multiply(simd::Tile<float> tile) {
    for (Index left = tile.rows; left > 0; left -= Tiles::kRows) {
      tile.rows = std::min(left, Tiles::kRows);
      Tiles::multiply(tile, ahead_);
      tile.a += tile.rows * tile.a_stride;
      tile.c += tile.rows * tile.c_stride;
    }
  }

  void attend(const Panel& panel, Index first_key) {
    const Index seen = std::min(kBlockKeys, task_.end_key(panel.first_query + panel.count - 1) - first_key);
    if (seen <= 0) return;
    const Index keys = round_up(seen, kKeyMultiple);
    const Index words = round_up(ceil_div(h_.dim, F::kPack), Tiles::kWordMultiple);
    multiply({scratch(at_.keys), at_.key_stride, panel.queries, kWidth, scratch(at_.scores), kWidth, keys,
              panel.width, words, false});
    for (Index i = 0; i < panel.width; i += kLanes) {
      mask(panel.first_query + i, first_key, seen, keys, scratch(at_.scores) + i);
      raise_tops(panel, i, keys);
      weigh(panel, i, keys);
    }
    multiply({scratch(at_.values), at_.value_stride, scratch(at_.weights), kWidth, panel.sums, kWidth,
              round_up(h_.dim, Tiles::kRowMultiple), panel.width, keys / F::kPack, true});
  }

  // The next three take the vector of queries that starts at column `i`.

  void mask(Index query, Index first_key, Index seen, Index keys, float* scores) const {
    const Index by_first = std::min(seen, task_.end_key(query) - first_key);
    for (Index j = std::max<Index>(by_first, 0); j < keys; ++j) {
      // In a causal case, each query sees one key more than the last.
      std::fill_n(scores + j * kWidth, j < seen ? std::min(j - by_first + 1, kLanes) : kLanes, -INFINITY);
    }
  }

  HWY_INLINE void raise_tops(const Panel& panel, Index i, Index keys) const {
    const float* const scores = scratch(at_.scores) + i;
    Floats most[4];
    for (Floats& one : most) one = hn::Set(kFloats, -INFINITY);
    for (Index j = 0; j < keys; j += 4) {
#pragma GCC unroll 4
      for (Index r = 0; r < 4; ++r) most[r] = hn::Max(most[r], hn::Load(kFloats, scores + (j + r) * kWidth));
    }
    const Floats found =
        hn::Mul(hn::Max(hn::Max(most[0], most[1]), hn::Max(most[2], most[3])), hn::Set(kFloats, scale_));
    const Floats old = hn::Load(kFloats, panel.tops + i);
    if (hn::AllFalse(kFloats, hn::Gt(found, hn::Add(old, hn::Set(kFloats, kHeadroom))))) return;
    const Floats tops = hn::Max(old, found);
    const Floats shrink = simd::exp2(hn::Max(hn::Sub(old, tops), hn::Set(kFloats, -120)));
    const auto rescale = [&](float* sums)
                             HWY_ATTR { hn::Store(hn::Mul(hn::Load(kFloats, sums), shrink), kFloats, sums); };
    hn::Store(tops, kFloats, panel.tops + i);
    rescale(panel.totals + i);
    for (Index c = 0; c < h_.dim; ++c) rescale(panel.sums + c * kWidth + i);
  }

  HWY_INLINE void weigh(const Panel& panel, Index i, Index keys) const {
    const hn::ScalableTag<std::uint32_t> du;
    const float* const scores = scratch(at_.scores) + i;
    float* const weights = scratch(at_.weights) + i;
    const Floats scale = hn::Set(kFloats, scale_);
    const Floats tops = hn::Load(kFloats, panel.tops + i);
    Floats total = hn::Zero(kFloats);
    for (Index j = 0; j < keys; j += 2) {
      const Floats even = weight_of(hn::MulSub(hn::Load(kFloats, scores + j * kWidth), scale, tops));
      const Floats odd = weight_of(hn::MulSub(hn::Load(kFloats, scores + (j + 1) * kWidth), scale, tops));
      total = hn::Add(total, hn::Add(even, odd));
      if constexpr (F::kPack == 1) {
        hn::Store(even, kFloats, weights + j * kWidth);
        hn::Store(odd, kFloats, weights + (j + 1) * kWidth);
      } else {
        const auto rounded = [&](Floats x)
                                 HWY_ATTR { return hn::Add(hn::BitCast(du, x), hn::Set(du, 0x8000)); };
        const auto pair = hn::OrAnd(hn::ShiftRight<16>(rounded(even)), rounded(odd), hn::Set(du, 0xffff0000));
        hn::Store(hn::BitCast(kFloats, pair), kFloats, weights + j / 2 * kWidth);
      }
    }
    hn::Store(hn::Add(total, hn::Load(kFloats, panel.totals + i)), kFloats, panel.totals + i);
  }

  void finish(const Panel& panel) const {
    float* const rows = scratch(at_.spare);
    transpose(panel.sums, kWidth, at_.padded_dim, panel.width, rows, at_.padded_dim);
    for (Index i = 0; i < panel.count; ++i) {
      task_.deliver(panel.first_query + i, {panel.tops[i], panel.totals[i]}, rows + i * at_.padded_dim);
    }
  }

  const Task& task_;
  const Heads h_;
  const Layout at_;
  const float scale_ = score_scale(h_.dim);
  cpu::Lookahead ahead_;
};

}  // namespace fairspeed::attention::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
