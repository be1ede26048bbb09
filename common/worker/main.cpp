// fairspeed-worker: the process in which contenders run, so that a crash costs only that contender's rows.
#include <sys/prctl.h>

#include <csignal>
#include <cstdio>

#include "common/core/error.hpp"
#include "common/run/channel.hpp"

namespace fairspeed {
namespace {

void reply(const Message& message) { send_message(kWorkerSocket, message); }

void serve(const Experiment& experiment) {
  const Registry registry = Registry::with_builtins(experiment.plugins);
  LocalExecutor executor(registry, experiment);
  while (const std::optional<Message> request = receive_message(kWorkerSocket)) {
    if (const auto* job = std::get_if<Job>(&*request)) {
      reply(executor.measure(*job, reply));
    } else {
      reply(executor.take_inventory(std::get<InventoryScope>(*request)));
    }
  }
}

}  // namespace
}  // namespace fairspeed

int main() {
  using namespace fairspeed;
  // Ctrl-C reaches the whole process group, and must not look like a contender's crash.
  std::signal(SIGINT, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    const std::optional<Message> experiment = receive_message(kWorkerSocket);
    if (!experiment) {
      std::fputs("fairspeed-worker is started by `fairspeed run`\n", stderr);
      return 2;
    }
    serve(std::get<Experiment>(*experiment));
    return 0;
  } catch (const InputError& error) {
    reply(Trouble{Trouble::Kind::input, error.what()});
  } catch (const OutOfMemory& error) {
    reply(Trouble{Trouble::Kind::memory, error.what()});
  } catch (const std::exception& error) {
    reply(Trouble{Trouble::Kind::failure, error.what()});
  }
  return 1;
}
