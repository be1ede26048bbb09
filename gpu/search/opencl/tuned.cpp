#include <array>
#include <vector>

#include "common/core/parallel.hpp"
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/opencl.hpp"
#include "workloads/search/kernels/radix_table.hpp"
#include "workloads/search/kernels/tree.hpp"
#include "workloads/search/search.hpp"

namespace fairspeed::search {
namespace {

constexpr const char* kSource =
#include "gpu/search/opencl/tuned.cl.inc"
    ;

constexpr Index kGrain = 1 << 12;

template <class T>
Scratch<T> uploaded(const std::vector<T>& values, Context& context) {
  auto memory = context.allocate<T>(std::ssize(values));
  context.queue().upload(opencl::view_of(memory), values.data());
  context.queue().finish();
  return memory;
}

/// Builds a table or a tree with the host's code for it.
template <class T, class Structure>
std::vector<T> built(Structure& structure, Index parts) {
  std::vector<T> memory(parts);
  structure.store_in(memory.data());
  parallel_for(parts, kGrain, [&](Index begin, Index end) { structure.build(begin, end); });
  return memory;
}

class Tuned {
 public:
  Tuned(const Search& problem, const Search::Buffers& constants, Context& context)
      : search_(opencl::build(context, kSource, {{"BUCKET_KEYS", Bucket::kKeys}}).kernel("search")) {
    std::vector<std::uint32_t> keys(problem.n);
    context.queue().download(keys.data(), constants.keys.view());
    context.queue().finish();

    RadixTable table(keys.data(), problem.n, [&](Index i) { return keys[i]; }, problem.queries);
    geometry_ = table.geometry();
    buckets_ = uploaded(built<Bucket>(table, table.buckets()), context);

    Tree tree(keys.data(), problem.n);
    const auto words = built<std::uint32_t>(tree, tree.words());
    height_ = tree.height();
    std::vector<std::uint32_t> starts(height_);
    for (int level = 1; level < height_; ++level) starts[level] = tree.node(level, 0) - words.data();
    words_ = uploaded(words, context);
    starts_ = uploaded(starts, context);
  }

  void run(const Search& problem, const Search::Buffers& buffers, Context& context) const {
    const auto [low, span, shift] = geometry_;
    search_.launch(context.queue(), ceil_div(problem.queries, search_.items()), buffers.queries, buffers.rank,
                   problem.queries, buckets_, low, span, shift, buffers.keys, words_, starts_, height_,
                   static_cast<cl_uint>((problem.n - 1) / Tree::kNodeKeys));
  }

 private:
  opencl::Kernel search_;
  std::array<std::uint32_t, 3> geometry_{};
  cl_int height_ = 0;
  Scratch<Bucket> buckets_;
  Scratch<std::uint32_t> words_;
  Scratch<std::uint32_t> starts_;
};

FAIRSPEED_CONTENDER(Search, "opencl/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::search
