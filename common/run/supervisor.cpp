#include "common/run/supervisor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "common/core/error.hpp"
#include "common/core/installation.hpp"
#include "common/core/stopwatch.hpp"

namespace fairspeed {
namespace {

constexpr double kLeastTimeout = 60;
// Even one naive thread gets through its buffers faster than this.
constexpr double kSlowestBytesPerSecond = 1e7;
// For what is not a contender's: starting up, generating, reading and saving files.
constexpr double kHarnessTimeout = 3600;
constexpr double kReportInterval = 0.2;
// Lets a profiler that is attached to the worker write its report.
constexpr double kTimeToExit = 30;

double default_timeout(const PlannedCase& planned) {
  double bytes = 0;
  for (const BufferSpec& spec : planned.buffers) bytes += static_cast<double>(spec.bytes());
  return kLeastTimeout + bytes / kSlowestBytesPerSecond;
}

}  // namespace

Supervisor::Supervisor(Experiment experiment, std::optional<double> timeout, std::vector<std::string> command)
    : experiment_(std::move(experiment)), timeout_(timeout), command_(std::move(command)) {
  if (command_.empty()) command_ = {installation_root() / "bin" / "fairspeed-worker"};
}

Supervisor::~Supervisor() { restart(); }

void Supervisor::restart() {
  if (worker_) worker_->stop(kTimeToExit);
  worker_.reset();
}

std::variant<Message, Supervisor::Failure> Supervisor::await(double timeout, const Reporter& report) {
  ChildProcess& worker = worker_.value();
  Activity now{.stage = "starting"};
  for (Stopwatch silence;; report(now)) {
    if (!worker.readable(kReportInterval)) {
      const double limit = now.contender.empty() ? std::max(timeout, kHarnessTimeout) : timeout;
      if (silence.seconds() <= limit) continue;
      return Failure{now, Status::timeout, fmt::format("no answer in {:.3g} s (see --timeout)", limit)};
    }
    std::optional<Message> message = receive_message(worker.socket());
    if (!message) return Failure{now, Status::crashed, worker.stop(kTimeToExit)};
    if (const auto* trouble = std::get_if<Trouble>(&*message)) {
      if (trouble->kind == Trouble::Kind::input) throw InputError(trouble->message);
      if (trouble->kind == Trouble::Kind::memory) throw OutOfMemory(trouble->message);
      return Failure{now, Status::crashed, trouble->message};
    }
    if (!std::holds_alternative<Activity>(*message)) return std::move(*message);
    now = std::get<Activity>(*message);
    silence = {};
  }
}

std::variant<Message, Supervisor::Failure> Supervisor::ask(const Message& request, double timeout,
                                                           const Reporter& report) {
  if (!worker_) {
    worker_.emplace(command_, kWorkerSocket);
    send_message(worker_->socket(), experiment_);
  }
  send_message(worker_->socket(), request);
  try {
    auto answer = await(timeout, report);
    if (std::holds_alternative<Failure>(answer)) worker_.reset();
    return answer;
  } catch (...) {
    worker_.reset();
    throw;
  }
}

Inventory Supervisor::take_inventory(InventoryScope scope) {
  auto answer = ask(scope, kHarnessTimeout, [](const Activity&) {});
  if (const auto* failure = std::get_if<Failure>(&answer)) {
    throw std::runtime_error("the worker could not open the devices: " + failure->reason);
  }
  return std::get<Inventory>(std::get<Message>(answer));
}

Outcome Supervisor::measure(const Job& job, const Reporter& report) {
  Job rest = job;
  while (std::ranges::count(rest.rows, Status::ok, &Measurement::status) > 0) {
    auto answer = ask(rest, timeout_.value_or(default_timeout(job.planned)), report);
    const auto* failure = std::get_if<Failure>(&answer);
    if (failure == nullptr) return std::get<Outcome>(std::get<Message>(answer));
    if (const std::string& stage = failure->during.stage;
        std::ranges::count(kEvidenceStages, stage) > std::ranges::count(rest.given_up, stage)) {
      rest.given_up.push_back(stage);
      continue;
    }
    const std::string reason = fmt::format("{}, while {}", failure->reason, failure->during.stage);
    const std::string& blamed = failure->during.contender;
    for (const Measurement& row : rest.rows) {
      if (row.status != Status::ok || (row.contender != blamed && !blamed.empty())) continue;
      retire(rest.rows, row.contender, failure->status,
             (blamed.empty() ? "the workload failed: " : "") + reason);
    }
  }
  return {.rows = rest.rows};
}

}  // namespace fairspeed
