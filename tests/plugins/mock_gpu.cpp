// A GPU made of host memory, so that transfers and speedups are tested without a card. Like a real one, it
// has memory of its own, and nothing that is queued on it has happened until someone waits. Its newest queue
// goes first, so a missing wait between queues gives a wrong answer. With FAIRSPEED_NVML it has clocks and an
// energy counter, and with FAIRSPEED_MOCK_LOSSY its kernel's uploads lose their last byte.
#include <cstring>
#include <deque>
#include <mutex>
#include <ranges>

#include "common/core/machine.hpp"
#include "common/core/stopwatch.hpp"
#include "gpu/runtime/card_monitor.hpp"
#include "tests/plugins/probe.hpp"

namespace fairspeed::test {
namespace {

constexpr double kCopySeconds = 0.001;
constexpr double kKernelSeconds = 0.002;

std::recursive_mutex device_lock;
int evictions = 0;
Trace traced;

/// The work of one queue.
class Tasks {
 public:
  void add(std::function<void()> task) {
    const std::scoped_lock lock(device_lock);
    waiting_.push_back(std::move(task));
    ++added_;
  }
  std::size_t added() const { return added_; }
  void run_first(std::size_t count) {
    const std::scoped_lock lock(device_lock);
    while (added_ - waiting_.size() < count) {
      const std::function<void()> task = std::move(waiting_.front());
      waiting_.pop_front();
      task();
    }
  }

 private:
  std::deque<std::function<void()>> waiting_;
  std::size_t added_ = 0;
};

std::deque<Tasks> all_tasks;

Tasks& tasks_of(Queue& queue) { return *static_cast<Tasks*>(queue.native()); }

void move_bytes(void* to, const void* from, std::size_t bytes) {
  if (bytes == 0) return;
  sleep(kCopySeconds);
  std::memcpy(to, from, bytes);
}

class MockQueue final : public Queue {
 public:
  void execute(FunctionRef<void()> work) override { work(); }
  void finish() override {
    for (Tasks& tasks : std::views::reverse(all_tasks)) tasks.run_first(tasks.added());
  }
  void upload(const View& to, const void* from) override {
    traced.upload_bytes += static_cast<Index>(to.bytes());
    tasks_.add([=] { move_bytes(to.pointer(), from, to.bytes()); });
  }
  void download(void* to, const View& from) override {
    traced.download_bytes += static_cast<Index>(from.bytes());
    tasks_.add([=] { move_bytes(to, from.pointer(), from.bytes()); });
  }
  void fill(const View& view, std::uint8_t byte) override {
    tasks_.add([=] { std::memset(view.pointer(), byte, view.bytes()); });
  }
  void copy(const View& to, const View& from) override {
    tasks_.add([=] { std::memcpy(to.pointer(), from.pointer(), to.bytes()); });
  }
  Trace trace(FunctionRef<void()> work) override {
    traced = {};
    work();
    return traced;
  }
  void evict_caches() override { ++evictions; }
  void wake() override {}
  void mark() override {
    tasks_.add([this] { marks_.push_back(clock_.seconds()); });
  }
  std::vector<double> take_intervals() override {
    std::vector<double> intervals;
    for (std::size_t i = 1; i < marks_.size(); ++i) intervals.push_back(marks_[i] - marks_[i - 1]);
    marks_.clear();
    return intervals;
  }
  void* native() override { return &tasks_; }

 private:
  Tasks& tasks_ = all_tasks.emplace_back();
  Stopwatch clock_;
  std::vector<double> marks_;
};

class MockEvent final : public Event {
 public:
  void record(Queue& queue) override {
    reach_ = [&tasks = tasks_of(queue), count = tasks_of(queue).added()] { tasks.run_first(count); };
  }
  void hold(Queue& queue) override { tasks_of(queue).add(reach_); }
  void wait() override { reach_(); }

 private:
  std::function<void()> reach_ = [] {};
};

Allocation allocate_aligned(std::size_t bytes) {
  return {std::aligned_alloc(256, round_up(static_cast<Index>(bytes) + 1, 256)), std::free};
}

class MockLink final : public Link {
 public:
  void copy_bare(const Copy& upload, const Copy& download) override {
    move_bytes(upload.device.pointer(), upload.host, upload.device.bytes());
    move_bytes(download.host, download.device.pointer(), download.device.bytes());
  }
  void upload_mapped(Queue& queue, const Copy& copy) override {
    View to = copy.device;
    if (std::getenv("FAIRSPEED_MOCK_LOSSY") != nullptr && to.bytes() > 0) to.shape = {to.shape[0] - 1};
    queue.upload(to, copy.host);
  }
  void download_mapped(Queue& queue, const Copy& copy) override { queue.download(copy.host, copy.device); }
  Allocation register_host(void* /*memory*/, std::size_t /*bytes*/) override {
    throw Skipped("the mock cannot register memory");
  }
  Allocation allocate_write_combined(std::size_t bytes) override { return allocate_aligned(bytes); }
};

bool broken = false;

class MockDevice final : public Device {
 public:
  MockDevice() {
    if (std::getenv("FAIRSPEED_NVML") != nullptr) monitor_.emplace("mock");
  }

