#include "cpu/runtime/mkl.hpp"

#include <dlfcn.h>

#include <array>
#include <string>

#include "common/core/text.hpp"
#include "cpu/runtime/clean_start.hpp"

namespace fairspeed::cpu {
namespace {

// Far longer than any pause between waking MKL and calling it, or within a call.
constexpr int kSpinMilliseconds = 20;

std::string version(const SharedLibrary& library) {
  std::array<char, 256> text{};
  library.get<void(char*, int)>("MKL_Get_Version_String")(text.data(), text.size() - 1);
  return std::string(trim(text.data()));
}

struct StartedMkl {
  SharedLibrary library;
  std::vector<Warning> handicaps;
};

StartedMkl start_mkl() {
  const UnboundThread unbound;
  const LoadedEarlier earlier;
  std::optional<CleanEnvironment> clean(std::in_place);
  StartedMkl mkl{{"FAIRSPEED_MKL", {"libmkl_rt.so.3", "libmkl_rt.so.2"}, "install conda-forge's mkl"}};
  const bool shared = earlier.holds(mkl.library.get<const void>("sgemm_"));
  if (shared) clean.reset();
  // MKL reads its variables in its first calls, and its runtime in the first one that has threads.
  mkl.library.get<int(int)>("MKL_Set_Num_Threads_Local")(2);
  BlasWaker(mkl.library.get<BlasGemm<float>>("sgemm_"), 2).wake();
  clean.reset();

  // Its threads would spin for 200 ms after each call, which every other contender has to wait out.
  if (void* const runtime = dlopen("libiomp5.so", RTLD_LAZY | RTLD_NOLOAD); runtime != nullptr && !shared) {
    if (void* const set = dlsym(runtime, "kmp_set_blocktime"))
      reinterpret_cast<void (*)(int)>(set)(kSpinMilliseconds);
  }
  if (const auto held = shared_openmp_warning("MKL", mkl.library, earlier)) mkl.handicaps.push_back(*held);
  const auto held = held_back_warning("MKL", {"MKL_THREADING_LAYER", "MKL_CBWR", "MKL_ENABLE_INSTRUCTIONS",
                                              "MKL_DEBUG_CPU_TYPE", "MKL_DISABLE_FAST_MM"});
  if (shared && held) mkl.handicaps.push_back(*held);
  return mkl;
}

const StartedMkl& started_mkl() {
  static const StartedMkl once = start_mkl();
  return once;
}

}  // namespace

Mkl::Mkl(Context& context)
    : library_(started_mkl().library),
      threads_(context.threads()),
      set_threads_(library_.get<int(int)>("MKL_Set_Num_Threads_Local")),
      waker_(library_.get<BlasGemm<float>>("sgemm_"), threads_) {
  context.uses_library("mkl", version(library_));
  for (const auto& [code, message] : started_mkl().handicaps) context.warn(code, message);
  const UnboundThread unbound;  // Its new threads inherit this one's CPUs.
  wake();
}

void Mkl::wake() {
  use_threads();
  waker_.wake();
}

}  // namespace fairspeed::cpu
