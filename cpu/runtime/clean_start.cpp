#include "cpu/runtime/clean_start.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <strings.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

namespace fairspeed::cpu {
namespace {

constexpr const char* kOpenmpFunction = "omp_get_max_threads";

std::set<std::string> loaded_by_us;

/// These values ask for what a library does anyway, or for something as fast.
bool is_harmless(const char* value) {
  const auto is = [&](const char* word) { return strcasecmp(value, word) == 0; };
  return std::ranges::any_of(std::array{"", "false", "none", "disabled", "active", "auto", "intel", "gnu"},
                             is);
}

}  // namespace

LoadedEarlier::LoadedEarlier() {
  for (void* const runtime : openmp_runtimes())
    reinterpret_cast<int (*)()>(dlsym(runtime, kOpenmpFunction))();
}

LoadedEarlier::~LoadedEarlier() {
  for (const std::string& path : loaded_libraries()) {
    if (std::ranges::count(paths_, path) == 0) loaded_by_us.insert(path);
  }
}

bool LoadedEarlier::holds(const void* function) const {
  const std::string path = library_of(function);
  return std::ranges::count(paths_, path) > 0 && !loaded_by_us.contains(path);
}

std::string library_of(const void* function) {
  Dl_info found{};
  return dladdr(function, &found) != 0 ? found.dli_fname : "";
}

std::optional<Warning> shared_openmp_warning(const std::string& name, const SharedLibrary& library,
                                             const LoadedEarlier& earlier) {
  const void* function = library.find<const void>(kOpenmpFunction);
  // MKL's dispatching library opens its runtime by name, instead of linking it.
  if (function == nullptr && library.find<const void>("MKL_Set_Threading_Layer") != nullptr) {
    void* const runtime = dlopen("libiomp5.so", RTLD_LAZY | RTLD_NOLOAD);
    if (runtime != nullptr) function = dlsym(runtime, kOpenmpFunction);
  }
  if (!earlier.holds(function)) return std::nullopt;
  return held_back_warning(name + "'s OpenMP runtime",
                           {"OMP_PROC_BIND", "OMP_PLACES", "OMP_THREAD_LIMIT", "OMP_DYNAMIC",
                            "OMP_WAIT_POLICY", "GOMP_CPU_AFFINITY", "GOMP_SPINCOUNT", "KMP_AFFINITY",
                            "KMP_HW_SUBSET", "KMP_LIBRARY", "KMP_ALL_THREADS", "KMP_DEVICE_THREAD_LIMIT"});
}

std::optional<Warning> held_back_warning(const std::string& name, const std::vector<std::string>& variables) {
  std::vector<std::string> settings;
  for (const std::string& variable : variables) {
    const char* const value = std::getenv(variable.c_str());
    if (value != nullptr && !is_harmless(value)) settings.push_back(variable + '=' + value);
  }
  if (settings.empty()) return std::nullopt;
  return Warning{"held-back",
                 fmt::format("{} was loaded by your own code, so it keeps {}; unset that before you start",
                             name, fmt::join(settings, " "))};
}

}  // namespace fairspeed::cpu
