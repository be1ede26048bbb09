#include "workloads/search/search.hpp"

#include <fmt/format.h>
#include <oneapi/tbb/parallel_sort.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "workloads/sort/draws.hpp"

namespace fairspeed::search {
namespace {

constexpr Index kGrain = 1 << 14;

/// Sorted uniform draws are separated by exponential gaps, so drawing the gaps needs no sort. Each piece
/// stretches its gaps over its own share of the range.
template <class Key>
void draw_keys(std::span<Key> keys, bool clustered, const Random& random) {
  constexpr Index kRepeatOneIn = 64;
  const Random gaps = random.stream(0);
  const Random repeats = random.stream(1);
  const sort::Clusters clusters(random.stream(2));
  const std::uint64_t share = ~std::uint64_t{0} / keys.size();
  parallel_for(std::ssize(keys), kGrain, [&](Index begin, Index end) {
    std::vector<double> places(end - begin);
    double length = -std::log(gaps.uniform(-1 - begin));
    for (Index i = begin; i < end; ++i) {
      places[i - begin] = length;
      if (repeats.below(i, kRepeatOneIn) != 0) length -= std::log(gaps.uniform(i));
    }
    // A little short, so that rounding never carries a key into the next piece.
    const double stretch = static_cast<double>(share * (end - begin)) * (1 - 0x1p-40) / length;
    for (Index i = begin; i < end; ++i) {
      const std::uint64_t point = share * begin + static_cast<std::uint64_t>(places[i - begin] * stretch);
      keys[i] = sort::key_at<Key>(clustered ? clusters(point) : point);
    }
  });
}

/// Uniform from `low` to `high`.
template <class Key>
Key draw_between(Key low, Key high, std::uint64_t bits) {
  if constexpr (std::is_floating_point_v<Key>) {
    return static_cast<Key>(std::lerp(double{low}, double{high}, Random::to_unit_interval(bits)));
  } else {
    const std::uint64_t values = static_cast<std::uint64_t>(high) - static_cast<std::uint64_t>(low) + 1;
    return static_cast<Key>(static_cast<std::uint64_t>(low) + (values == 0 ? bits : bits % values));
  }
}

/// A few queries are the type's extremes. With `from_keys` the others are all keys. Without, an eighth are,
/// and the rest are uniform over the range of the finite keys.
template <class Key>
void draw_queries(std::span<Key> queries, std::span<const Key> keys, bool from_keys, const Random& random) {
  using Limits = std::numeric_limits<Key>;
  const Random kinds = random.stream(0);
  const Random values = random.stream(1);
  const auto first = std::ranges::lower_bound(keys, Limits::lowest(), ComesBefore());
  const auto last = std::ranges::upper_bound(keys, Limits::max(), ComesBefore());
  const auto draw = [&](Index i) {
    const Index kind = kinds.below(i, 1024);
    if (kind == 0) return Limits::lowest();
    if (kind == 1) return Limits::max();
    if (from_keys || kind % 8 == 2 || first == last) return keys[values.below(i, std::ssize(keys))];
    return draw_between(*first, last[-1], values.bits(i));
  };
  parallel_for(std::ssize(queries), kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) queries[i] = draw(i);
  });
}

template <class Key>
bool is_lower_bound(std::span<const Key> keys, Key query, std::size_t rank) {
  return rank <= keys.size() && (rank == 0 || ComesBefore()(keys[rank - 1], query)) &&
         (rank == keys.size() || !ComesBefore()(keys[rank], query));
}

