// A direction-optimising search (direction.hpp), by threads that stay together for all its levels (crew.hpp).
//
// Bottom-up, the visited vertices are a bitmap that fits in L2. A vector of vertices tries its hubs at once,
// by gathers from that bitmap. Only those that fail read their other neighbours, which are prefetched
// meanwhile.
#include <algorithm>
#include <bit>
#include <utility>

#include "common/core/typed_contender.hpp"
#include "cpu/bfs/top_down.hpp"
#include "cpu/runtime/prefetch.hpp"

// foreach_target.h includes this file again for each SIMD target, and must come before highway.h.
#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "cpu/bfs/tuned.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace fairspeed::bfs::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

using Words = hn::CappedTag<std::uint32_t, 16>;
constexpr Index kLanes = hn::MaxLanes(Words());
constexpr Index kWordBits = 32;
/// Words of the bitmap in a task.
constexpr Index kPieceWords = 128;
/// How many vertices ahead a list of neighbours is prefetched.
constexpr Index kAhead = 24;

HWY_INLINE std::uint32_t bits_of(hn::Mask<Words> mask) {
  std::uint8_t bytes[8] = {};
  hn::StoreMaskBits(Words(), mask, bytes);
  return bytes[0] | bytes[1] << 8;
}

HWY_INLINE std::uint32_t are_visited(const std::uint32_t* visited, hn::Vec<Words> vertices) {
  const Words d;
  const auto words =
      hn::GatherIndex(d, visited, hn::BitCast(hn::RebindToSigned<Words>(), hn::ShiftRight<5>(vertices)));
  return bits_of(hn::TestBit(words >> hn::And(vertices, hn::Set(d, kWordBits - 1)), hn::Set(d, 1)));
}

/// Fills words [begin, end) of the bitmap from the depths. The vertices of `absent` count as visited.
void mark_visited(const Depth* depth, Index vertices, const std::uint32_t* absent, Index begin, Index end,
                  std::uint32_t* visited) {
  const Words d;
  for (Index word = begin; word < end; ++word) {
    std::uint32_t bits = absent[word];
    Index i = 0;
    const Depth* const own = depth + word * kWordBits;
    const Index count = std::min(kWordBits, vertices - word * kWordBits);
    for (; i + kLanes <= count; i += kLanes) {
      bits |= bits_of(hn::Ne(hn::Load(d, reinterpret_cast<const std::uint32_t*>(own + i)),
                             hn::Set(d, kUnreached)))
              << i;
    }
    for (; i < count; ++i) bits |= std::uint32_t{own[i] != kUnreached} << i;
    visited[word] = bits;
  }
}

/// Finds the vertices of `level` in words [begin, end), and returns how many they are. A vertex that is left
/// has no neighbour before the last level, so any visited neighbour will do. `after` gets `before` and the
/// new vertices.
Index search_bottom_up(const Hubs& hubs, const std::uint32_t* before, Index begin, Index end, Depth level,
                       Depth* depth, std::uint32_t* after) {
  const Words d;
  const Adjacency graph = hubs.graph;
  Vertex open[kPieceWords * kWordBits];
  Index opened = 0;
  for (Index word = begin; word < end; ++word) {
    const std::uint32_t left = ~before[word];
    std::uint32_t found = 0;
    std::uint32_t others = 0;
    for (Index i = 0; left != 0 && i < kWordBits; i += kLanes) {
      const auto second = hn::Load(d, hubs.second + word * kWordBits + i);
      found |= are_visited(before, hn::Load(d, hubs.first + word * kWordBits + i)) << i;
      found |= are_visited(before, hn::AndNot(hn::Set(d, Hubs::kHasOthers), second)) << i;
      others |= bits_of(hn::TestBit(second, hn::Set(d, Hubs::kHasOthers))) << i;
    }
    after[word] = before[word] | found;
    for (others &= left & ~found; others != 0; others &= others - 1) {
      prefetch_to_l1(graph.starts + (open[opened++] = word * kWordBits + std::countr_zero(others)));
    }
  }

  const auto fetch = [&](Index i) { prefetch_to_l1(graph.neighbours + graph.starts[open[i]]); };
  for (Index i = 0; i < std::min(kAhead, opened); ++i) fetch(i);
  for (Index i = 0; i < opened; ++i) {
    if (i + kAhead < opened) fetch(i + kAhead);
    const auto is_visited = [=](Vertex vertex) {
      return (before[vertex / kWordBits] >> vertex % kWordBits & 1) != 0;
    };
    const std::uint32_t* entry = graph.neighbours + graph.starts[open[i]];
    const std::uint32_t* const last = graph.neighbours + graph.starts[open[i] + 1];
    std::uint32_t found = 0;
    // A vector may read on into the next list, whose lanes are then left out.
    for (; found == 0 && entry < last && graph.neighbours + graph.entries - entry >= kLanes;
         entry += kLanes) {
      found = are_visited(before, hn::LoadU(d, entry)) & ((1u << std::min(last - entry, kLanes)) - 1);
    }
    for (; found == 0 && entry < last; ++entry) found = is_visited(*entry) ? 1 : 0;
    after[open[i] / kWordBits] |= std::uint32_t{found != 0} << open[i] % kWordBits;
  }

  Index count = 0;
  for (Index word = begin; word < end; ++word) {
    std::uint32_t found = after[word] & ~before[word];
    count += std::popcount(found);
    auto* const own = reinterpret_cast<std::uint32_t*>(depth + word * kWordBits);
    if (found != 0 && (word + 1) * kWordBits <= graph.vertices) {
      for (Index i = 0; i < kWordBits; i += kLanes) {
        const auto chosen = hn::TestBit(hn::Set(d, found >> i), hn::Set(d, 1) << hn::Iota(d, 0));
        hn::Store(hn::IfThenElse(chosen, hn::Set(d, level), hn::Load(d, own + i)), d, own + i);
      }
    } else {
      for (; found != 0; found &= found - 1) own[std::countr_zero(found)] = level;
    }
  }
  return count;
}

}  // namespace
}  // namespace fairspeed::bfs::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace fairspeed::bfs {
namespace {

HWY_EXPORT(mark_visited);
HWY_EXPORT(search_bottom_up);

using HWY_NAMESPACE::kPieceWords;
using HWY_NAMESPACE::kWordBits;

class Tuned {
 public:
  Tuned(const Bfs& problem, const Bfs::Buffers& constants, Context& context)
      : words_(ceil_div(problem.vertices, kWordBits)),
        hub_memory_(context.allocate<Vertex>(2 * words_ * kWordBits)),
        bitmaps_(context.allocate<std::uint32_t>(3 * round_up(words_, kPieceWords))),
        hubs_{constants.adjacency(), hub_memory_.data(), hub_memory_.data() + words_ * kWordBits},
        crew_(problem.entries < kLeastSharedEntries ? 1 : context.threads()),
        top_down_(constants.adjacency(), crew_.size()) {
    parallel_for(words_, kPieceWords, [&](Index begin, Index end) {
      std::fill(bitmap(kAbsent) + begin, bitmap(kAbsent) + end, 0);
      for (Index vertex = begin * kWordBits; vertex < end * kWordBits; ++vertex) {
        hubs_.first[vertex] = hubs_.second[vertex] = 0;
        if (vertex < problem.vertices && hubs_.graph.degree(vertex) > 0) {
          hubs_.choose(vertex);
        } else {
          bitmap(kAbsent)[vertex / kWordBits] |= 1u << vertex % kWordBits;
        }
      }
    });
  }

