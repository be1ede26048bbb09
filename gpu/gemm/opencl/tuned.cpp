#include "common/core/typed_contender.hpp"
#include "gpu/runtime/opencl.hpp"
#include "workloads/gemm/gemm.hpp"

namespace fairspeed::gemm {
namespace {

constexpr const char* kSource =
#include "gpu/gemm/opencl/tuned.cl.inc"
    ;

constexpr Index kSideOfQuad = 64;

/// 8 x 8 sums an item, unless they are doubles or such large squares would leave compute units idle.
Index quads_for(const Gemm& problem, Queue& queue) {
  const Index squares =
      problem.batch * ceil_div(problem.m, 2 * kSideOfQuad) * ceil_div(problem.n, 2 * kSideOfQuad);
  return problem.element() == DType::f32 &&
                 squares >= opencl::property<cl_uint>(queue, CL_DEVICE_MAX_COMPUTE_UNITS)
             ? 2
             : 1;
}

opencl::Kernel kernel_for(const Gemm& problem, Index quads, Context& context) {
  const bool f64 = problem.element() == DType::f64;
  if (f64 && !opencl::has_f64(context.queue())) throw Skipped("the device has no double precision");
  const bool aligned = problem.n % 4 == 0 && problem.k % 4 == 0;
  return opencl::build(context, kSource, {{"F64", f64}, {"QUADS", quads}, {"ALIGNED", aligned}})
      .kernel("multiply");
}

class Tuned {
 public:
  Tuned(const Gemm& problem, const Gemm::Buffers& /*constants*/, Context& context)
      : quads_(quads_for(problem, context.queue())), multiply_(kernel_for(problem, quads_, context)) {}

  void run(const Gemm& problem, const Gemm::Buffers& buffers, Context& context) const {
    const Index side = quads_ * kSideOfQuad;
    multiply_.launch(context.queue(), problem.batch * ceil_div(problem.m, side) * ceil_div(problem.n, side),
                     problem.m, problem.n, problem.k, buffers.a, buffers.b, buffers.c);
  }

 private:
  Index quads_;
  opencl::Kernel multiply_;
};

FAIRSPEED_CONTENDER(Gemm, "opencl/tuned", Tier::tuned, with_setup<Tuned>, {.types = Reals::all()});

}  // namespace
}  // namespace fairspeed::gemm
