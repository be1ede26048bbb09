// A large product is limited by the FMA or AMX units, provided that their operands arrive in time, and a
// skinny one by memory. The blocking is that of Goto and van de Geijn ("Anatomy of high-performance matrix
// multiplication", TOMS 2008).
//
// This file hands blocks to the threads, as plan.cpp has cut them, and an engine multiplies each. In a large
// product, threads that finish a block join the one with the most rows left. Otherwise each takes whole
// tasks. The largest f32 and f64 products go to wide.hpp instead.
#include <atomic>
#include <optional>
#include <variant>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "cpu/gemm/engine.hpp"
#include "cpu/gemm/plan.hpp"
#include "cpu/gemm/wide.hpp"
#include "cpu/runtime/amx.hpp"
#include "cpu/runtime/cache_line.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

/// One thread's use of an engine. It holds each block back until it knows the next, which the engine fetches.
template <class T>
class Worker {
 public:
  Worker(const Engine<T>& engine, const Product<T>& p, std::byte* scratch)
      : multiply_(engine.multiply), b_end_(p.item(p.batch).b), scratch_(scratch) {
#ifdef __x86_64__
    if (engine.needs_amx) session_.emplace();
#endif
  }
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker() { take({}); }

  void take(const Block<T>& next) {
    if (held_.rows > 0) multiply_({held_, next, nullptr, b_end_, scratch_});
    held_ = next;
  }
  void join(const Block<T>& block, Cursor& cursor) const {
    multiply_({block, {}, &cursor, b_end_, scratch_});
  }

 private:
  void (*multiply_)(const Sweep<T>&);
  const T* b_end_;
  std::byte* scratch_;
  Block<T> held_;
#ifdef __x86_64__
  std::optional<cpu::amx::Session> session_;
#endif
};

template <class T>
class Blocked {
 public:
  Blocked(const Sizes& sizes, Context& context)
      : engine_(choose_engine<T>(sizes)),
        plan_(make_plan(sizes, engine_.geometry,
                        {context.threads(), level2_bytes(), sizeof(T), sizeof(Sum<T>)})),
        thread_bytes_(engine_.geometry.scratch_bytes(plan_.block_depth, plan_.block_width)),
        scratch_(context.allocate<std::byte>(context.threads() * thread_bytes_)),
        spare_stride_(round_up(sizes.batch * sizes.m * sizes.n, kLineFloats)),
        spares_(context.allocate<Sum<T>>((plan_.tasks.depth - 1) * spare_stride_)) {}

  void multiply(const Product<T>& p) const {
    if (plan_.rows_worth_joining > 0) {
      for (Index i = 0; i < p.batch; ++i) multiply_together(p.item(i));
      return;
    }
    const Index tasks = p.batch * plan_.tasks.rows * plan_.tasks.columns * plan_.tasks.depth;
    if (tasks <= plan_.grain) {
      do_tasks(p, 0, tasks, 0);
    } else {
      parallel_for(tasks, plan_.grain,
                   [&](Index begin, Index end) { do_tasks(p, begin, end, thread_slot()); });
    }
    if (plan_.tasks.depth > 1) add_spares(p);
  }

 private:
  std::byte* scratch_of(int slot) const { return scratch_.data() + slot * thread_bytes_; }

  Block<T> task_at(Product<T> p, Index number) const {
    const auto& [task, tasks] = std::tie(plan_.task, plan_.tasks);
    if (tasks.rows * tasks.columns * tasks.depth == 1) return Block<T>::whole(p.item(number));
    const auto digit = [&](Index base) { return std::exchange(number, number / base) % base; };
    const Index across = digit(tasks.columns);
    const Index down = digit(tasks.rows);
    const Index along = digit(tasks.depth);
    if (along > 0) p.c = spares_.data() + (along - 1) * spare_stride_;
    Block<T> block = Block<T>::whole(p.item(number))
                         .down(down * task.rows, task.rows)
                         .across(across * task.columns, task.columns)
                         .along(along * task.depth, task.depth);
    block.add = false;
    return block;
  }

  void do_tasks(const Product<T>& p, Index begin, Index end, int slot) const {
    Worker<T> worker(engine_, p, scratch_of(slot));
    if (plan_.in_runs) {
      Block<T> run = Block<T>::whole(p.item(begin));
      run.items = end - begin;
      return worker.take(run);
    }
    for (Index number = begin; number < end; ++number) {
      const Block<T> task = task_at(p, number);
      for (Index j = 0; j < task.columns; j += plan_.block_width) {
        for (Index l = 0; l < task.depth; l += plan_.block_depth) {
          worker.take(task.across(j, plan_.block_width).along(l, plan_.block_depth));
        }
      }
    }
  }

  /// In a fixed order, so that every call gives the same bits.
  void add_spares(const Product<T>& p) const {
    constexpr Index kTermsInTask = 1 << 14;
    const Index grain = round_up(ceil_div(kTermsInTask, plan_.tasks.depth), kLineFloats);
    parallel_for(p.batch * p.m * p.n, grain, [&](Index begin, Index end) {
      for (Index part = 1; part < plan_.tasks.depth; ++part) {
        const Sum<T>* const spare = spares_.data() + (part - 1) * spare_stride_;
        std::transform(spare + begin, spare + end, p.c + begin, p.c + begin, std::plus());
      }
    });
  }

  void multiply_together(const Product<T>& p) const {
    const Block<T> product = Block<T>::whole(p);
    const Index blocks = ceil_div(product.columns, plan_.block_width);
    const Index threads = std::min<Index>(thread_count(), blocks * (product.rows / plan_.rows_worth_joining));
    for (Index l = 0; l < product.depth; l += plan_.block_depth) {
      const Block<T> slab = product.along(l, plan_.block_depth);
      std::vector<Cursor> cursors(blocks);
      std::atomic<Index> started = 0;
      parallel_for(threads, [&](Index thread) {
        const Worker<T> worker(engine_, p, scratch_of(thread_slot()));
        for (;;) {
          const Index fresh = started++;
          const Index i =
              fresh < blocks ? fresh : block_to_join(cursors, slab.rows, plan_.rows_worth_joining, thread);
          if (i < 0) return;
          worker.join(slab.across(i * plan_.block_width, plan_.block_width), cursors[i]);
        }
      });
    }
  }

  Engine<T> engine_;
  Plan plan_;
  Index thread_bytes_;
  Scratch<std::byte> scratch_;
  Index spare_stride_;
  Scratch<Sum<T>> spares_;  ///< A copy of C for each part of k but the first.
};

template <class T>
class Tuned {
 public:
  Tuned(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& context)
      : method_(choose(problem.sizes(), context)) {}

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& /*context*/) const {
    std::visit([&](const auto& method) { method.multiply(problem.product<T>(buffers)); }, method_);
  }

 private:
  static constexpr bool kMayBeWide = std::is_floating_point_v<T>;
  using Method =
      std::conditional_t<kMayBeWide, std::variant<Blocked<T>, WideProduct<T>>, std::variant<Blocked<T>>>;

  static Method choose(const Sizes& sizes, Context& context) {
    if constexpr (kMayBeWide) {
      if (WideProduct<T>::suits(sizes)) return WideProduct<T>(sizes, context);
    }
    return Blocked<T>(sizes, context);
  }

  Method method_;
};

FAIRSPEED_CONTENDER(Gemm, "cpu/tuned", Tier::tuned, for_types<Tuned, Gemm::Elements>);

}  // namespace
}  // namespace fairspeed::gemm
