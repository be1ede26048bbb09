#include "common/core/environment.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdlib>
#include <filesystem>
#include <string_view>

namespace fairspeed {
namespace {

bool is_steering(std::string_view name) {
  constexpr std::array kPrefixes{"OMP_",  "GOMP_",     "KMP_",  "LIBOMP_", "MKL_",    "OPENBLAS_",
                                 "GOTO_", "GOTOBLAS_", "BLIS_", "TBB_",    "ONEDNN_", "DNNL_"};
  return name.ends_with("_NUM_THREADS") ||
         std::ranges::any_of(kPrefixes, [&](const char* prefix) { return name.starts_with(prefix); });
}

void replace_steering_variables(const std::map<std::string, std::string>& variables) {
  for (const auto& [name, value] : steering_variables()) unsetenv(name.c_str());
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
}

/// A bit for each CPU, as the kernel takes it.
using AffinityMask = std::vector<unsigned long>;
constexpr std::size_t kMaskWordBits = sizeof(unsigned long) * CHAR_BIT;
constexpr std::size_t kMaskWords = 8192 / kMaskWordBits;

AffinityMask own_affinity() {
  AffinityMask mask(kMaskWords);
  sched_getaffinity(0, kMaskWords * sizeof(unsigned long), reinterpret_cast<cpu_set_t*>(mask.data()));
  return mask;
}

/// A mask that the kernel refuses leaves the thread as it was.
void set_own_affinity(const AffinityMask& mask) {
  sched_setaffinity(0, kMaskWords * sizeof(unsigned long), reinterpret_cast<const cpu_set_t*>(mask.data()));
}

std::vector<AffinityMask> openmp_places(void* runtime) {
  auto* const count = reinterpret_cast<int (*)()>(dlsym(runtime, "omp_get_num_places"));
  auto* const size = reinterpret_cast<int (*)(int)>(dlsym(runtime, "omp_get_place_num_procs"));
  auto* const list = reinterpret_cast<void (*)(int, int*)>(dlsym(runtime, "omp_get_place_proc_ids"));
  if (count == nullptr || size == nullptr || list == nullptr) return {};
  std::vector<AffinityMask> places(count(), AffinityMask(kMaskWords));
  for (int place = 0; place < std::ssize(places); ++place) {
    std::vector<int> cpus(size(place));
    list(place, cpus.data());
    for (const int cpu : cpus) places[place].at(cpu / kMaskWordBits) |= 1UL << cpu % kMaskWordBits;
  }
  return places;
}

}  // namespace

std::map<std::string, std::string> steering_variables() {
  std::map<std::string, std::string> found;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view setting = *entry;
    const std::size_t equals = setting.find('=');
    if (equals == std::string_view::npos || !is_steering(setting.substr(0, equals))) continue;
    found.emplace(setting.substr(0, equals), setting.substr(equals + 1));
  }
  return found;
}

CleanEnvironment::CleanEnvironment(const std::map<std::string, std::string>& instead) {
  replace_steering_variables(instead);
}

CleanEnvironment::~CleanEnvironment() { replace_steering_variables(hidden_); }

std::vector<std::string> loaded_libraries() {
  std::vector<std::string> paths;
  dl_iterate_phdr(
      [](dl_phdr_info* library, std::size_t /*size*/, void* list) {
        if (*library->dlpi_name != '\0')
          static_cast<std::vector<std::string>*>(list)->emplace_back(library->dlpi_name);
        return 0;
      },
      &paths);
  return paths;
}

std::vector<void*> openmp_runtimes() {
  std::vector<void*> runtimes;
  for (const std::filesystem::path path : loaded_libraries()) {
    const std::string name = path.filename();
    if (!name.starts_with("libgomp") && !name.starts_with("libomp") && !name.starts_with("libiomp")) continue;
    void* const handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD);
    if (handle != nullptr && dlsym(handle, "omp_get_max_threads") != nullptr) runtimes.push_back(handle);
  }
  return runtimes;
}

UnboundThread::UnboundThread() : before_(own_affinity()) {
  constexpr std::array kBinding{"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY"};
  if (std::ranges::none_of(kBinding, [](const char* name) { return std::getenv(name) != nullptr; })) return;
  AffinityMask all = before_;
  for (void* const runtime : openmp_runtimes()) {
    const std::vector<AffinityMask> places = openmp_places(runtime);
    if (std::ranges::count(places, before_) == 0) continue;
    for (const AffinityMask& place : places) std::ranges::transform(all, place, all.begin(), std::bit_or());
  }
  // Even if nothing was added: being asked may have started a runtime, which then bound this thread.
  set_own_affinity(all);
}

UnboundThread::~UnboundThread() {
  if (own_affinity() != before_) set_own_affinity(before_);
}

}  // namespace fairspeed
