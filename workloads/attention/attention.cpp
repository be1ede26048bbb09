#include "workloads/attention/attention.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "workloads/attention/rounding.hpp"
#include "workloads/readers/npy.hpp"

namespace fairspeed::attention {
namespace {

/// A plain sum of more weights in f32 would lose the later ones.
constexpr Index kLongestSequence = Index{1} << 22;
constexpr Index kMostHeads = Index{1} << 24;
constexpr double kLongestRow = 0x1p50;
constexpr double kMostScoreError = 0.25;

/// Any leading axes, such as a batch, count as heads.
struct Extents {
  explicit Extents(const std::filesystem::path& path) {
    const NpyFile file(path);
    if (file.shape().size() < 2) {
      throw InputError(
          fmt::format("{}: holds a {}-D array, but attention needs rows by dim, or heads by rows by dim",
                      path.string(), file.shape().size()));
    }
    if (file.elements() == 0) throw InputError(fmt::format("{}: holds an empty array", path.string()));
    dim = file.shape().back();
    rows = file.shape().end()[-2];
    heads = file.elements() / (rows * dim);
    text = fmt::format("{} is {}", path.string(), fmt::join(file.shape(), " by "));
  }

  Index heads;
  Index rows;
  Index dim;
  std::string text;
};

/// NumPy has no bf16, so its bits are saved as uint16, by `--save` too.
void read(const std::filesystem::path& path, std::span<BFloat16> values) {
  const NpyFile file(path);
  if (file.kind() == NpyFile::Kind::unsigned_integer && file.element_bytes() == 2) {
    std::vector<std::uint32_t> bits(values.size());
    file.read(std::span(bits));
    for (std::size_t i = 0; i < bits.size(); ++i) values[i].bits = bits[i];
  } else {
    file.read(values, Rounding::allowed);
  }
  const auto is_huge = [](BFloat16 value) { return !(std::abs(static_cast<double>(value)) <= kLongestRow); };
  if (const auto huge = std::ranges::find_if(values, is_huge); huge != values.end()) {
    throw InputError(fmt::format("{}: element {} is {} as bf16, but attention takes finite values up to 2^50",
                                 path.string(), huge - values.begin(), static_cast<float>(*huge)));
  }
}

}  // namespace

Presets Attention::presets() {
  return {.quick = {"heads=8 queries=512 keys=512"},
          .standard = {"heads=16 queries=4096 keys=4096", "heads=32 queries=1 keys=32768"}};
}

void Attention::parameters(Parameters& parameters) {
  parameters.integer("heads", heads, 1, kMostHeads, "independent heads, those of a whole batch together");
  parameters.integer("queries", queries, 1, kLongestSequence, "rows of Q in a head; 1 for decoding");
  parameters.integer("keys", keys, 1, kLongestSequence, "rows of K and of V in a head");
  parameters.integer("dim", dim, 1, kMostDim, "length of a row");
  parameters.integer("causal", causal, 0, 1, "1 if each query sees only the keys up to its own place");
}

void Attention::load(const CaseRequest& request) {
  files = request.files;
  if (files.size() != 3)
    throw InputError(fmt::format("attention takes three files, Q, K and V, not {}", files.size()));
  const Extents q(files[0]);
  const Extents k(files[1]);
  const Extents v(files[2]);
  if (k.heads != v.heads || k.rows != v.rows || k.dim != v.dim) {
    throw InputError(fmt::format("K and V need the same shape, but {} and {}", k.text, v.text));
  }
  if (q.dim != k.dim)
    throw InputError(fmt::format("Q and K need the same last axis, but {} and {}", q.text, k.text));
  if (q.heads != k.heads) {
    throw InputError(
        fmt::format("Q and K need the same number of heads, but {} and {}; put the heads before the rows, "
                    "and repeat any that queries share",
                    q.text, k.text));
  }
  heads = q.heads;
  queries = q.rows;
  keys = k.rows;
  dim = q.dim;
}

void Attention::complete() {
  if (causal != 0 && queries > keys) {
    throw InputError(fmt::format("causal attention needs a key for each query, but queries={} and keys={}",
                                 queries, keys));
  }
}

void Attention::generate(const Buffers& buffers, const Random& random) const {
  const std::array inputs{writable(buffers.q), writable(buffers.k), writable(buffers.v)};
  // Elements have a variance of 1, and so do the scaled scores.
  const double bound = std::sqrt(3.0);
  for (std::size_t i = 0; i < inputs.size(); ++i) {
    files.empty() ? random.stream(i).fill_uniform(inputs[i], -bound, bound) : read(files[i], inputs[i]);
  }
  for (Index i = 0; i < heads && !files.empty(); ++i) {
    const Heads head = bind(buffers).head(i);
    const double query = longest_row(head.q, queries, dim);
    const double key = longest_row(head.k, keys, dim);
    if (score_error(query, key, dim) <= kMostScoreError) continue;
    throw InputError(
        fmt::format("the scores of {} and {} may reach {:.3g}, where f32 keeps too few digits for a softmax; "
                    "scale them down",
                    files[0].string(), files[1].string(), query * key / std::sqrt(dim)));
  }
}

Work Attention::work() const {
  const Index hidden = causal != 0 ? queries * (queries - 1) / 2 : 0;
  const auto count = static_cast<double>(heads);
  const double scores = count * static_cast<double>(queries * keys - hidden);
  return {.items = scores,
          .flops = 4 * scores * static_cast<double>(dim),
          .bytes = count * static_cast<double>(2 * (queries + keys) * dim * sizeof(BFloat16)),
          .transcendentals = scores};
}

FAIRSPEED_WORKLOAD(Attention);

}  // namespace fairspeed::attention
