#pragma once

#include <deque>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "common/core/contender.hpp"
#include "common/core/device.hpp"
#include "common/core/workload.hpp"

namespace fairspeed {

/// Every known device, workload and contender. References into it stay valid as it grows.
/// Adding a duplicate or malformed name throws InputError. But a user's workload hides the built-in one of
/// its name, with that one's contenders, so that a new built-in workload breaks nobody's own.
class Registry {
 public:
  /// A registry with the built-in modules and then the given plugins.
  static Registry with_builtins(const std::vector<std::string>& plugins = {});

  void add(DeviceKind device);
  void add(Workload workload);
  void add(Contender contender);
  /// Throws InputError if the file is not a plugin of this interface version. Plugins are never unloaded.
  void load(const std::filesystem::path& library);

  const std::deque<DeviceKind>& devices() const { return devices_; }
  /// By name.
  std::vector<const Workload*> workloads() const;
  /// Throws InputError, listing the known names.
  const Workload& workload(std::string_view name) const;
  /// The CPU's first; then by device, tier and name.
  std::vector<const Contender*> contenders(std::string_view workload_name) const;

  /// Why each built-in module that failed to load did so, as where CUDA's libraries are not installed.
  const std::vector<std::string>& load_failures() const { return load_failures_; }

 private:
  /// Throws InputError if one of the contenders in [first, last) has the same workload and name.
  void check_new(const Contender& contender, std::size_t first, std::size_t last) const;

  std::deque<DeviceKind> devices_;
  std::deque<Workload> workloads_;
  std::deque<Contender> contenders_;
  std::set<std::string> built_in_workloads_;  ///< Those that are not hidden.
  std::size_t built_in_contenders_ = 0;       ///< They come first. A hidden one has no workload.
  bool loads_plugins_ = false;
  std::set<void*> entry_points_;
  std::vector<std::string> load_failures_;
};

}  // namespace fairspeed
