#include "cpu/runtime/team.hpp"

#include <oneapi/tbb/global_control.h>
#include <oneapi/tbb/task_arena.h>
#include <oneapi/tbb/task_scheduler_observer.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "common/core/error.hpp"
#include "common/core/parallel.hpp"
#include "common/core/stopwatch.hpp"
#include "cpu/runtime/affinity.hpp"

namespace fairspeed::cpu {
namespace {

// Enough for the scheduler to give a runnable thread its turn on a busy CPU.
constexpr double kGatherSeconds = 0.02;

// oneTBB's pool can always grow this far.
int thread_limit() {
  static const int limit = std::max(256, static_cast<int>(std::thread::hardware_concurrency()));
  return limit;
}

// oneTBB starts a worker with the mask that the process had when oneTBB was first used, whatever it is now.
class WorkerConfiner final : public tbb::task_scheduler_observer {
 public:
  WorkerConfiner(tbb::task_arena& arena, CpuSet cpus)
      : task_scheduler_observer(arena), cpus_(std::move(cpus)) {
    observe(true);
  }
  ~WorkerConfiner() override { observe(false); }

  void on_scheduler_entry(bool is_worker) override {
    thread_local int confined_by = 0;
    if (!is_worker || confined_by == id_) return;
    set_affinity(cpus_);
    confined_by = id_;
  }

 private:
  static inline std::atomic<int> count_ = 0;
  const int id_ = ++count_;
  const CpuSet cpus_;
};

}  // namespace

struct Team::State {
  State(int threads, const CpuSet& cpus) : arena(threads), confiner(arena, cpus) {}

  // By default all arenas together get one thread a core. The least of all live limits applies, so every team
  // asks for the same one.
  tbb::global_control limit{tbb::global_control::max_allowed_parallelism,
                            static_cast<std::size_t>(thread_limit())};
  tbb::task_arena arena;
  WorkerConfiner confiner;
};

Team::Team(int threads, const CpuSet& cpus) : threads_(threads) {
  if (threads < 1 || threads > thread_limit()) {
    throw InputError("the number of threads must be from 1 to " + std::to_string(thread_limit()) + ", not " +
                     std::to_string(threads));
  }
  state_ = std::make_unique<State>(threads, cpus);
}

Team::~Team() = default;

void* Team::arena() { return &state_->arena; }

void Team::execute(FunctionRef<void()> work) { state_->arena.execute(work); }

void Team::on_each_thread(FunctionRef<void(int)> work) {
  std::atomic<int> arrived = 0;
  const Stopwatch waited;
  execute([&] {
    parallel_for(threads_, [&](Index member) {
      ++arrived;
      while (arrived < threads_ && waited.seconds() < kGatherSeconds) std::this_thread::yield();
      work(static_cast<int>(member));
    });
  });
}

}  // namespace fairspeed::cpu
