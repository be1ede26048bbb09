// The host as a device. Its queues do their work before they return.
#include "common/core/device.hpp"

#include <map>
#include <utility>

#include "common/core/environment.hpp"
#include "common/core/machine.hpp"
#include "common/core/registrar.hpp"
#include "common/core/stopwatch.hpp"
#include "cpu/runtime/affinity.hpp"
#include "cpu/runtime/description.hpp"
#include "cpu/runtime/limits.hpp"
#include "cpu/runtime/memory.hpp"
#include "cpu/runtime/placement.hpp"
#include "cpu/runtime/rapl.hpp"
#include "cpu/runtime/roof_kernels.hpp"
#include "cpu/runtime/roofs.hpp"
#include "cpu/runtime/team.hpp"

namespace fairspeed::cpu {
namespace {

constexpr const char* kFileRoot = "/";

class HostQueue final : public Queue {
 public:
  /// Contenders run on `team`; copies use `all_cores`.
  HostQueue(Team& team, Team& all_cores, CacheEvictor& evictor)
      : team_(team), all_cores_(all_cores), evictor_(evictor) {}

  void execute(FunctionRef<void()> work) override { team_.execute(work); }
  void finish() override {}

  void upload(const View& to, const void* from) override {
    copy_bytes(all_cores_, to.pointer(), from, to.bytes());
  }
  void download(void* to, const View& from) override {
    copy_bytes(all_cores_, to, from.pointer(), from.bytes());
  }
  void fill(const View& view, std::uint8_t byte) override {
    fill_bytes(all_cores_, view.pointer(), byte, view.bytes());
  }
  void copy(const View& to, const View& from) override { upload(to, from.pointer()); }

  void evict_caches() override { evictor_.evict(); }
  void wake() override {
    team_.on_each_thread([](int) {});
  }

  void mark() override {
    const double now = clock_.seconds();
    if (last_mark_) intervals_.push_back(now - *last_mark_);
    last_mark_ = now;
  }
  std::vector<double> take_intervals() override {
    last_mark_.reset();
    return std::exchange(intervals_, {});
  }

  void* native() override { return team_.arena(); }

 private:
  Team& team_;
  Team& all_cores_;
  CacheEvictor& evictor_;
  Stopwatch clock_;
  std::optional<double> last_mark_;
  std::vector<double> intervals_;
};

class HostDevice final : public Device {
 public:
  explicit HostDevice(const DeviceOptions& options)
      : cpus_(choose_cpus(Topology::host(), kFileRoot, options, affinity())) {}

  void describe(Machine& machine) override {
    machine.cpu = info_;
    machine.cpu.simd = simd_target();
  }
  Roofs measure_roofs() override { return cpu::measure_roofs(all_cores_, team(1), total_cache_bytes(info_)); }

  std::unique_ptr<Queue> make_queue(int threads) override {
    return std::make_unique<HostQueue>(team(threads), all_cores_, evictor_);
  }

  Allocation allocate(std::size_t bytes) override { return allocate_host(all_cores_, bytes); }
  Allocation allocate_pinned(std::size_t bytes) override { return allocate(bytes); }
  std::size_t free_bytes() override { return free_host_bytes(); }

  std::string throttling() override {
    const bool quota = rose(quota_stops_, quota_throttle_count(kFileRoot));
    const bool heat = rose(thermal_events_, thermal_throttle_count(kFileRoot, cpus_));
    if (quota && heat) return "CPU quota, temperature";
    return quota ? "CPU quota" : heat ? "temperature" : "";
  }

  double joules() override { return (rapl_ ? *rapl_ : rapl_.emplace(kFileRoot, sockets_used())).joules(); }

 private:
  static bool rose(Index& last, Index now) { return std::exchange(last, now) < now; }

  std::set<Index> sockets_used() const {
    std::set<Index> used;
    for (const auto& [number, socket] : Topology::host().sockets()) {
      if (!(socket & cpus_).empty()) used.insert(number);
    }
    return used;
  }

  // Queues of one size share a team. Workers linger in an arena after its work ends, so a second arena would
  // start while the threads that evicted the caches still held the cores.
  Team& team(int threads) { return teams_.try_emplace(threads, threads, cpus_).first->second; }

  UnboundThread unbound_;
  CpuSet cpus_;
  Confinement confinement_{cpus_};
  CpuInfo info_ = describe_cpus(Topology::host(), kFileRoot, cpus_);
  std::map<int, Team> teams_;
  Team& all_cores_ = team(info_.cores_usable);
  CacheEvictor evictor_{all_cores_, total_cache_bytes(info_)};
  Index quota_stops_ = quota_throttle_count(kFileRoot);
  Index thermal_events_ = thermal_throttle_count(kFileRoot, cpus_);
  std::optional<Rapl> rapl_;
};

std::unique_ptr<Device> open(const DeviceOptions& options) { return std::make_unique<HostDevice>(options); }

FAIRSPEED_REGISTER(DeviceKind{std::string(kHostDevice), open});

}  // namespace
}  // namespace fairspeed::cpu
