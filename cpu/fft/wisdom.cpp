#include "cpu/fft/wisdom.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdlib>

#include "cpu/runtime/roof_kernels.hpp"
#include "cpu/runtime/system_files.hpp"

namespace fairspeed::fft {
namespace {

std::filesystem::path cache_folder() {
  const auto folder = [](const char* variable) {
    const char* const value = std::getenv(variable);
    return std::filesystem::path(value != nullptr ? value : "");
  };
  if (folder("XDG_CACHE_HOME").is_absolute()) return folder("XDG_CACHE_HOME");
  return folder("HOME").is_absolute() ? folder("HOME") / ".cache" : "";
}

/// The nodes of a cluster share a home, and a plan suits only the CPU and the FFTW that measured it.
std::size_t setting_hash(const FftwLibrary& fftw) {
  const std::string about = cpu::read_text("/proc/cpuinfo");
  std::string setting = fmt::format("{} {}", fftw.get<const char>("version"), cpu::simd_target());
  for (const char* key : {"model name", "model", "cache size", "CPU part"}) setting += cpu::field(about, key);
  return std::hash<std::string>()(setting);
}

}  // namespace

Wisdom::Wisdom(const FftwLibrary& fftw, const std::string& problem) : fftw_(fftw) {
  const std::filesystem::path cache = cache_folder();
  if (cache.empty()) return;
  file_ = cache / "fairspeed" / "fftw" / fmt::format("{:016x}-{}.wisdom", setting_hash(fftw), problem);
  fftw.get<int(const char*)>("import_wisdom_from_filename")(file_.c_str());
}

void Wisdom::save() const {
  if (file_.empty()) return;
  std::error_code failed;
  std::filesystem::create_directories(file_.parent_path(), failed);
  std::string draft = file_.string() + ".XXXXXX";
  const int made = mkstemp(draft.data());
  if (made < 0) return;
  close(made);
  const bool written = fftw_.get<int(const char*)>("export_wisdom_to_filename")(draft.c_str()) != 0;
  if (written) std::filesystem::rename(draft, file_, failed);
  if (!written || failed) std::filesystem::remove(draft, failed);
}

}  // namespace fairspeed::fft
