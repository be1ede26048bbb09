#include "common/run/repeats.hpp"

#include <algorithm>

#include "common/measure/clocks.hpp"
#include "common/stats/statistics.hpp"

namespace fairspeed {
namespace {

template <class T>
void append(std::vector<T>& all, const std::vector<T>& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// One row, from what each process made of it.
Measurement join(const std::vector<Measurement>& takes) {
  if (takes.back().status != Status::ok) return takes.back();
  Measurement row = takes.front();
  for (const Measurement& take : std::span(takes).subspan(1)) {
    append(row.seconds, take.seconds);
    append(row.process_samples, take.process_samples);
    append(row.pilot_seconds, take.pilot_seconds);
    append(row.fresh_seconds, take.fresh_seconds);
    row.remembers |= take.remembers;
    row.busy_cores = std::max(row.busy_cores, take.busy_cores);
    if (row.host_load && take.host_load) {
      row.host_load = {std::max(row.host_load->other_cores, take.host_load->other_cores),
                       std::max(row.host_load->slowdown, take.host_load->slowdown)};
    }
    row.sliced |= take.sliced;
    row.ran_once |= take.ran_once;
    row.slice_fraction = std::min(row.slice_fraction, take.slice_fraction);
    row.error = std::max(row.error, take.error);
    keep_worst(row.clocks, take.clocks);
    for (const Warning& warning : take.warnings) add_warning(row, warning);
  }
  for (const auto field :
       {&Measurement::setup_seconds, &Measurement::build_seconds, &Measurement::constant_upload_seconds}) {
    std::vector<double> seconds(takes.size());
    std::ranges::transform(takes, seconds.begin(), field);
    row.*field = median(seconds);
  }
  return row;
}

}  // namespace

Outcome measure_repeatedly(Executor& executor, Job job, const Reporter& report) {
  const int repeats = job.experiment.repeats;
  Outcome joined;
  std::vector<std::vector<Measurement>> takes(job.rows.size());
  for (job.repeat = 0; job.repeat < repeats; ++job.repeat) {
    if (job.repeat > 0) executor.restart();
    Outcome outcome = executor.measure(job, [&](Activity now) {
      now.fraction = (job.repeat + now.fraction) / repeats;
      report(now);
    });
    joined.libraries.merge(outcome.libraries);
    for (std::size_t i = 0; i < takes.size(); ++i) {
      takes[i].push_back(outcome.rows[i]);
      if (outcome.rows[i].status != Status::ok) job.rows[i] = outcome.rows[i];
    }
    job.save.clear();
  }
  for (const auto& row_takes : takes) joined.rows.push_back(join(row_takes));
  return joined;
}

}  // namespace fairspeed
