#include "common/core/registry.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <map>
#include <ranges>
#include <tuple>

#include "common/core/environment.hpp"
#include "common/core/error.hpp"
#include "common/core/installation.hpp"
#include "common/core/openmp.hpp"
#include "common/core/plugin.hpp"
#include "common/core/text.hpp"

namespace fairspeed {
namespace {

/// Workload and device names become folder names and prefixes.
void check_plain_name(std::string_view kind, std::string_view name) {
  const auto plain = [](unsigned char c) { return std::isalnum(c) != 0 || c == '_' || c == '-'; };
  if (name.empty() || !std::ranges::all_of(name, plain)) {
    throw InputError(fmt::format("the {} name '{}' may hold only letters, digits, '_' and '-'", kind, name));
  }
}

template <class Entry>
void add_named(std::deque<Entry>& entries, Entry entry, std::string_view kind) {
  check_plain_name(kind, entry.name);
  if (std::ranges::count(entries, entry.name, &Entry::name) > 0) {
    throw InputError(
        fmt::format("the {} '{}' is registered twice; give yours a name of its own", kind, entry.name));
  }
  entries.push_back(std::move(entry));
}

/// The files libfairspeed-SIDE[-WORKLOAD].so, by side. FAIRSPEED_MODULES, if set, lists the only ones to
/// load.
std::map<std::string, std::set<std::filesystem::path>> builtin_modules() {
  const char* const listed = std::getenv("FAIRSPEED_MODULES");
  std::map<std::string, std::set<std::filesystem::path>> sides;
  for (const auto& entry : std::filesystem::directory_iterator(module_directory())) {
    const std::string stem = entry.path().stem();
    if (entry.path().extension() != ".so" || !stem.starts_with("libfairspeed-")) continue;
    const std::string_view name = std::string_view(stem).substr(3);
    if (listed != nullptr && std::ranges::count(split(listed, ' '), name) == 0) continue;
    sides[std::string(split(name, '-')[1])].insert(entry.path());
  }
  return sides;
}

}  // namespace

Registry Registry::with_builtins(const std::vector<std::string>& plugins) {
  Registry registry;
  for (const auto& [side, modules] : builtin_modules()) {
    // A side loads whole or not at all, so that a missing library cannot quietly cost a device some
    // contenders.
    const auto opens = [](const auto& module) { return dlopen(module.c_str(), RTLD_LAZY) != nullptr; };
    if (!std::ranges::all_of(modules, opens)) {
      registry.load_failures_.emplace_back(dlerror());
      continue;
    }
    for (const auto& module : modules) {
      // The readers' module registers nothing.
      if (dlsym(dlopen(module.c_str(), RTLD_LAZY), "fairspeed_plugin") != nullptr) registry.load(module);
    }
  }
  for (const Contender& contender : registry.contenders_) registry.workload(contender.workload);
  for (const Workload& workload : registry.workloads_) registry.built_in_workloads_.insert(workload.name);
  registry.built_in_contenders_ = registry.contenders_.size();

  // A plugin's contenders may come before the workload that hides their built-in namesakes.
  registry.loads_plugins_ = true;
  for (const std::string& plugin : plugins) registry.load(plugin);
  registry.loads_plugins_ = false;
  for (const Contender& contender : registry.contenders_ | std::views::drop(registry.built_in_contenders_)) {
    registry.workload(contender.workload);
    registry.check_new(contender, 0, registry.built_in_contenders_);
  }
  return registry;
}

void Registry::add(DeviceKind device) { add_named(devices_, std::move(device), "device"); }

void Registry::add(Workload workload) {
  if (built_in_workloads_.erase(workload.name) == 0) {
    return add_named(workloads_, std::move(workload), "workload");
  }
  for (Contender& contender : contenders_ | std::views::take(built_in_contenders_)) {
    if (contender.workload == workload.name) contender.workload.clear();
  }
  Workload& hidden = *std::ranges::find(workloads_, workload.name, &Workload::name);
  hidden = std::move(workload);
}

void Registry::add(Contender contender) {
  if (contender.name.size() <= contender.device().size() + 1) {
    throw InputError(fmt::format("the contender name '{}' is not of the form device/name", contender.name));
  }
  check_plain_name("device", contender.device());
  check_new(contender, loads_plugins_ ? built_in_contenders_ : 0, contenders_.size());
  contenders_.push_back(std::move(contender));
}

void Registry::check_new(const Contender& contender, std::size_t first, std::size_t last) const {
  for (std::size_t i = first; i < last; ++i) {
    if (contenders_[i].workload == contender.workload && contenders_[i].name == contender.name) {
      throw InputError(fmt::format("{} of {} is registered twice", contender.name, contender.workload));
    }
  }
}

void Registry::load(const std::filesystem::path& library) {
  const UnboundThread unbound;  // A plugin may bring an OpenMP runtime.
  // Lazy binding lets a plugin of another version load far enough to say so.
  void* handle = dlopen(std::filesystem::absolute(library).c_str(), RTLD_LAZY);
  if (handle == nullptr) throw InputError(fmt::format("cannot load the plugin {}", dlerror()));
  void* entry = dlsym(handle, "fairspeed_plugin");
  if (entry == nullptr) throw InputError(fmt::format("{} is not a fairspeed plugin", library.string()));
  if (!entry_points_.insert(entry).second) return;
  const std::size_t known = contenders_.size();
  const int version = reinterpret_cast<PluginEntry>(entry)(kInterfaceVersion, this);
  if (version != kInterfaceVersion) {
    throw InputError(fmt::format("{} was built for plugin interface {}, and this is {}; rebuild it",
                                 library.string(), version, kInterfaceVersion));
  }
  for (std::size_t i = known; i < contenders_.size(); ++i) govern_openmp(contenders_[i], handle);
}

std::vector<const Workload*> Registry::workloads() const {
  std::vector<const Workload*> all;
  for (const Workload& workload : workloads_) all.push_back(&workload);
  std::ranges::sort(all, {}, &Workload::name);
  return all;
}

const Workload& Registry::workload(std::string_view name) const {
  std::vector<std::string_view> names;
  for (const Workload* workload : workloads()) {
    if (workload->name == name) return *workload;
    names.push_back(workload->name);
  }
  throw InputError(fmt::format("there is no workload '{}'; choose from: {}", name, fmt::join(names, ", ")));
}

std::vector<const Contender*> Registry::contenders(std::string_view workload_name) const {
  std::vector<const Contender*> found;
  for (const Contender& contender : contenders_) {
    if (contender.workload == workload_name) found.push_back(&contender);
  }
  std::ranges::sort(found, {}, [](const Contender* c) {
    return std::tuple(c->device() != kHostDevice, c->device(), c->tier, c->name);
  });
  return found;
}

}  // namespace fairspeed
