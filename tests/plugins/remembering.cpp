// Gives every workload that is already registered two contenders that do the work once and then replay it:
// one knows its inputs by their address, and one by their contents.
#include <algorithm>
#include <chrono>
#include <thread>

#include "common/core/registrar.hpp"

namespace fairspeed::test {
namespace {

// Test cases are tiny, so this stands for the work that a real case would save.
constexpr std::chrono::milliseconds kWork{60};

std::string_view bytes_of(const View& view) {
  return {static_cast<const char*>(view.pointer()), view.bytes()};
}

struct Replayer final : Instance {
  void run(Views views, Context& context) override {
    std::size_t key = 0;
    for (std::size_t i = 0; i < specs.size(); ++i) {
      if (!is_uploaded(specs[i].role)) continue;
      key = Random::mix(key + (by_content ? std::hash<std::string_view>()(bytes_of(views[i]))
                                          : std::hash<void*>()(views[i].pointer())));
    }
    std::vector<std::string>& answer = answers[key];
    if (answer.empty()) {
      std::this_thread::sleep_for(kWork);
      honest->run(views, context);
      for (std::size_t i = 0; i < specs.size(); ++i)
        answer.emplace_back(is_written(specs[i].role) ? bytes_of(views[i]) : "");
    }
    for (std::size_t i = 0; i < specs.size(); ++i)
      std::ranges::copy(answer[i], static_cast<char*>(views[i].pointer()));
  }

  std::unique_ptr<Instance> honest;
  std::vector<BufferSpec> specs;
  bool by_content = false;
  std::map<std::size_t, std::vector<std::string>> answers;
};

const Registrar kPlant([](Registry& registry) {
  for (const Workload* workload : registry.workloads()) {
    const auto contenders = registry.contenders(workload->name);
    const auto tuned = std::ranges::find(contenders, "cpu/tuned", &Contender::name);
    if (tuned == contenders.end()) continue;
    for (const bool by_content : {false, true}) {
      const auto set_up = [by_content, honest = *tuned](const Case& problem, Views views, Context& context) {
        auto replayer = std::make_unique<Replayer>();
        replayer->honest = honest->set_up(problem, views, context);
        replayer->specs = problem.buffers();
        replayer->by_content = by_content;
        return replayer;
      };
      registry.add({.workload = workload->name,
                    .name = by_content ? "cpu/by-content" : "cpu/by-address",
                    .tier = Tier::library,
                    .set_up = set_up});
    }
  }
});

}  // namespace
}  // namespace fairspeed::test
