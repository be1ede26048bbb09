// Keys are sorted by a Onesweep radix sort (sweep.cuh) on the bytes that vary (census.cuh), or for wide keys
// on as many of those as tell them apart (prefixes.cuh). Keys that are already in order (presorted.cuh) or
// that are few (by_rank.cuh) need no such pass.
//
// The card makes every choice that depends on the keys, so the host never waits: it launches all that may be
// needed, and a kernel with nothing to do returns.
#include <algorithm>
#include <functional>
#include <memory>
#include <type_traits>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "gpu/runtime/streaming.hpp"
#include "gpu/sort/by_rank.cuh"
#include "gpu/sort/prefixes.cuh"
#include "gpu/sort/presorted.cuh"
#include "gpu/sort/sweep.cuh"

namespace fairspeed::sort {
namespace {

/// Huge tiles are as large as a multiprocessor's registers allow, and large ones leave room for a second
/// block. Small ones fit in any card's shared memory.
template <class Record>
constexpr int kHugeItems = 72;
template <>
constexpr int kHugeItems<uint2> = 40;
template <>
constexpr int kHugeItems<Wide> = 40;
template <>
constexpr int kHugeItems<WidePair> = 24;
template <class Record>
constexpr int kLargeItems = 28;
template <>
constexpr int kLargeItems<uint2> = 18;
template <>
constexpr int kLargeItems<Wide> = 12;
template <>
constexpr int kLargeItems<WidePair> = 10;
template <class Record>
using HugeTile = Tile<Record, 512, kHugeItems<Record>, 1>;
template <class Record>
using LargeTile = Tile<Record, 512, kLargeItems<Record>, 2>;
template <class Record>
using SmallTile = Tile<Record, 256, 8, 4>;

/// With fewer huge tiles for each multiprocessor, too many would be idle during the last.
constexpr int kLeastHugeWaves = 4;

/// With fewer wide keys, the passes that a prefix saves take less than the launches that it adds.
constexpr Index kLeastPrefixedKeys = 1 << 16;

int multiprocessors() { return cuda::attribute(cudaDevAttrMultiProcessorCount); }

/// The resident blocks of a kernel that strides over the keys, `items` for each thread at a time.
template <class Function>
unsigned striding_blocks(Function* kernel, Index n, int threads, int items) {
  int resident = 0;
  cuda::check(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&resident, kernel, threads, 0),
              "cudaOccupancyMaxActiveBlocksPerMultiprocessor");
  return std::min<Index>(ceil_div(n, threads * items), resident * multiprocessors());
}

template <class Record, class Order>
class RadixSort {
 public:
  RadixSort(const Sort& problem, Context& context)
      : n_(problem.n),
        kernel_(choose_kernel()),
        table_words_(ceil_div(n_, kernel_.keys) * kDigits),
        tiles_ahead_(cuda::prefetch_bytes() / (kernel_.keys * sizeof(Record))),
        presorted_blocks_(
            striding_blocks(move_presorted<Word, Order>, n_, kPresortedThreads, kPresortedItems)),
        census_blocks_(
            striding_blocks(take_census<Word, Order>, n_, kCensusThreads, sizeof(uint4) / sizeof(Word))),
        odd_(context.allocate<std::uint32_t>(kRecordWords<Record> * n_)),
        words_(context.allocate<std::uint32_t>(kPlaces<Word> * table_words_ +
                                               sizeof(Notes) / sizeof(std::uint32_t))) {
    if constexpr (!std::is_empty_v<Order>) order_ = order_for<Word>(problem);
    if constexpr (std::is_same_v<Word, Wide>) {
      settling_blocks_ = striding_blocks(settle<Record>, n_, kPrefixThreads, kSettledItems);
    }
    if (problem.has_payload()) even_ = context.allocate<std::uint32_t>(odd_.size());
    cuda::allow_shared_bytes(kernel_.function, kernel_.shared_bytes);
  }

  void run(const Sort::Buffers& buffers, cudaStream_t stream) const {
    const Source<Word> from = buffers.input<Word>();
    const Target<Word> to = buffers.output<Word>();
    Census<Word>* const census = &notes()->census;
    cuda::check(cudaMemsetAsync(words_.data(), 0, words_.size() * sizeof(std::uint32_t), stream),
                "cudaMemsetAsync");
    move_presorted<<<presorted_blocks_, kPresortedThreads, 0, stream>>>(from, to, n_, order_,
                                                                        &census->disordered);
    take_census<<<census_blocks_, kCensusThreads, 0, stream>>>(from.keys, n_, order_, census);
    plan_passes<<<1, kPlaces<Word> * kWarp, 0, stream>>>(n_, census);
    if constexpr (std::is_same_v<Word, Wide>) {
      if (n_ >= kLeastPrefixedKeys) sort_by_prefixes(from, to, stream);
    }
    launch_passes(from, to, 0, stream);
  }

 private:
  using Word = KeyOf<Record>;

  struct Notes {
    Census<Word> census;
    std::conditional_t<std::is_same_v<Word, Wide>, Prefixes, std::uint32_t> prefixes;
  };

  struct Kernel {
    void (*function)(Pass<Word, Order>);
    int threads;
    int keys;
    int shared_bytes;
    Index blocks;
  };