  void run(const Bfs& problem, const Bfs::Buffers& buffers, Context& /*context*/) {
    Depth* const depth = buffers.depth.data();
    crew_.lead([&] {
      crew_.share_pieces(problem.vertices, kFillGrain, [&](int, Index begin, Index end) {
        std::fill(depth + begin, depth + end, kUnreached);
      });
      depth[buffers.source[0]] = 0;
      top_down_.restart([&](auto finds_of) { finds_of(0).add(hubs_.graph, buffers.source.span()); });
      for (Depth level = 1; top_down_.entries() > 0;) {
        if (goes_bottom_up(hubs_.graph, top_down_.entries())) {
          level = go_bottom_up(depth, level);
        } else {
          top_down_.step(crew_, depth, level++);
        }
      }
    });
  }

 private:
  /// A smaller graph is searched sooner than other threads are called.
  static constexpr Index kLeastSharedEntries = 1 << 14;
  static constexpr Index kFillGrain = 1 << 15;
  /// The bitmap of vertices that have no edge, and of the padding. The other two are the visited ones, in
  /// turn.
  static constexpr int kAbsent = 2;

  std::uint32_t* bitmap(int which) const { return bitmaps_.data() + which * (bitmaps_.size() / 3); }

  /// Finds levels from `level` on while they are large, and hands the last to `top_down_`. Returns the level
  /// after it.
  Depth go_bottom_up(Depth* depth, Depth level) {
    std::uint32_t* before = bitmap(0);
    std::uint32_t* after = bitmap(1);
    crew_.share_pieces(words_, kPieceWords, [&](int, Index begin, Index end) {
      HWY_DYNAMIC_DISPATCH(mark_visited)(depth, hubs_.graph.vertices, bitmap(kAbsent), begin, end, after);
    });
    std::atomic<Index> found;
    do {
      std::swap(before, after);
      found = 0;
      crew_.share_pieces(words_, kPieceWords, [&](int, Index begin, Index end) {
        found += HWY_DYNAMIC_DISPATCH(search_bottom_up)(hubs_, before, begin, end, level, depth, after);
      });
      ++level;
    } while (stays_bottom_up(hubs_.graph, found));

    top_down_.restart([&](auto finds_of) {
      crew_.share_pieces(words_, kPieceWords, [&](int member, Index begin, Index end) {
        Vertex vertices[kPieceWords * kWordBits];
        Index count = 0;
        for (Index word = begin; word < end; ++word) {
          for (std::uint32_t bits = after[word] & ~before[word]; bits != 0; bits &= bits - 1) {
            vertices[count++] = word * kWordBits + std::countr_zero(bits);
          }
        }
        finds_of(member).add(hubs_.graph, std::span(vertices, count));
      });
    });
    return level;
  }

  Index words_;
  Scratch<Vertex> hub_memory_;
  Scratch<std::uint32_t> bitmaps_;
  Hubs hubs_;
  Crew crew_;
  TopDown top_down_;
};

FAIRSPEED_CONTENDER(Bfs, "cpu/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::bfs
#endif  // HWY_ONCE
