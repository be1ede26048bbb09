#include "cpu/runtime/openblas.hpp"

#include <dlfcn.h>
#include <fmt/format.h>
#include <strings.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <initializer_list>
#include <string>

#include "cpu/runtime/clean_start.hpp"
#include "cpu/runtime/roof_kernels.hpp"

namespace fairspeed::cpu {
namespace {

/// A build for one CPU spells its kernel in capitals.
bool is_one_of(std::string_view core, std::initializer_list<const char*> names) {
  return std::ranges::any_of(
      names, [&](const char* name) { return strcasecmp(std::string(core).c_str(), name) == 0; });
}

const char* best_core(std::string_view simd) { return simd == "AVX3" ? "SkylakeX" : "Haswell"; }

std::optional<Warning> old_kernel_in(const SharedLibrary& library) {
  return old_kernel_warning(library.get<const char*()>("openblas_get_corename")(), simd_target());
}

/// OpenBLAS chooses its kernel as it loads, and a file loads only once, so this loads a copy of the file.
/// Where the system forbids that, the result is the library itself.
SharedLibrary load_afresh(const SharedLibrary& library) {
  // It stays open, so that no later copy gets the same path.
  const int copy = memfd_create("libopenblas", MFD_CLOEXEC);
  if (copy < 0) return library;
  const std::string path = fmt::format("/proc/self/fd/{}", copy);
  std::ofstream file(path, std::ios::binary);
  file << std::ifstream(library_of(library.get<const void>("openblas_get_corename")), std::ios::binary)
              .rdbuf();
  file.close();
  // Its own symbols must come before the original's, where those are global. The address sanitizer forbids
  // that.
#ifdef __SANITIZE_ADDRESS__
  constexpr int kFlags = RTLD_LAZY;
#else
  constexpr int kFlags = RTLD_LAZY | RTLD_DEEPBIND;
#endif
  if (file && dlopen(path.c_str(), kFlags) != nullptr) return {"", {path}, ""};
  close(copy);
  return library;
}

struct StartedOpenBlas {
  SharedLibrary library;
  std::optional<Warning> held_back;
};

StartedOpenBlas start_openblas() {
  const UnboundThread unbound;
  const LoadedEarlier earlier;
  const bool steered = !steering_variables().empty();
  SharedLibrary library = [&] {
    const CleanEnvironment clean;
    SharedLibrary found("FAIRSPEED_OPENBLAS", {"libopenblas.so.0"},
                        "install conda-forge's libopenblas or Debian's libopenblas0-pthread");
    if (steered && earlier.holds(found.get<const void>("openblas_get_corename"))) found = load_afresh(found);
    // An OpenMP runtime reads its variables in the first call that has threads.
    BlasWaker(found.get<BlasGemm<float>>("sgemm_"), 2).wake();
    return found;
  }();
  const std::string_view built = library.get<const char*()>("openblas_get_config")();
  if (old_kernel_in(library) && built.find("DYNAMIC_ARCH") != std::string_view::npos) {
    const std::map<std::string, std::string> chosen{{"OPENBLAS_CORETYPE", best_core(simd_target())}};
    const CleanEnvironment clean(chosen);
    library = load_afresh(library);
  }
  return {library, shared_openmp_warning("OpenBLAS", library, earlier)};
}

const StartedOpenBlas& started_openblas() {
  static const StartedOpenBlas once = start_openblas();
  return once;
}

}  // namespace

std::optional<Warning> old_kernel_warning(std::string_view core, std::string_view simd) {
  const bool avx512 = simd == "AVX3";
  if (!avx512 && simd != "AVX2") return std::nullopt;
  if (is_one_of(core, {"SkylakeX", "Cooperlake", "SapphireRapids"})) return std::nullopt;
  if (!avx512 && is_one_of(core, {"Haswell", "Zen", "Excavator"})) return std::nullopt;
  return Warning{
      "old-blas-kernel",
      fmt::format(
          "OpenBLAS runs its {} kernel on a CPU with {}; set FAIRSPEED_OPENBLAS to a build that has {}", core,
          avx512 ? "AVX-512" : "AVX2", best_core(simd))};
}

OpenBlas::OpenBlas(Context& context)
    : library_(started_openblas().library),
      threads_(context.threads()),
      set_threads_(library_.get<void(int)>("openblas_set_num_threads")),
      waker_(library_.get<BlasGemm<float>>("sgemm_"), threads_) {
  // The configuration holds the version and the kernel's name.
  context.uses_library("openblas", library_.get<const char*()>("openblas_get_config")());
  for (const auto& handicap : {old_kernel_in(library_), started_openblas().held_back}) {
    if (handicap) context.warn(handicap->code, handicap->message);
  }
  const UnboundThread unbound;  // Its new threads inherit this one's CPUs.
  use_threads();
}

void OpenBlas::wake() {
  use_threads();
  waker_.wake();
}

}  // namespace fairspeed::cpu
