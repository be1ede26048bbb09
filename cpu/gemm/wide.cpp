// Threads take the blocks of B in order, slab after slab, with no barrier between slabs. A block adds to the
// columns of C that the one above it has written, which is nearly always finished. If not, the thread helps
// with that one first.
#include "cpu/gemm/wide.hpp"

#include <thread>
#include <vector>

#include "common/core/parallel.hpp"

namespace fairspeed::gemm {
namespace {

/// Packing a block takes about as long as multiplying this many rows by it.
constexpr Index kRowsWorthJoining = 36;
constexpr Index kStripsInTask = 8;

/// A block takes 40% of L2, which two threads may share, and which A and C pass through.
Index deepest_slab() { return level2_bytes() >= (2 << 20) ? 832 : 416; }

}  // namespace

template <class T>
bool WideProduct<T>::suits(const Sizes& sizes) {
  return sizes.m >= 1024 && sizes.n >= 2048 && sizes.k >= 512 && wide_kernels<T>();
}

template <class T>
WideProduct<T>::WideProduct(const Sizes& sizes, Context& context)
    : kernels_(wide_kernels<T>().value()),
      depth_(even_piece(sizes.k, deepest_slab(), Kernels::kLineWords)),
      slabs_(ceil_div(sizes.k, depth_)),
      panel_count_(ceil_div(sizes.n, Kernels::kPanelColumns)),
      blocks_(panel_count_ / Kernels::kPanelsInBlock),
      slab_words_(round_up(sizes.m, Kernels::kStripRows) * depth_),
      thread_words_(ceil_div(panel_count_, blocks_) * Kernels::panel_words(depth_)),
      strips_(context.allocate<T>(slabs_ * slab_words_)),
      panels_(context.allocate<T>(context.threads() * thread_words_)) {}

template <class T>
Block<T> WideProduct<T>::slab_at(const Product<T>& p, Index slab) const {
  return Block<T>::whole(p).along(slab * depth_, depth_);
}

template <class T>
Block<T> WideProduct<T>::block_at(const Product<T>& p, Index slab, Index block) const {
  const auto start = [&](Index i) { return i * panel_count_ / blocks_ * Kernels::kPanelColumns; };
  return slab_at(p, slab).across(start(block), start(block + 1) - start(block));
}

template <class T>
void WideProduct<T>::multiply(const Product<T>& p) const {
  for (Index i = 0; i < p.batch; ++i) {
    pack_a(p.item(i));
    multiply_blocks(p.item(i));
  }
}

template <class T>
void WideProduct<T>::pack_a(const Product<T>& p) const {
  parallel_for(p.m, kStripsInTask * Kernels::kStripRows, [&](Index begin, Index end) {
    for (Index slab = 0; slab < slabs_; ++slab) {
      const Block<T> rows = slab_at(p, slab).down(begin, end - begin);
      kernels_.pack_strips(rows, strips_of(slab) + begin * Kernels::padded(rows.depth));
    }
  });
}

template <class T>
void WideProduct<T>::multiply_blocks(const Product<T>& p) const {
  const Index strips = ceil_div(p.m, Kernels::kStripRows);
  std::vector<Cursor> cursors(slabs_ * blocks_);
  std::vector<std::atomic<Index>> finished_strips(cursors.size());
  const auto help = [&](Index slab, Index block) {
    const Index i = slab * blocks_ + block;
    if (p.m - cursors[i].row.load(std::memory_order_relaxed) <= kRowsWorthJoining) return;
    T* const panels = panels_.data() + thread_slot() * thread_words_;
    finished_strips[i] += kernels_.multiply(block_at(p, slab, block), strips_of(slab), panels, cursors[i]);
  };
  const auto take = [&](Index slab, Index block) {
    for (Index above = 0; above < slab; ++above) {
      help(above, block);
      // Only threads that are already at work hold the last strips.
      while (finished_strips[above * blocks_ + block] < strips) std::this_thread::yield();
    }
    help(slab, block);
  };
  const auto last_slab = std::span(cursors).last(blocks_);
  std::atomic<Index> taken = 0;
  parallel_for(thread_count(), [&](Index thread) {
    for (Index i = taken++; i < std::ssize(cursors); i = taken++) take(i / blocks_, i % blocks_);
    for (;;) {
      const Index block = block_to_join(last_slab, p.m, kRowsWorthJoining, thread);
      if (block < 0) return;
      take(slabs_ - 1, block);
    }
  });
}

template class WideProduct<float>;
template class WideProduct<double>;

}  // namespace fairspeed::gemm
