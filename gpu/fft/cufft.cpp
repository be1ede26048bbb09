// cuFFT, with one plan for the whole batch.
#include <cufft.h>
#include <fmt/format.h>

#include <algorithm>
#include <vector>

#include "common/core/typed_contender.hpp"
#include "gpu/runtime/cuda.hpp"
#include "workloads/fft/fft.hpp"

namespace fairspeed::fft {
namespace {

void check(cufftResult status, const char* what) {
  if (status != CUFFT_SUCCESS) {
    throw std::runtime_error(fmt::format("{}: cuFFT error {}", what, static_cast<int>(status)));
  }
}

struct Plan {
  Plan() { check(cufftCreate(&handle), "cufftCreate"); }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;
  ~Plan() { cufftDestroy(handle); }

  cufftHandle handle = 0;
};

class Cufft {
 public:
  Cufft(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context) {
    int version = 0;
    check(cufftGetVersion(&version), "cufftGetVersion");
    context.uses_library("cufft", fmt::format("{}.{}.{}", version / 1000, version / 100 % 10, version % 100));

    std::vector<long long> extents(problem.extents.begin(), problem.extents.end());
    extents.erase(std::remove(extents.begin(), extents.end() - 1, 1), extents.end() - 1);
    const cufftType type = problem.is_real() ? (problem.is_double() ? CUFFT_D2Z : CUFFT_R2C)
                                             : (problem.is_double() ? CUFFT_Z2Z : CUFFT_C2C);
    std::size_t work_bytes = 0;
    check(cufftMakePlanMany64(plan_.handle, static_cast<int>(extents.size()), extents.data(), nullptr, 1,
                              problem.rows() * problem.n, nullptr, 1, problem.rows() * problem.bins(), type,
                              problem.batch, &work_bytes),
          "cufftMakePlanMany64");
    check(cufftSetStream(plan_.handle, cuda::stream(context)), "cufftSetStream");
  }

  void run(const Fft& problem, const Fft::Buffers& buffers, Context& /*context*/) const {
    // A forward transform out of place leaves its input alone.
    check(execute(problem, const_cast<Complex*>(buffers.signal.data()), buffers.spectrum.data()),
          "cufftExec");
  }

 private:
  cufftResult execute(const Fft& problem, void* in, void* out) const {
    auto* narrow = static_cast<cufftComplex*>(out);
    auto* wide = static_cast<cufftDoubleComplex*>(out);
    switch (problem.element()) {
      case DType::f32:
        return cufftExecR2C(plan_.handle, static_cast<cufftReal*>(in), narrow);
      case DType::f64:
        return cufftExecD2Z(plan_.handle, static_cast<cufftDoubleReal*>(in), wide);
      case DType::c128:
        return cufftExecZ2Z(plan_.handle, static_cast<cufftDoubleComplex*>(in), wide, CUFFT_FORWARD);
      default:
        return cufftExecC2C(plan_.handle, static_cast<cufftComplex*>(in), narrow, CUFFT_FORWARD);
    }
  }

  Plan plan_;
};

FAIRSPEED_CONTENDER(Fft, "cuda/cufft", Tier::library, with_setup<Cufft>, {.types = Fft::Elements::all()});

}  // namespace
}  // namespace fairspeed::fft
