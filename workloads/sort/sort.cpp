#include "workloads/sort/sort.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cmath>
#include <vector>

#include "workloads/sort/draws.hpp"

namespace fairspeed::sort {
namespace {

constexpr Index kGrain = 1 << 16;
constexpr Index kFewKeys = 16;
constexpr Index kStrayOneIn = 100;

// A payload is its key's position in the input, scrambled. The verifier can undo that, whereas a contender
// that orders equal keys by their payloads gets a wrong answer.
constexpr std::uint32_t kScramble = 0x9e3779b1;
constexpr std::uint32_t kUnscramble = 0x0e8b2f51;
static_assert(kScramble * kUnscramble == 1);

std::uint32_t payload_at(Index position) { return static_cast<std::uint32_t>(position + 1) * kScramble; }
Index position_of(std::uint32_t payload) { return payload * kUnscramble - 1; }

template <class T, class ValueAt>
void fill(std::span<T> values, ValueAt value_at) {
  parallel_for(std::ssize(values), kGrain, [&](Index begin, Index end) {
    for (Index i = begin; i < end; ++i) values[i] = static_cast<T>(value_at(i));
  });
}

template <class Key>
void draw_keys(std::span<Key> keys, std::string_view dist, const Random& random) {
  const Index n = std::ssize(keys);
  const Random other = random.stream(0);
  const auto any = [](std::uint64_t bits) { return key_at<Key>(std::rotl(bits, 32)); };
  // One draw from each of n equal shares of the range.
  const auto ascending = [&, share = ~std::uint64_t{0} / n](Index i) {
    return key_at<Key>(i * share + random.bits(i) % share);
  };
  if (dist == "sorted") {
    fill(keys, ascending);
  } else if (dist == "nearly") {
    fill(keys,
         [&](Index i) { return other.below(i, kStrayOneIn) == 0 ? any(random.bits(i)) : ascending(i); });
  } else if (dist == "reversed") {
    fill(keys, [&](Index i) { return ascending(n - 1 - i); });
  } else if (dist == "few") {
    fill(keys, [&](Index i) { return any(other.bits(random.below(i, kFewKeys))); });
  } else if (dist == "clustered") {
    fill(keys, [&, clusters = Clusters(other)](Index i) { return key_at<Key>(clusters(random.bits(i))); });
  } else if (dist == "zipf") {
    // Key k has a probability of log2(1 + 1 / (k + 1)) / kBits, which is close to Zipf's law with exponent 1.
    constexpr int kBits = std::is_same_v<Key, std::int32_t> ? 31 : 32;
    fill(keys, [&](Index i) { return static_cast<Index>(std::exp2(kBits * random.uniform(i)) - 1); });
  } else {
    fill(keys, [&](Index i) { return any(random.bits(i)); });
  }
}

/// What a sort must keep of a key: all its bits, so a zero's sign too, but of a NaN only that it is one.
template <class Key>
std::uint64_t identity_of(Key key) {
  if constexpr (std::is_floating_point_v<Key>) {
    return std::bit_cast<std::uint64_t>(std::isnan(key) ? double{NAN} : double{key});
  } else {
    return key;
  }
}

/// Counts the positions that `is_right` rejects. `explain` describes the first of them.
template <class IsRight, class Explain>
Check check_each(Index n, IsRight is_right, Explain explain) {
  std::vector<Index> wrong(ceil_div(n, kGrain));
  parallel_for(n, kGrain, [&](Index begin, Index end) {
    Index count = 0;
    for (Index i = begin; i < end; ++i) count += is_right(i) ? 0 : 1;
    wrong[begin / kGrain] = count;
  });
  Check check;
  for (Index piece = 0; piece < std::ssize(wrong); ++piece) {
    if (wrong[piece] > 0 && check.passed()) {
      Index first = piece * kGrain;
      while (is_right(first)) ++first;
      check.detail = explain(first);
    }
    check.error += static_cast<double>(wrong[piece]);
  }
  return check;
}

template <class Key>
Check check_order(std::span<const Key> sorted) {
  return check_each(
      std::ssize(sorted) - 1, [&](Index i) { return !ComesBefore()(sorted[i + 1], sorted[i]); },
      [&](Index i) {
        return fmt::format("sorted[{}] is {}, but the next is {}", i, sorted[i], sorted[i + 1]);
      });
}

/// The same for any order of the keys. One changed key always changes it; more go unseen once in 2^64 times.
template <class Key>
std::uint64_t fingerprint(std::span<const Key> keys) {
  constexpr std::uint64_t kSalt = Random(0).bits(0);
  std::atomic<std::uint64_t> total = 0;
  parallel_for(std::ssize(keys), kGrain, [&](Index begin, Index end) {
    std::uint64_t sum = 0;
    for (Index i = begin; i < end; ++i) sum += Random::mix(identity_of(keys[i]) + kSalt);
    total += sum;
  });
  return total;
}

/// Each payload must name an input position that holds its key, and among equal keys a later one than the
/// payload before. Given ordered keys, no position can then be named twice, so this proves the whole answer.
template <class Key>
Check check_payloads(Source<Key> before, Source<Key> after, Index n) {
  constexpr Index kAhead = 32;
  const auto origin = [&](Index i) {
    return before.payload != nullptr ? position_of(after.payload[i]) : Index{after.payload[i]};
  };
  const auto follows_key = [&](Index i) {
    return origin(i) < n && identity_of(before.keys[origin(i)]) == identity_of(after.keys[i]);
  };
  return check_each(
      n,
      [&](Index i) {
        if (i + kAhead < n) __builtin_prefetch(&before.keys[std::min(origin(i + kAhead), n - 1)]);
        return follows_key(i) &&
               (i == 0 || ComesBefore()(after.keys[i - 1], after.keys[i]) || origin(i - 1) < origin(i));
      },
      [&](Index i) {
        return fmt::format("sorted_payload[{}] {} the key {}", i,
                           follows_key(i) ? "is out of input order among those of" : "does not belong to",
                           after.keys[i]);
      });
}

}  // namespace

Presets Sort::presets() {
  return {.quick = {"n=2^22 payload=none", "n=2^22 payload=u32"},
          .standard = {"n=2^26 payload=none", "n=2^26 payload=u32", "n=2^26 payload=none dtype=f32"}};
}

void Sort::parameters(Parameters& parameters) {
  parameters.integer("n", n, 1, kMostKeys, "number of keys");
  parameters.choice("payload", payload, {"none", "u32", "index"},
                    "what moves with each key; index is its position, as in an argsort");
  parameters.choice("dist", dist,
                    {"uniform", "sorted", "nearly", "reversed", "few", "clustered", "zipf", "file"},
                    "the keys' distribution; --input sets it to file");
  parameters.choice("dtype", dtype, Elements::names(), "the keys' type");
}

void Sort::load(const CaseRequest& request) {
  if (request.files.size() > 1) {
    throw InputError(fmt::format("sort takes one file of keys, not {} files", request.files.size()));
  }
  keys_file = request.files[0];
  const NpyFile file(keys_file);
  n = file.list_length("keys");
  if (find(request.settings, "dtype") == nullptr) dtype = key_type_of(file);
  has_nan = n <= kMostKeys && file.holds_nan();
  dist = "file";
}

void Sort::complete() const {
  if (dist == "file" && keys_file.empty()) throw InputError("dist=file needs --input with a .npy of keys");
}

void Sort::generate(const Buffers& buffers, const Random& random) const {
  Elements::with(element(), [&]<class Key>(Key) {
    const std::span<Key> keys = writable(buffers.keys.as<Key>());
    keys_file.empty() ? draw_keys(keys, dist, random) : read_keys(NpyFile(keys_file), keys);
  });
  if (payload == "u32") fill(writable(buffers.payload), payload_at);
}

Work Sort::work() const {
  // Each buffer is read or written once.
  const std::size_t payloads = (payload == "u32" ? 1 : 0) + (has_payload() ? 1 : 0);
  const auto bytes = static_cast<double>(2 * size_of(element()) + payloads * sizeof(std::uint32_t));
  return {.items = static_cast<double>(n), .bytes = static_cast<double>(n) * bytes};
}

Check Sort::verify(const Buffers& before, const Buffers& after) const {
  return Elements::with(element(), [&]<class Key>(Key) -> Check {
    const std::span<const Key> sorted = after.sorted.as<Key>().span();
    if (Check order = check_order(sorted); !order.passed()) return order;
    if (has_payload()) return check_payloads(before.input<Key>(), as_source(after.output<Key>()), n);
    if (fingerprint(before.keys.as<Key>().span()) == fingerprint(sorted)) return {};
    return {.error = 1, .detail = "sorted is in order, but does not hold the input's keys"};
  });
}

FAIRSPEED_WORKLOAD(Sort);

}  // namespace fairspeed::sort
