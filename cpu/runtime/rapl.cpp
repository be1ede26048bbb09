#include "cpu/runtime/rapl.hpp"

#include <cstdlib>
#include <string>
#include <utility>

#include "common/core/error.hpp"
#include "cpu/runtime/system_files.hpp"

namespace fairspeed::cpu {
namespace {

namespace fs = std::filesystem;

// AMD's counters have this name too. Those called intel-rapl-mmio repeat them.
constexpr std::string_view kZone = "intel-rapl:";
constexpr std::string_view kPackage = "package-";

/// "intel-rapl:0" is a package, and "intel-rapl:0:1" a part of it. Memory is the one part that it leaves out.
bool counts(const fs::path& zone, const std::set<Index>& packages) {
  const std::string id = zone.filename();
  if (!id.starts_with(kZone)) return false;
  const std::string top = id.substr(0, id.find(':', kZone.size()));
  const std::string package = read_text(zone.parent_path() / top / "name");
  return package.starts_with(kPackage) &&
         packages.contains(leading_integer(package.substr(kPackage.size())).value_or(-1)) &&
         (id == top || read_text(zone / "name") == "dram");
}

Index read_counter(const fs::path& file) {
  if (const auto microjoules = read_integer(file)) return *microjoules;
  throw Skipped(file.string() + " cannot be read, as by default only root may");
}

}  // namespace

Rapl::Rapl(const fs::path& root, const std::set<Index>& packages) {
  const char* const chosen = std::getenv("FAIRSPEED_POWERCAP");
  const fs::path folder = chosen != nullptr ? fs::path(chosen) : root / "sys/class/powercap";
  std::error_code absent;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, absent)) {
    const fs::path& zone = entry.path();
    if (!counts(zone, packages)) continue;
    const fs::path counter = zone / "energy_uj";
    zones_.push_back(
        {counter, read_integer(zone / "max_energy_range_uj").value_or(0), read_counter(counter)});
  }
  if (zones_.empty()) throw Skipped("there is no RAPL counter in " + folder.string());
}

double Rapl::joules() {
  for (Zone& zone : zones_) {
    const Index now = read_counter(zone.counter);
    const Index rise = now - std::exchange(zone.last, now);
    microjoules_ += rise < 0 ? rise + zone.range : rise;
  }
  return static_cast<double>(microjoules_) * 1e-6;
}

}  // namespace fairspeed::cpu