  template <class T>
  Kernel kernel_for() const {
    const Index tiles = ceil_div(n_, T::kKeys);
    return {sweep<T, Order>, T::kThreads, T::kKeys, sizeof(T),
            T::kTakesSeveral ? std::min<Index>(tiles, T::kResident * multiprocessors()) : tiles};
  }

  Kernel choose_kernel() const {
    const auto suits = [&](const Kernel& kernel, int waves) {
      return kernel.shared_bytes <= cuda::attribute(cudaDevAttrMaxSharedMemoryPerBlockOptin) &&
             n_ >= Index{kernel.keys} * multiprocessors() * waves;
    };
    if (const Kernel huge = kernel_for<HugeTile<Record>>(); suits(huge, kLeastHugeWaves)) return huge;
    if (const Kernel large = kernel_for<LargeTile<Record>>(); suits(large, 1)) return large;
    return kernel_for<SmallTile<Record>>();
  }

  std::uint32_t* published(int place) const { return words_.data() + place * table_words_; }
  Notes* notes() const { return reinterpret_cast<Notes*>(published(kPlaces<Word>)); }

  void launch_passes(Source<Word> from, Target<Word> to, int first_place, cudaStream_t stream) const {
    auto* const even = to.payload != nullptr ? even_.data() : reinterpret_cast<std::uint32_t*>(to.keys);
    for (int place = first_place; place < kPlaces<Word>; ++place) {
      kernel_.function<<<kernel_.blocks, kernel_.threads, kernel_.shared_bytes, stream>>>(
          {{from, order_},
           {to, order_},
           {even, odd_.data()},
           n_,
           &notes()->census,
           published(place),
           place,
           tiles_ahead_});
    }
  }

  /// Leaves in the census the passes that are still needed: none, or all.
  void sort_by_prefixes(Source<Word> from, Target<Word> to, cudaStream_t stream) const {
    constexpr unsigned kSide = kSamples / kPrefixThreads;
    Census<Word>* const census = &notes()->census;
    const ByPrefix<Record> sorted{odd_.data(), n_, {to, order_}, &notes()->prefixes};
    compare_sample<<<dim3(kSide, kSide), kPrefixThreads, 0, stream>>>(from.keys, n_, order_, sorted.prefixes);
    choose_prefix<<<1, 1, 0, stream>>>(n_, census, sorted.prefixes);
    launch_passes(from, to, kLeastLeftOut, stream);
    settle<<<settling_blocks_, kPrefixThreads, 0, stream>>>(sorted);
    finish_or_restart<<<settling_blocks_, kPrefixThreads, 0, stream>>>(sorted, census, published(0),
                                                                       kPlaces<Word> * table_words_);
  }

  Index n_;
  Order order_;
  Kernel kernel_;
  Index table_words_;  ///< What one pass publishes.
  int tiles_ahead_;
  unsigned presorted_blocks_;
  unsigned census_blocks_;
  unsigned settling_blocks_ = 0;
  Scratch<std::uint32_t> odd_;
  Scratch<std::uint32_t> even_;   ///< Bare keys use the output instead.
  Scratch<std::uint32_t> words_;  ///< What each pass publishes, and then the notes: all zeroed by one call.
};

using Launch = std::function<void(const Sort::Buffers&, cudaStream_t)>;

template <class Word, class Order>
Launch radix_sort(const Sort& problem, Context& context) {
  const auto launch = [](auto sort) -> Launch {
    return [sort](const Sort::Buffers& buffers, cudaStream_t stream) { sort->run(buffers, stream); };
  };
  return problem.has_payload() ? launch(std::make_shared<RadixSort<PairOf<Word>, Order>>(problem, context))
                               : launch(std::make_shared<RadixSort<Word, Order>>(problem, context));
}

template <class Word>
Launch choose_sort(const Sort& problem, Context& context) {
  if (is_ranked_sooner<Word>(problem.n, multiprocessors())) {
    return
        [n = problem.n, order = order_for<Word>(problem)](const Sort::Buffers& buffers, cudaStream_t stream) {
          sort_by_rank<<<ceil_div(n, kWarp), kRankThreads, rank_shared_bytes<Word>(n), stream>>>(
              buffers.input<Word>(), buffers.output<Word>(), n, order);
        };
  }
  if (problem.element() == DType::u32 && problem.payload != "index") {
    return radix_sort<std::uint32_t, UnsignedOrder<std::uint32_t>>(problem, context);
  }
  return radix_sort<Word, KeyOrder<Word>>(problem, context);
}

template <class Key>
class Tuned {
 public:
  Tuned(const Sort& problem, const Sort::Buffers& /*constants*/, Context& context)
      : launch_(choose_sort<WordOf<Key>>(problem, context)) {}

  void run(const Sort& /*problem*/, const Sort::Buffers& buffers, Context& context) const {
    launch_(buffers, cuda::stream(context));
  }

 private:
  Launch launch_;
};

FAIRSPEED_CONTENDER(Sort, "cuda/tuned", Tier::tuned, for_types<Tuned, KeyTypes>);

}  // namespace
}  // namespace fairspeed::sort
