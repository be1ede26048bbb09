// fairspeed-plain-loop WORKLOAD "SETTINGS" CONTENDER cold|warm
// Prints the median seconds of a contender that is called back to back, with nothing of the protocol around
// it. A GPU's time is printed a second time after a traced call, which must have left no overhead behind.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>

#include "common/core/error.hpp"
#include "common/core/random.hpp"
#include "common/core/stopwatch.hpp"
#include "common/data/platform.hpp"

namespace fairspeed {
namespace {

constexpr double kSeconds = 0.25;
constexpr std::size_t kLeastCalls = 9;

/// The case's buffers on the device, with generated inputs.
std::vector<View> load(const Case& problem, Platform& platform, Context& context,
                       std::vector<Allocation>& memory) {
  std::vector<View> host, own;
  for (const BufferSpec& spec : problem.buffers()) {
    const auto on = [&](Device& device) {
      return View{memory.emplace_back(device.allocate(spec.bytes())).get(), 0, spec.dtype, spec.shape};
    };
    host.push_back(on(platform.host()));
    own.push_back(on(context.device()));
  }
  platform.host_queue().execute([&] { problem.generate(host, Random(1)); });
  for (std::size_t i = 0; i < own.size(); ++i) context.queue().upload(own[i], host[i].pointer());
  context.queue().finish();
  return own;
}

double median_seconds(Instance& instance, Views views, Context& context, bool cold) {
  Queue& queue = context.queue();
  std::vector<double> seconds;
  // The first call is not on the loop's clock, since a library may load its kernels then.
  queue.execute([&] { instance.run(views, context); });
  for (const Stopwatch loop; loop.seconds() < kSeconds || seconds.size() < kLeastCalls;) {
    if (cold) queue.evict_caches();
    if (cold && instance.has_own_threads()) {
      // The threads that evicted the caches spin for a while, on the cores that the library's threads need.
      std::this_thread::sleep_for(std::chrono::milliseconds(5));
      instance.wake();
    }
    queue.finish();
    const Stopwatch clock;
    queue.execute([&] { instance.run(views, context); });
    queue.finish();
    seconds.push_back(clock.seconds());
  }
  std::ranges::sort(seconds);
  return seconds[seconds.size() / 2];
}

void time_contender(const std::string& name, const std::string& settings, const std::string& wanted,
                    bool cold) {
  const Registry registry = Registry::with_builtins();
  const Workload& workload = registry.workload(name);
  const auto contenders = registry.contenders(name);
  const auto found = std::ranges::find(contenders, wanted, &Contender::name);
  if (found == contenders.end()) throw InputError(name + " has no contender " + wanted);
  const std::string device = (*found)->device();
  const auto problem = workload.make_case({workload.parse(settings)});

  Platform platform(registry, {});
  const int threads = device == kHostDevice && !(*found)->single_threaded ? platform.cores() : 1;
  Context context(platform.device(device), platform.queue(device, threads), threads);
  std::vector<Allocation> memory;
  const std::vector<View> views = load(*problem, platform, context, memory);
  std::unique_ptr<Instance> instance;
  context.queue().execute([&] { instance = (*found)->set_up(*problem, views, context); });
  std::printf("%.9g\n", median_seconds(*instance, views, context, cold));
  try {
    context.queue().trace([&] { instance->run(views, context); });
  } catch (const Skipped&) {
    return;
  }
  std::printf("%.9g\n", median_seconds(*instance, views, context, cold));
}

}  // namespace
}  // namespace fairspeed

int main(int count, char** words) {
  try {
    if (count != 5) throw fairspeed::InputError("give WORKLOAD \"SETTINGS\" CONTENDER cold|warm");
    fairspeed::time_contender(words[1], words[2], words[3], std::string_view(words[4]) == "cold");
    return 0;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "fairspeed-plain-loop: %s\n", error.what());
    return 2;
  }
}