template <class Key>
Check check_ranks(std::span<const Key> keys, std::span<const Key> queries, const std::uint32_t* rank) {
  constexpr Index kAhead = 32;
  struct Wrong {
    Index count = 0;
    Index first = 0;
  };
  std::vector<Wrong> pieces(ceil_div(std::ssize(queries), kGrain));
  parallel_for(std::ssize(queries), kGrain, [&](Index begin, Index end) {
    Wrong& wrong = pieces[begin / kGrain];
    for (Index i = begin; i < end; ++i) {
      if (i + kAhead < end)
        __builtin_prefetch(&keys[std::min<Index>(rank[i + kAhead], std::ssize(keys) - 1)]);
      if (is_lower_bound(keys, queries[i], rank[i])) continue;
      if (wrong.count++ == 0) wrong.first = i;
    }
  });

  Check check;
  for (const auto [count, first] : pieces) {
    check.error += static_cast<double>(count);
    if (count == 0 || !check.detail.empty()) continue;
    const Key query = queries[first];
    check.detail = fmt::format("rank[{}] is {}, but {} keys are less than the query {}", first, rank[first],
                               std::ranges::lower_bound(keys, query, ComesBefore()) - keys.begin(), query);
  }
  return check;
}

}  // namespace

Presets Search::presets() { return {.quick = {"n=2^24 queries=2^17"}, .standard = {"n=2^26 queries=2^24"}}; }

void Search::parameters(Parameters& parameters) {
  // A rank can be n, and must fit in 32 bits.
  parameters.integer("n", n, 1, std::numeric_limits<std::uint32_t>::max(), "number of keys");
  parameters.integer("queries", queries, 1, Index{1} << 32, "number of queries");
  parameters.choice("dist", dist, {"uniform", "clustered"},
                    "the keys' distribution; with clustered, generated queries are drawn from the keys");
  parameters.choice("dtype", dtype, Elements::names(), "the type of the keys and queries");
}

void Search::load(const CaseRequest& request) {
  if (request.files.size() > 2) {
    throw InputError(fmt::format("search takes a file of keys and optionally one of queries, not {} files",
                                 request.files.size()));
  }
  keys_file = request.files[0];
  const NpyFile keys(keys_file);
  n = keys.list_length("keys");
  if (find(request.settings, "dtype") == nullptr) dtype = key_type_of(keys);
  has_nan = keys.holds_nan();
  if (request.files.size() == 1) return;
  queries_file = request.files[1];
  const NpyFile asked(queries_file);
  queries = asked.list_length("queries");
  has_nan |= asked.holds_nan();
  rounds_queries = find(request.settings, "dtype") != nullptr;
}

void Search::generate(const Buffers& buffers, const Random& random) const {
  Elements::with(element(), [&]<class Key>(Key) {
    const std::span<Key> keys = writable(buffers.keys.as<Key>());
    if (keys_file.empty()) return draw_keys(keys, dist == "clustered", random.stream(0));
    read_keys(NpyFile(keys_file), keys);
    tbb::parallel_sort(keys.data(), keys.data() + n, ComesBefore());
  });
  vary(buffers, random);
}

void Search::vary(const Buffers& buffers, const Random& random) const {
  Elements::with(element(), [&]<class Key>(Key) {
    const std::span<Key> asked = writable(buffers.queries.as<Key>());
    if (queries_file.empty()) {
      draw_queries(asked, buffers.keys.as<Key>().span(), dist == "clustered", random.stream(1));
    } else {
      NpyFile(queries_file)
          .read(asked, rounds_queries ? Rounding::allowed : Rounding::exact, NonFinite::kept);
    }
  });
}

Work Search::work() const {
  // Each query is read, its rank is written, and it needs one key, which queries can share.
  const auto key_bytes = static_cast<double>(size_of(element()));
  const auto count = static_cast<double>(queries);
  return {.items = count,
          .bytes =
              count * sizeof(std::uint32_t) + static_cast<double>(queries + std::min(n, queries)) * key_bytes,
          .random_reads = count,
          .random_bytes = static_cast<double>(n) * key_bytes};
}

Check Search::verify(const Buffers& before, const Buffers& after) const {
  return Elements::with(element(), [&]<class Key>(Key) {
    return check_ranks(before.keys.as<Key>().span(), before.queries.as<Key>().span(), after.rank.data());
  });
}

FAIRSPEED_WORKLOAD(Search);

}  // namespace fairspeed::search
