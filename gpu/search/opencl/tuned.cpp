#include <vector>

#include "common/core/parallel.hpp"
#include "common/core/typed_contender.hpp"
#include "gpu/runtime/opencl.hpp"
#include "workloads/search/kernels/directory.hpp"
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
void build(const auto& structure, Index parts) {
  parallel_for(parts, kGrain, [&](Index begin, Index end) { structure.build(begin, end); });
}

class Tuned {
 public:
  Tuned(const Search& problem, const Search::Buffers& constants, Context& context)
      : search_(opencl::build(context, kSource, {{"BUCKET_KEYS", Bucket::kKeys}}).kernel("search")) {
    std::vector<std::uint32_t> keys(problem.n);
    context.queue().download(keys.data(), constants.keys.view());
    context.queue().finish();

    std::vector<std::uint32_t> sample;
    for (Index i = 0; i < problem.n; i += sample_stride(problem.n)) sample.push_back(keys[i]);
    const auto directory = plan_directory<std::uint32_t>(sample, problem.n);
    std::vector<Bucket> buckets(directory.buckets);
    build(directory.table(keys.data(), problem.n, directory.ranges.data(), buckets.data()),
          directory.buckets);
    root_ = directory.ranges[0];
    depth_ = directory.depth;
    ranges_ = uploaded(directory.ranges, context);
    buckets_ = uploaded(buckets, context);

    Tree<std::uint32_t> tree(keys.data(), problem.n);
    std::vector<std::uint32_t> words(tree.words());
    tree.store_in(words.data());
    build(tree, tree.words());
    height_ = tree.height();
    std::vector<std::uint32_t> starts(height_);
    for (int level = 1; level < height_; ++level) starts[level] = tree.node(level, 0) - words.data();
    words_ = uploaded(words, context);
    starts_ = uploaded(starts, context);
  }

  void run(const Search& problem, const Search::Buffers& buffers, Context& context) const {
    search_.launch(context.queue(), ceil_div(problem.queries, search_.items()), buffers.queries, buffers.rank,
                   problem.queries, buckets_, root_.low, root_.extent, root_.shift, ranges_, depth_,
                   buffers.keys, words_, starts_, height_, static_cast<cl_uint>(problem.n));
  }

 private:
  opencl::Kernel search_;
  Range<std::uint32_t> root_{};
  cl_int depth_ = 0;
  Scratch<Range<std::uint32_t>> ranges_;
  cl_int height_ = 0;
  Scratch<Bucket> buckets_;
  Scratch<std::uint32_t> words_;
  Scratch<std::uint32_t> starts_;
};

FAIRSPEED_CONTENDER(Search, "opencl/tuned", Tier::tuned, with_setup<Tuned>);

}  // namespace
}  // namespace fairspeed::search