  void describe(Machine& machine) override {
    machine.gpus.push_back({.device = "mock", .model = "Mock GPU"});
    if (const char* native = std::getenv("FAIRSPEED_MOCK_NATIVE")) machine.gpus.back().native_device = native;
  }
  Roofs measure_roofs() override { return {}; }
  std::unique_ptr<Queue> make_queue(int /*threads*/) override { return std::make_unique<MockQueue>(); }
  std::unique_ptr<Event> make_event() override { return std::make_unique<MockEvent>(); }
  std::unique_ptr<Link> make_link() override { return std::make_unique<MockLink>(); }
  Allocation allocate(std::size_t bytes) override {
    if (bytes > free_bytes()) throw OutOfMemory("not enough GPU memory");
    return allocate_aligned(bytes);
  }
  Allocation allocate_pinned(std::size_t bytes) override { return allocate_aligned(bytes); }
  std::size_t free_bytes() override { return std::size_t{16} << 20; }
  bool healthy() override { return !broken; }

  std::string throttling() override { return monitor_ ? monitor_->throttling() : ""; }
  std::optional<Clocks> clocks() override { return monitor_ ? monitor_->clocks() : std::nullopt; }
  double joules() override { return monitor_ ? monitor_->joules() : Device::joules(); }

 private:
  std::optional<cuda::CardMonitor> monitor_;
};

template <int kSlowness>
void launch(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  if (broken) throw std::runtime_error("an earlier error is still there");
  if (reinterpret_cast<std::uintptr_t>(buffers.total.data()) % 256 != 0)
    throw std::runtime_error("misaligned");
  ++traced.kernels;
  tasks_of(context.queue()).add([&problem, buffers, &context] {
    sleep(kSlowness * kKernelSeconds);
    solve(problem, buffers, context);
  });
}

/// Right on a large case, and wrong on its slices.
void whole_only(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  if (problem.n > 200'000) launch<0>(problem, buffers, context);
}

void breaks_device(const Probe&, const Probe::Buffers&, Context&) {
  broken = true;
  throw std::runtime_error("illegal address");
}

/// Fails unless, after its first samples, a call comes before each eviction as well as after it.
void rehearsed(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  static int calls = 0;
  if (++calls < 2 * evictions - 4) throw std::runtime_error("its host code was cold");
  launch<0>(problem, buffers, context);
}

/// Computes on the host, which the mock's memory allows without a copy.
void on_host(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  context.queue().finish();
  solve(problem, buffers, context);
}

/// Reads back all of its output, or only a scalar.
template <bool kAll>
void reads_back(const Probe& problem, const Probe::Buffers& buffers, Context& context) {
  launch<0>(problem, buffers, context);
  View part = buffers.product.view();
  part.shape = {kAll ? problem.n : 1};
  std::vector<std::uint32_t> on_host(part.shape.elements());
  for (int copy = 0; copy < 2; ++copy) context.queue().download(on_host.data(), part);
  context.queue().finish();
}

void idle(const Probe&, const Probe::Buffers&, Context&) {}

/// The probe, without independent items.
struct Unsplit : Probe {
  static constexpr About about{.name = "unsplit", .summary = "total += step * scale", .arithmetic = "u32"};
  Index no_items = 0;
  static constexpr auto split_by = &Unsplit::no_items;
};

void launch_unsplit(const Unsplit& problem, const Probe::Buffers& buffers, Context& context) {
  launch<0>(problem, buffers, context);
}

FAIRSPEED_WORKLOAD(Unsplit);
FAIRSPEED_CONTENDER(Unsplit, "mock/tuned", Tier::tuned, launch_unsplit);

FAIRSPEED_REGISTER(DeviceKind{"mock", [](const DeviceOptions&) { return std::make_unique<MockDevice>(); }});
FAIRSPEED_CONTENDER(Probe, "mock/tuned", Tier::tuned, launch<1>);
FAIRSPEED_CONTENDER(Probe, "mock/coarse", Tier::library, launch<0>, {.arithmetic = "u16"});
FAIRSPEED_CONTENDER(Probe, "mock/breaks-device", Tier::naive, breaks_device);
FAIRSPEED_CONTENDER(Probe, "mock/whole-only", Tier::step, whole_only);
FAIRSPEED_CONTENDER(Probe, "mock/rehearsed", Tier::step, rehearsed);
FAIRSPEED_CONTENDER(Probe, "mock/on-host", Tier::library, on_host);
FAIRSPEED_CONTENDER(Probe, "mock/hides-copies", Tier::library, reads_back<true>);
FAIRSPEED_CONTENDER(Probe, "mock/reads-scalar", Tier::library, reads_back<false>);
FAIRSPEED_CONTENDER(Probe, "mock/slow-rung", Tier::naive, launch<30>);
FAIRSPEED_CONTENDER(Probe, "mock/idle", Tier::library, idle);

}  // namespace
}  // namespace fairspeed::test
