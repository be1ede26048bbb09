#include "workloads/search/search.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "workloads/readers/npy.hpp"

namespace fairspeed::search {
namespace {

constexpr std::uint32_t kLargest = std::numeric_limits<std::uint32_t>::max();
constexpr Index kGrain = 1 << 14;

void read_keys(const std::filesystem::path& path, std::span<std::uint32_t> keys) {
  NpyFile(path).read(keys);
  tbb::parallel_sort(keys.begin(), keys.end());
}

/// Sorted uniform draws are separated by exponential gaps, so drawing the gaps needs no sort. Each piece
/// stretches its gaps over its own share of the 32-bit range.
void draw_keys(std::span<std::uint32_t> keys, const Random& random) {
  constexpr Index kRepeatOneIn = 64;
  const Random gaps = random.stream(0);
  const Random repeats = random.stream(1);
  const auto share_start = [&](Index i) { return static_cast<std::uint64_t>(i) * kLargest / keys.size(); };
  parallel_for(std::ssize(keys), kGrain, [&](Index begin, Index end) {
    std::vector<double> places(end - begin);
    double length = -std::log(gaps.uniform(-1 - begin));
    for (Index i = begin; i < end; ++i) {
      places[i - begin] = length;
      if (repeats.below(i, kRepeatOneIn) != 0) length -= std::log(gaps.uniform(i));
    }
    const std::uint64_t low = share_start(begin);
    const double stretch = static_cast<double>(share_start(end) - low) / length;
    for (Index i = begin; i < end; ++i) {
      keys[i] = static_cast<std::uint32_t>(low + static_cast<Index>(places[i - begin] * stretch));
    }
  });
}

/// Most queries are uniform over the keys' range, an eighth are keys, and a few are 0 or 2^32-1.
void draw_queries(std::span<std::uint32_t> queries, std::span<const std::uint32_t> keys,
                  const Random& random) {
  const Random kinds = random.stream(0);
  const Random values = random.stream(1);
  const Index range = Index{keys.back()} - keys.front() + 1;
  const auto draw = [&](Index i) -> std::uint32_t {
    const Index kind = kinds.below(i, 1024);
    if (kind == 0) return 0;
    if (kind == 1) return kLargest;
    if (kind % 8 == 2) return keys[values.below(i, std::ssize(keys))];
    return keys.front() + static_cast<std::uint32_t>(values.below(i, range));
  };
  parallel_for(std::ssize(queries), kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) queries[i] = draw(i);
  });
}

bool is_lower_bound(std::span<const std::uint32_t> keys, std::uint32_t query, std::size_t rank) {
  return rank <= keys.size() && (rank == 0 || keys[rank - 1] < query) &&
         (rank == keys.size() || keys[rank] >= query);
}

}  // namespace

Presets Search::presets() { return {.quick = {"n=2^24 queries=2^17"}, .standard = {"n=2^26 queries=2^24"}}; }

void Search::parameters(Parameters& parameters) {
  // A rank can be n, and must fit in 32 bits.
  parameters.integer("n", n, 1, kLargest, "number of keys");
  parameters.integer("queries", queries, 1, Index{1} << 32, "number of queries");
}

void Search::load(const CaseRequest& request) {
  if (request.files.size() > 2) {
    throw InputError(fmt::format("search takes a file of keys and optionally one of queries, not {} files",
                                 request.files.size()));
  }
  keys_file = request.files[0];
  n = NpyFile(keys_file).list_length("keys");
  if (request.files.size() == 2) {
    queries_file = request.files[1];
    queries = NpyFile(queries_file).list_length("queries");
  }
}

void Search::generate(const Buffers& buffers, const Random& random) const {
  if (keys_file.empty()) {
    draw_keys(writable(buffers.keys), random.stream(0));
  } else {
    read_keys(keys_file, writable(buffers.keys));
  }
  vary(buffers, random);
}

void Search::vary(const Buffers& buffers, const Random& random) const {
  if (queries_file.empty()) {
    draw_queries(writable(buffers.queries), buffers.keys.span(), random.stream(1));
  } else {
    NpyFile(queries_file).read(writable(buffers.queries));
  }
}

Work Search::work() const {
  // Each query is read, its rank is written, and it needs one key, which queries can share.
  const auto words = static_cast<double>(2 * queries + std::min(n, queries));
  return {.items = static_cast<double>(queries),
          .bytes = words * sizeof(std::uint32_t),
          .random_reads = static_cast<double>(queries),
          .random_bytes = static_cast<double>(n) * sizeof(std::uint32_t)};
}

Check Search::verify(const Buffers& before, const Buffers& after) const {
  constexpr Index kAhead = 32;
  const auto keys = before.keys.span();
  struct Wrong {
    Index count = 0;
    Index first = 0;
  };
  std::vector<Wrong> pieces(ceil_div(queries, kGrain));
  parallel_for(queries, kGrain, [&](Index begin, Index end) {
    Wrong& wrong = pieces[begin / kGrain];
    for (Index i = begin; i < end; ++i) {
      if (i + kAhead < end) __builtin_prefetch(&keys[std::min<Index>(after.rank[i + kAhead], n - 1)]);
      if (is_lower_bound(keys, before.queries[i], after.rank[i])) continue;
      if (wrong.count++ == 0) wrong.first = i;
    }
  });

  Check check;
  for (const auto [count, first] : pieces) {
    check.error += static_cast<double>(count);
    if (count == 0 || !check.detail.empty()) continue;
    const std::uint32_t query = before.queries[first];
    check.detail =
        fmt::format("rank[{}] is {}, but {} keys are less than the query {}", first, after.rank[first],
                    std::ranges::lower_bound(keys, query) - keys.begin(), query);
  }
  return check;
}

FAIRSPEED_WORKLOAD(Search);

}  // namespace fairspeed::search
