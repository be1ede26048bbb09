#include "common/core/openmp.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <ctime>
#include <optional>
#include <utility>

namespace fairspeed {
namespace {

/// LLVM's and Intel's runtimes export GCC's entry point too.
struct OpenMp {
  explicit OpenMp(void* library)
      : parallel(reinterpret_cast<decltype(parallel)>(dlsym(library, "GOMP_parallel"))),
        set_threads(reinterpret_cast<decltype(set_threads)>(dlsym(library, "omp_set_num_threads"))),
        threads(reinterpret_cast<decltype(threads)>(dlsym(library, "omp_get_max_threads"))),
        member(reinterpret_cast<decltype(member)>(dlsym(library, "omp_get_thread_num"))) {}

  void on_each_thread(int count, FunctionRef<void()> work) const {
    parallel([](void* code) { (*static_cast<FunctionRef<void()>*>(code))(); }, &work, count, 0);
  }

  void (*parallel)(void (*)(void*), void*, unsigned, unsigned);
  void (*set_threads)(int);
  int (*threads)();
  int (*member)();
};

/// The limit belongs to the calling thread, which also runs the workload's generator and verifier.
class OpenMpLimit {
 public:
  OpenMpLimit(const OpenMp& openmp, int threads) : openmp_(openmp), before_(openmp.threads()) {
    openmp_.set_threads(threads);
  }
  OpenMpLimit(const OpenMpLimit&) = delete;
  OpenMpLimit& operator=(const OpenMpLimit&) = delete;
  ~OpenMpLimit() { openmp_.set_threads(before_); }

 private:
  const OpenMp& openmp_;
  int before_;
};

/// The CPU time of the second member of OpenMP's pool, which takes part in every parallel region.
class PoolClock {
 public:
  PoolClock(const OpenMp& openmp, int threads) {
    openmp.on_each_thread(threads, [&] {
      if (openmp.member() == 1) pthread_getcpuclockid(pthread_self(), &clock_.emplace());
    });
  }

  std::pair<std::time_t, long> read() const {
    timespec now{};
    if (clock_) clock_gettime(*clock_, &now);
    return {now.tv_sec, now.tv_nsec};
  }

 private:
  std::optional<clockid_t> clock_;
};

/// One library often holds contenders of both kinds, and each is slowed if the other kind's pool is the one
/// that is awake. So the first call, before which every pool sleeps, is watched to see which kind this is.
class OpenMpInstance final : public Instance {
 public:
  OpenMpInstance(std::unique_ptr<Instance> inner, const OpenMp& openmp, int threads)
      : inner_(std::move(inner)), openmp_(openmp), threads_(threads) {
    if (threads > 1) undecided_.emplace(openmp, threads);
  }

  void run(Views views, Context& context) override {
    const OpenMpLimit limit(openmp_, threads_);
    if (!undecided_) return inner_->run(views, context);
    const auto before = undecided_->read();
    inner_->run(views, context);
    uses_pool_ = undecided_->read() != before;
    undecided_.reset();
  }

  bool has_own_threads() const override { return undecided_ || uses_pool_ || inner_->has_own_threads(); }

  void wake() override {
    const OpenMpLimit limit(openmp_, threads_);
    inner_->wake();
    if (uses_pool_) openmp_.on_each_thread(threads_, [] {});
  }

 private:
  std::unique_ptr<Instance> inner_;
  OpenMp openmp_;
  int threads_;
  std::optional<PoolClock> undecided_;
  bool uses_pool_ = false;
};

}  // namespace

void govern_openmp(Contender& contender, void* library) {
  const OpenMp openmp(library);
  if (openmp.parallel == nullptr || contender.device() != kHostDevice) return;
  contender.set_up = [openmp, set_up = std::move(contender.set_up)](const Case& of, Views views,
                                                                    Context& context) {
    const OpenMpLimit limit(openmp, context.threads());
    return std::make_unique<OpenMpInstance>(set_up(of, views, context), openmp, context.threads());
  };
}

}  // namespace fairspeed
