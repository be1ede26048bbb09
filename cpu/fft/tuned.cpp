// planner-inl.hpp has the idea of the tuned kernel.
#include "common/core/typed_contender.hpp"
#include "cpu/fft/schedule.hpp"

namespace fairspeed::fft {
namespace {

class Tuned {
 public:
  Tuned(const Fft& problem, const Fft::Buffers& /*constants*/, Context& context)
      : schedule_((problem.is_double() ? plan_f64 : plan_f32)(problem, context)) {}

  void run(const Fft& /*problem*/, const Fft::Buffers& buffers, Context& /*context*/) const {
    schedule_.run(buffers.signal.data(), buffers.spectrum.data());
  }

 private:
  Schedule schedule_;
};

FAIRSPEED_CONTENDER(Fft, "cpu/tuned", Tier::tuned, with_setup<Tuned>, {.types = Fft::Elements::all()});

}  // namespace
}  // namespace fairspeed::fft
