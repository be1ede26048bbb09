#include "common/judge/limit.hpp"

#include <algorithm>

#include "common/judge/cases.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

constexpr const char* kArithmeticLimit = "arithmetic";
constexpr const char* kSpecialLimit = "special-functions";
constexpr const char* kLinkLimit = "link";

// With less than this, removing the resource's cost altogether would not double the speed.
constexpr double kNear = 0.5;
// A row this far past a roof has found a way round it, such as a cache.
constexpr double kPast = 1.25;
// A smaller table lies in the inner caches, and a larger one mostly outside the last.
constexpr double kLeastRandomBytes = 1 << 20;
constexpr double kMostCachedBytes = 32 << 20;

/// The least times that the roofs of a row's device, or of its threads, allow.
class Floors {
 public:
  Floors(const Measurement& row, const Roofs& roofs) : row_(row), roofs_(roofs) {}

  /// 0 for a roof that was not measured.
  double seconds(double count, const std::string& name) const {
    double rate = roof(name);
    if (const double one = roof(name + kOfOneThread); one > 0) rate = std::min(rate, one * row_.threads);
    return rate > 0 ? count / rate : 0;
  }

  double random_access() const {
    const Work& work = row_.work;
    if (work.random_bytes < kLeastRandomBytes) return 0;
    return seconds(work.random_reads, work.random_bytes > kMostCachedBytes ? kRandom : kRandomCached);
  }

  double latency() const {
    if (row_.device == kHostDevice && row_.threads == 1) return 0;
    double launches = 0;
    for (const KernelInfo& kernel : row_.kernels) launches += kernel.launches;
    // The device's own events do not see the wait for the first launch.
    const double first = row_.transfer == kResident ? seconds(1, kLaunch) : 0;
    return first + seconds(std::max(launches - 1, row_.work.barriers), kBarrier);
  }

 private:
  double roof(const std::string& name) const {
    const auto found = roofs_.find(name);
    return found == roofs_.end() ? 0 : found->second;
  }

  const Measurement& row_;
  const Roofs& roofs_;
};

void add_kernel_shares(Limit& limit, const Measurement& row, const Roofs& roofs, double seconds) {
  const Floors floors(row, roofs);
  const Work& work = row.work;
  const auto add = [&](const char* name, double least) {
    if (least > 0 && seconds > 0) limit.shares[name] = least / seconds;
  };
  add(kArithmeticLimit, floors.seconds(work.flops, row.arithmetic));
  add(kSpecialLimit,
      floors.seconds(work.transcendentals, kTranscendental) + floors.seconds(work.roots, kRoot));
  add("bandwidth", floors.seconds(work.bytes, kBandwidth));
  add("random-access", floors.random_access());
  add("latency", floors.latency());
}

std::string nearest(const std::map<std::string, double>& shares, bool on_cpu) {
  // A CPU computes special functions with its multiply-add units, so the two loads add up.
  const auto shares_units = [&](const std::string& name) {
    return on_cpu && (name == kArithmeticLimit || name == kSpecialLimit);
  };
  double together = 0;
  for (const auto& [name, share] : shares) together += shares_units(name) ? share : 0;

  std::string found(kUnknownLimit);
  std::pair most{kNear, 0.0};
  for (const auto& [name, share] : shares) {
    const std::pair load{shares_units(name) ? together : share, share};
    if (share > kPast || load < most) continue;
    found = name;
    most = load;
  }
  return found;
}

}  // namespace

std::optional<Limit> limit_of(const Measurement& row, const Machine& machine) {
  // The work of a whole program is unknown.
  if (!has_time(row) || row.program) return std::nullopt;
  Limit limit{std::string(kUnknownLimit)};
  double seconds = median(row.seconds);
  if (row.transfer != kResident) {
    if (!row.overlap && !row.phases) return limit;
    const double copies = row.overlap ? row.overlap->bare_seconds : row.phases->upload + row.phases->download;
    limit.shares[kLinkLimit] = copies / seconds;
    if (copies / seconds >= kNear) return Limit{kLinkLimit, limit.shares};
    if (row.phases) seconds = row.phases->kernel;
  }
  if (const auto roofs = machine.roofs.find(row.device);
      roofs != machine.roofs.end() && row.machine.empty()) {
    add_kernel_shares(limit, row, roofs->second, seconds);
  }
  limit.name = nearest(limit.shares, !is_on_gpu(row));
  return limit;
}

}  // namespace fairspeed
