// With many queries the search is limited by instruction issue: it is the matrix product of filter.hpp, in
// f32 on the ordinary units, whose results are compared with each query's limit while they are in registers.
//
// The points come in rounds, each several times as long as all before it. In a shuffled order, about k of
// them beat a query's limit for each time as long, however many there are. After each round those few are
// measured exactly and the limit is lowered, so the product itself keeps no lists in order.
#include <algorithm>

#include "common/core/typed_contender.hpp"
#include "gpu/knn/product.cuh"
#include "gpu/knn/settle.cuh"
#include "gpu/runtime/cuda.hpp"

namespace fairspeed::knn {
namespace {

using Wide = Tiling<8, 16, 2, 4>;
/// For few coordinates, where a deep slab would be mostly padding.
using Shallow = Tiling<8, 4, 4, 3>;
/// For few queries, where the search is limited by bandwidth.
using Narrow = Tiling<2, 16, 4, 4>;

/// The points seen after a round, over those before it.
constexpr Index kGrowth = 8;
/// A long round has this many blocks for each that the card holds, so that its last wave costs little.
constexpr Index kWaves = 32;
constexpr Index kLongestRun = 16;
/// Bounds a batch's coordinates, and its lists.
constexpr Index kBatchWords = Index{1} << 25;

struct Plan {
  void (*filter)(Tiles, Batch, int, int, int);
  int tile_queries;
  int depth;
  int blocks_at_once;  ///< On the card.
};

template <class P>
Plan plan_tiling(const Knn& problem) {
  return {filter<P>, P::kQueries, static_cast<int>(round_up(problem.dim, P::kDepth)),
          P::kBlocksAtOnce * cuda::attribute(cudaDevAttrMultiProcessorCount)};
}

Plan plan(const Knn& problem) {
  if (problem.queries <= 2 * Narrow::kQueries && problem.dim > Shallow::kDepth)
    return plan_tiling<Narrow>(problem);
  const bool pads_much = 4 * round_up(problem.dim, Wide::kDepth) > 5 * round_up(problem.dim, Shallow::kDepth);
  return pads_much ? plan_tiling<Shallow>(problem) : plan_tiling<Wide>(problem);
}

/// At least twice what a round passes on average, and more for the long tail that a small k has. Where memory
/// allows it is far more, for points that tie or lie closer together than the filter can tell.
Index list_capacity(const Knn& problem) {
  const Index least = 2 * kGrowth * (problem.k + 16);
  return std::clamp(kBatchWords / problem.queries, least, 16 * least);
}

struct TileMemory {
  TileMemory(Index rows, int width, int depth, Context& context)
      : coordinates(context.allocate<float>(round_up(rows, width) * depth)),
        lengths(context.allocate<float>(round_up(rows, width))),
        tiles{coordinates.data(), lengths.data(), width, depth} {}

  Scratch<float> coordinates;
  Scratch<float> lengths;
  Tiles tiles;
};

class Tuned {
 public:
  Tuned(const Knn& problem, const Knn::Buffers& constants, Context& context)
      : plan_(plan(problem)),
        points_(problem, constants),
        capacity_(list_capacity(problem)),
        batch_size_(round_up(std::min(problem.queries, kBatchWords / std::max<Index>(capacity_, plan_.depth)),
                             plan_.tile_queries)),
        centre_(context.allocate<float>(problem.dim)),
        packed_points_(problem.n, kTilePoints, plan_.depth, context),
        packed_queries_(batch_size_, plan_.tile_queries, plan_.depth, context),
        limits_(context.allocate<float>(batch_size_)),
        passed_(context.allocate<unsigned>(batch_size_)),
        positions_(context.allocate<std::uint32_t>(batch_size_ * capacity_)) {
    const cudaStream_t stream = cuda::stream(context);
    find_centre<<<ceil_div(problem.dim, kPackThreads), kPackThreads, 0, stream>>>(points_, centre_.data());
    pack_points<<<packed_points_.lengths.size() / kPackRows, kPackThreads, 0, stream>>>(
        points_, centre_.data(), packed_points_.tiles);
    cuda::check(cudaGetLastError(), "packing the points");
  }

  void run(const Knn& problem, const Knn::Buffers& buffers, Context& context) const {
    for (Index first = 0; first < problem.queries; first += batch_size_) {
      search({.queries = buffers.queries.data() + first * problem.dim,
              .count = static_cast<int>(std::min(batch_size_, problem.queries - first)),
              .tiles = packed_queries_.tiles,
              .limits = limits_.data(),
              .passed = passed_.data(),
              .positions = positions_.data(),
              .capacity = static_cast<int>(capacity_),
              .k = static_cast<int>(problem.k),
              .distances = buffers.distances.data() + first * problem.k,
              .neighbours = buffers.neighbours.data() + first * problem.k},
             cuda::stream(context));
    }
  }

 private:
  void search(const Batch& batch, cudaStream_t stream) const {
    const Index query_tiles = ceil_div(batch.count, plan_.tile_queries);
    pack_queries<<<query_tiles * plan_.tile_queries / kPackRows, kPackThreads, 0, stream>>>(
        points_, centre_.data(), batch);
    const Index tiles = ceil_div(points_.n, kTilePoints);
    for (Index begin = 0, end = ceil_div(batch.k, kTilePoints); begin < tiles;
         begin = end, end = std::min(kGrowth * end, tiles)) {
      if (begin > 0) {
        const Index run =
            std::clamp(query_tiles * (end - begin) / (kWaves * plan_.blocks_at_once), Index{1}, kLongestRun);
        plan_.filter<<<query_tiles * ceil_div(end - begin, run), kFilterThreads, 0, stream>>>(
            packed_points_.tiles, batch, begin, end, run);
      }
      settle<<<batch.count, kSettleThreads, 0, stream>>>(points_, batch, begin * kTilePoints,
                                                         std::min(end * kTilePoints, points_.n));
    }
  }

  Plan plan_;
  Points points_;
  Index capacity_;
  Index batch_size_;
  Scratch<float> centre_;
  TileMemory packed_points_;
  TileMemory packed_queries_;
  Scratch<float> limits_;
  Scratch<unsigned> passed_;
  Scratch<std::uint32_t> positions_;
};

FAIRSPEED_CONTENDER(Knn, "cuda/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::knn
