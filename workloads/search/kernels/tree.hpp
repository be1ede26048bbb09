// A static B+ tree without pointers, shared by the tuned CPU and CUDA contenders. A node is 16 keys in one
// cache line, and its children are the next level's nodes 16 i to 16 i + 15, so one step of a search is
//
//   position = 16 * position + (how many keys of node `position` are less than the query)
//
// starting from 0 at the root. The step through a leaf gives the rank. The leaves are the sorted keys
// themselves, and the levels above add a fifteenth to them. Of 64-bit keys a node has 8, and they add a
// seventh.
#pragma once

#include <cstdint>

#include "common/core/numbers.hpp"

namespace fairspeed::search {

/// A view of memory on the device that searches it. Level 0 is the leaves.
template <class Word>
class Tree {
 public:
  static constexpr int kNodeBits = sizeof(Word) == 4 ? 4 : 3;
  static constexpr int kNodeKeys = 1 << kNodeBits;

  Tree() = default;
  /// `keys` are sorted, aligned to 64 bytes, and number from 1 to 2^32-1.
  Tree(const Word* keys, Index n) : keys_(keys), n_(n), last_leaf_((n - 1) / kNodeKeys) {
    // Level 0 stores only its last leaf, padded, so that no load passes the end of the keys.
    starts_[1] = kNodeKeys;
    for (Index nodes = last_leaf_ + 1; nodes > 1; ++height_) {
      nodes = ceil_div(nodes, kNodeKeys);
      starts_[height_ + 1] = starts_[height_] + nodes * kNodeKeys;
    }
  }

  /// The tree needs this many words of its own, aligned to 64 bytes.
  Index words() const { return starts_[height_]; }
  void store_in(Word* words) { words_ = words; }

  /// Fills the words [begin, end).
  FAIRSPEED_HOST_DEVICE void build(Index begin, Index end) const {
    for (Index word = begin; word < end; ++word) words_[word] = key_for(word);
  }

  FAIRSPEED_HOST_DEVICE int height() const { return height_; }

  FAIRSPEED_HOST_DEVICE const Word* node(int level, Index position) const {
    if (level > 0) return words_ + starts_[level] + position * kNodeKeys;
    return position == last_leaf_ ? words_ : keys_ + position * kNodeKeys;
  }

 private:
  /// An inner node holds the largest key under each child. The last child takes all larger queries too.
  FAIRSPEED_HOST_DEVICE Word key_for(Index word) const {
    int level = 0;
    while (word >= starts_[level + 1]) ++level;
    if (level == 0) {
      const Index key = last_leaf_ * kNodeKeys + word;
      return key < n_ ? keys_[key] : kNeverLess;
    }
    const Index child_end = (word - starts_[level] + 1) << (kNodeBits * level);
    return child_end < n_ ? keys_[child_end - 1] : kNeverLess;
  }

  static constexpr int kMaxHeight = ceil_div(32, kNodeBits);
  static constexpr Word kNeverLess = ~Word{0};

  const Word* keys_ = nullptr;
  Word* words_ = nullptr;
  Index n_ = 0;
  Index last_leaf_ = 0;
  Index starts_[kMaxHeight + 1] = {};  ///< Where each level begins in `words_`.
  int height_ = 1;
};

}  // namespace fairspeed::search
