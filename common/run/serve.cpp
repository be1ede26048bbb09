#include "common/run/serve.hpp"

#include <sys/prctl.h>

#include <csignal>
#include <cstdio>

#include "common/core/error.hpp"
#include "common/run/channel.hpp"

namespace fairspeed {
namespace {

void reply(const Message& message) { send_message(kWorkerSocket, message); }

void answer_requests(const Registry& registry, const Experiment& experiment) {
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

int serve_supervisor(const std::function<Registry(const Experiment&)>& make_registry) {
  // Ctrl-C reaches the whole process group, and must not look like a contender's crash.
  std::signal(SIGINT, SIG_IGN);
  // Nor must a limit on the size of the files that `--save` writes.
  std::signal(SIGXFSZ, SIG_IGN);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  try {
    const std::optional<Message> first = receive_message(kWorkerSocket);
    if (!first) {
      std::fputs("fairspeed-worker is started by `fairspeed run`\n", stderr);
      return 2;
    }
    const auto& experiment = std::get<Experiment>(*first);
    answer_requests(make_registry(experiment), experiment);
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

}  // namespace fairspeed
