// For a few queries, as in decoding, where the limit is the speed at which K and V come from memory. Each is
// read once and in place, as several streams side by side. A word of a row holds an even and an odd element,
// which are widened apart, so the queries and the sums are kept in that order too.
#if defined(FAIRSPEED_CPU_ATTENTION_DECODE) == defined(HWY_TARGET_TOGGLE)
#ifdef FAIRSPEED_CPU_ATTENTION_DECODE
#undef FAIRSPEED_CPU_ATTENTION_DECODE
#else
#define FAIRSPEED_CPU_ATTENTION_DECODE
#endif

#include <hwy/highway.h>

#include "cpu/attention/task.hpp"
#include "cpu/attention/weights-inl.hpp"
#include "cpu/runtime/prefetch.hpp"

HWY_BEFORE_NAMESPACE();
namespace fairspeed::attention::HWY_NAMESPACE {

class Decoder {
 public:
  static constexpr Index kMostQueries = 4;

  static Kernel describe() {
    return {[](const Task& task) HWY_ATTR { Decoder(task).run(); },
            kMostQueries,
            kMostQueries,
            256,
            0,
            kMostQueries};
  }

 private:
  static constexpr Index kStreams = 4;
  /// Keys that a block takes from each stream.
  static constexpr Index kRun = 8;
  static constexpr Index kBlock = kStreams * kRun;
  static constexpr Index kInVector = 2 * kLanes;
  static constexpr Index kLead = 1024;

  struct Query {
    HWY_ALIGN float elements[kMostDim];
    HWY_ALIGN float sums[kMostDim];
    HWY_ALIGN float totals[kLanes];
    float top;
  };

  struct Pair {
    Floats even;
    Floats odd;
  };

  explicit Decoder(const Task& task)
      : task_(task),
        h_(task.head),
        end_key_(task.end_key(task.first_query + task.queries - 1)),
        stream_keys_(ceil_div(std::max<Index>(end_key_ - task.first_key, 0), kStreams)) {}

  HWY_INLINE Pair load(const BFloat16* row, Index c) const {
    const hn::ScalableTag<std::uint32_t> du;
    const auto words = hn::BitCast(du, simd::Bf16Pairs::along(row + c, h_.dim - c));
    return {hn::BitCast(kFloats, hn::ShiftLeft<16>(words)),
            hn::BitCast(kFloats, hn::And(words, hn::Set(du, 0xffff0000)))};
  }

  void run() {
    Query queries[kMostQueries];
    for (Index i = 0; i < task_.queries; ++i) start(queries[i], task_.first_query + i);
    for (Index first = 0; first < stream_keys_; first += kRun) {
      for (Index i = 0; i < task_.queries; ++i) {
        HWY_ALIGN float weights[kBlock];
        score(queries[i], first, task_.end_key(task_.first_query + i), weights);
        weigh(queries[i], weights);
        add_values(queries[i], first, weights);
      }
    }
    for (Index i = 0; i < task_.queries; ++i) finish(queries[i], task_.first_query + i);
  }

  void start(Query& query, Index number) const {
    const Floats scale = hn::Set(kFloats, score_scale(h_.dim));
    for (Index c = 0; c < h_.dim; c += kInVector) {
      const Pair pair = load(h_.q + number * h_.dim, c);
      hn::Store(hn::Mul(pair.even, scale), kFloats, query.elements + c);
      hn::Store(hn::Mul(pair.odd, scale), kFloats, query.elements + c + kLanes);
      std::fill_n(query.sums + c, kInVector, 0);
    }
    std::fill_n(query.totals, kLanes, 0);
    query.top = kNoScore;
  }

  Index key_at(Index stream, Index place) const { return task_.first_key + stream * stream_keys_ + place; }

  /// Keys past the end repeat the last, and get no weight.
  std::array<const BFloat16*, kStreams> rows_at(const BFloat16* matrix, Index place) const {
    std::array<const BFloat16*, kStreams> rows{};
    for (Index s = 0; s < kStreams; ++s) rows[s] = matrix + std::min(key_at(s, place), end_key_ - 1) * h_.dim;
    return rows;
  }

