// All that a tuned contender searches, and its set-up, which is the same on either device.
#pragma once

#include <vector>

#include "common/core/contender.hpp"
#include "workloads/search/kernels/directory.hpp"
#include "workloads/search/kernels/tree.hpp"
#include "workloads/search/search.hpp"
#include "workloads/sort/kernels/key_order.hpp"

namespace fairspeed::search {

template <class Word>
struct KeyIndex {
  sort::KeyOrder<Word> order;  ///< Takes a query to its place, which is what the other two hold.
  RadixTable<Word> table;
  Tree<Word> tree;
};

/// The places of every key at a stride.
template <class Word>
struct Places {
  sort::KeyOrder<Word> order;
  const Word* keys;
  Index stride;
  Word* places;

  FAIRSPEED_HOST_DEVICE void build(Index begin, Index end) const {
    for (Index i = begin; i < end; ++i) places[i] = order.place(keys[i * stride]);
  }
};

template <class Word>
class StoredIndex {
 public:
  /// `device.build(structure, parts)` has the context's device call `structure.build` on all of [0, parts).
  template <class Builder>
  StoredIndex(const Search& problem, const Search::Buffers& constants, Context& context,
              const Builder& device) {
    const Index n = problem.n;
    const sort::KeyOrder<Word> order = sort::order_of<Word>(problem.element());
    const auto* const given = static_cast<const Word*>(constants.keys.view().pointer());
    const auto places_at = [&](Index stride) {
      Scratch<Word> places = context.allocate<Word>(ceil_div(n, stride));
      device.build(Places<Word>{order, given, stride, places.data()}, places.size());
      return places;
    };
    if (!order.is_unsigned()) places_ = places_at(1);
    const Word* const keys = order.is_unsigned() ? given : places_.data();

    const Scratch<Word> sampled = places_at(sample_stride(n));
    std::vector<Word> sample(sampled.size());
    context.queue().download(sample.data(), bytes_of(sampled));
    context.queue().finish();
    const Directory<Word> directory = plan_directory<Word>(sample, n);
    ranges_ = context.allocate<Range<Word>>(std::ssize(directory.ranges));
    context.queue().upload(bytes_of(ranges_), directory.ranges.data());
    context.queue().finish();

    buckets_ = context.allocate<Bucket>(directory.buckets);
    index_ = {order, directory.table(keys, n, ranges_.data(), buckets_.data()), Tree<Word>(keys, n)};
    words_ = context.allocate<Word>(index_.tree.words());
    index_.tree.store_in(words_.data());
    device.build(index_.table, buckets_.size());
    device.build(index_.tree, words_.size());
  }

  const KeyIndex<Word>& index() const { return index_; }
  Index buckets() const { return buckets_.size(); }

 private:
  template <class T>
  static View bytes_of(const Scratch<T>& memory) {
    return {.handle = memory.data(), .dtype = DType::u8, .shape = {memory.size() * Index{sizeof(T)}}};
  }

  Scratch<Word> places_;  ///< Empty for unsigned keys, which are their own places.
  Scratch<Range<Word>> ranges_;
  Scratch<Bucket> buckets_;
  Scratch<Word> words_;
  KeyIndex<Word> index_;
};

}  // namespace fairspeed::search
