#include "common/measure/lead_up.hpp"

#include <algorithm>

#include "common/call/quiet.hpp"

namespace fairspeed {
namespace {

// Cold host code adds up to 0.2 ms to a launch, which is nothing to a longer call.
constexpr double kLongestRehearsedLaunch = 0.05;
constexpr double kLongestRehearsedGuest = 0.005;
// One call brings the code back, and a few more train the branch predictors.
constexpr double kMostRehearsals = 10;
constexpr double kEnoughRehearsal = 0.001;
constexpr std::size_t kMostFlushedBytes = std::size_t{4} << 20;
constexpr std::size_t kLineBytes = 64;
// Up to here the host device copies and fills on the calling thread.
constexpr std::size_t kMostSerialBytes = std::size_t{256} << 10;

std::size_t bytes_of(const Route& route, bool (*counts)(Role)) {
  std::size_t bytes = 0;
  for (const BufferSpec& spec : route.specs) bytes += counts(spec.role) ? spec.bytes() : 0;
  return bytes;
}

void flush_from_caches(const View& view) {
  for (std::size_t offset = 0; offset < view.bytes(); offset += kLineBytes) {
    const std::byte* line = static_cast<const std::byte*>(view.pointer()) + offset;
#ifdef __x86_64__
    __builtin_ia32_clflush(line);
#else
    asm volatile("dc civac, %0" : : "r"(line) : "memory");
#endif
  }
}

/// Calls on the inputs that are loaded, and leaves the buffers as it found them.
void rehearse(const Route& route, const InputSet& loaded, double call_seconds) {
  const double calls =
      call_seconds > 0 ? std::clamp(kEnoughRehearsal / call_seconds, 1.0, kMostRehearsals) : 1;
  for (int call = 1; call <= calls; ++call) {
    route.caller.prepare();
    route.caller.call();
    route.queue.finish();
    route.caller.discard();
    route.restore(loaded, Restore::written);
  }
}

bool lead_up_on_host(const Route& route, const LeadUp& plan) {
  Queue& all_cores = route.platform().host_queue();
  // The threads that do the work below may stay awake only if the contender is about to use all of them.
  const auto settle = [&] {
    return (!route.caller.has_own_threads() && &route.queue == &all_cores) || wait_until_quiet();
  };
  // Evicting the data also evicts the code, and an interpreter has far more of that than a kernel.
  const bool has_much_code = !route.caller.keeps_to_queue() && plan.least_seconds > 0 &&
                             plan.least_seconds < kLongestRehearsedGuest &&
                             bytes_of(route, [](Role) { return true; }) <= kMostFlushedBytes;
  bool quiet = wait_until_quiet();
  route.restore(plan.inputs);
  if (plan.cold) all_cores.evict_caches();
  quiet = quiet && settle();
  if (plan.cold && !has_much_code) return quiet;

  rehearse(route, plan.inputs, plan.least_seconds);
  if (bytes_of(route, is_written) > kMostSerialBytes) quiet = quiet && settle();
  if (plan.cold) std::ranges::for_each(route.resident, flush_from_caches);
  return quiet;
}

bool lead_up_on_gpu(const Route& route, Mode& mode, const LeadUp& plan) {
  bool quiet = wait_until_quiet();
  if (mode.uses_host()) {
    route.workspace.restore(std::string(kHostDevice), mode.host(), plan.inputs);
    if (plan.cold) route.platform().host_queue().evict_caches();
    quiet = quiet && wait_until_quiet();
  }
  // Nothing from here on sleeps, or the launch code would be cold again.
  if (!plan.cold || (plan.least_seconds > 0 && plan.least_seconds < kLongestRehearsedLaunch)) {
    route.restore(plan.cold ? plan.previous : plan.inputs);
    rehearse(route, plan.cold ? plan.previous : plan.inputs, plan.least_seconds);
  }
  if (plan.cold) route.restore(plan.inputs, mode.uses_host() ? Restore::written : Restore::all);
  mode.prepare();
  if (plan.cold) route.queue.evict_caches();
  return quiet;
}

}  // namespace

bool lead_up(const Route& route, Mode& mode, const LeadUp& plan) {
  route.queue.take_intervals();  // Forgets the marks of a contender that threw part-way.
  const bool quiet = route.on_host() ? lead_up_on_host(route, plan) : lead_up_on_gpu(route, mode, plan);
  route.caller.prepare();
  mode.prime();
  route.caller.wake();
  route.queue.finish();
  return quiet;
}

}  // namespace fairspeed