  HWY_INLINE void score(const Query& query, Index first, Index end_key, float* scores) const {
    std::fill_n(scores, kBlock, -INFINITY);
    for (Index j = 0; j < std::min(kRun, stream_keys_ - first); ++j) {
      const auto keys = rows_at(h_.k, first + j);
      Floats sums[kStreams];
      for (Floats& sum : sums) sum = hn::Zero(kFloats);
      for (Index c = 0; c < h_.dim; c += kInVector) {
        const Floats even = hn::Load(kFloats, query.elements + c);
        const Floats odd = hn::Load(kFloats, query.elements + c + kLanes);
#pragma GCC unroll 4
        for (Index s = 0; s < kStreams; ++s) {
          prefetch_to_l2(keys[s] + c + kLead);
          const Pair key = load(keys[s], c);
          sums[s] = hn::MulAdd(key.odd, odd, hn::MulAdd(key.even, even, sums[s]));
        }
      }
#pragma GCC unroll 4
      for (Index s = 0; s < kStreams; ++s) {
        if (key_at(s, first + j) < end_key)
          scores[j * kStreams + s] = hn::GetLane(hn::SumOfLanes(kFloats, sums[s]));
      }
    }
  }

  HWY_INLINE void weigh(Query& query, float* scores) const {
    Floats top = hn::Set(kFloats, query.top);
    for (Index j = 0; j < kBlock; j += kLanes) top = hn::Max(top, hn::Load(kFloats, scores + j));
    top = hn::MaxOfLanes(kFloats, top);
    if (const float rise = hn::GetLane(top) - query.top; rise > 0) {
      const float shrink = std::exp2(-rise);
      for (Index c = 0; c < round_up(h_.dim, kInVector); ++c) query.sums[c] *= shrink;
      for (float& total : query.totals) total *= shrink;
      query.top = hn::GetLane(top);
    }
    for (Index j = 0; j < kBlock; j += kLanes) {
      const Floats weights = weight_of(hn::Sub(hn::Load(kFloats, scores + j), top));
      hn::Store(weights, kFloats, scores + j);
      hn::Store(hn::Add(weights, hn::Load(kFloats, query.totals)), kFloats, query.totals);
    }
  }

  HWY_INLINE void add_values(Query& query, Index first, const float* weights) const {
    for (Index j = 0; j < std::min(kRun, stream_keys_ - first); ++j) {
      const auto values = rows_at(h_.v, first + j);
      for (Index c = 0; c < h_.dim; c += kInVector) {
        Pair sums{hn::Load(kFloats, query.sums + c), hn::Load(kFloats, query.sums + c + kLanes)};
#pragma GCC unroll 4
        for (Index s = 0; s < kStreams; ++s) {
          prefetch_to_l2(values[s] + c + kLead);
          const Floats weight = hn::Set(kFloats, weights[j * kStreams + s]);
          const Pair value = load(values[s], c);
          sums = {hn::MulAdd(value.even, weight, sums.even), hn::MulAdd(value.odd, weight, sums.odd)};
        }
        hn::Store(sums.even, kFloats, query.sums + c);
        hn::Store(sums.odd, kFloats, query.sums + c + kLanes);
      }
    }
  }

  void finish(const Query& query, Index number) const {
    float sums[kMostDim];
    for (Index c = 0; c < h_.dim; c += kInVector) {
      hn::StoreInterleaved2(hn::Load(kFloats, query.sums + c), hn::Load(kFloats, query.sums + c + kLanes),
                            kFloats, sums + c);
    }
    task_.deliver(number, {query.top, hn::GetLane(hn::SumOfLanes(kFloats, hn::Load(kFloats, query.totals)))},
                  sums);
  }

  const Task& task_;
  const Heads h_;
  const Index end_key_;
  const Index stream_keys_;
};

}  // namespace fairspeed::attention::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
