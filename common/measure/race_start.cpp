#include <algorithm>
#include <limits>
#include <map>

#include "common/core/error.hpp"
#include "common/data/save.hpp"
#include "common/judge/cases.hpp"
#include "common/measure/race.hpp"
#include "common/measure/slow_rungs.hpp"

namespace fairspeed {
namespace {

// A first call pays for loading its code, and on a GPU maybe for compiling it. Only one that takes longer
// than this is slow in itself.
constexpr double kLongestCpuWarmUp = 0.05;
constexpr double kLongestGpuWarmUp = 10;
// A rung that is this many times slower than a tuned row cannot set a speedup.
constexpr double kFarBehind = 2;
// Such a rung is timed once if a call takes this long.
constexpr double kSlowCall = 0.05;
// So is any other contender, at these.
constexpr double kLibraryFarBehind = 8;
constexpr double kSlowLibraryCall = 0.3;

class Start {
 public:
  explicit Start(Race& race) : race_(race), experiment_(race.job.experiment) {}

  /// Tuned rows go first, since they tell which rungs are far behind.
  void run() {
    std::vector<Lane*> order;
    for (Lane& lane : race_.lanes) order.push_back(&lane);
    std::ranges::stable_partition(order, [](const Lane* lane) { return is_tuned_or_library(*lane->row); });
    const Lane* previous = nullptr;
    for (Lane* lane : order) {
      race_.fraction += kPilotStarts / static_cast<double>(order.size());
      race_.attempt(*lane, "setting up", [&] { set_up(*lane, previous); });
      race_.attempt(*lane, "verifying", [&] { first_calls(*lane); });
      save(*lane);
      previous = lane;
    }
  }

 private:
  static bool is_textbook(const Lane& lane) { return lane.row->tier <= Tier::threaded; }

  void set_up(Lane& lane, const Lane* previous) {
    Measurement& row = *lane.row;
    const bool shares = previous != nullptr && previous->contender == lane.contender && !lane.on_host();
    if (shares && far_behind_ == lane.contender) throw Skipped(std::string(kSlowRung));
    lane.trial = shares && previous->trial ? previous->trial
                                           : std::make_shared<Trial>(race_.workspace, *lane.contender,
                                                                     row.threads, choose_part(lane));
    row.setup_seconds = lane.trial->setup_seconds();
    row.build_seconds = lane.trial->context().build_seconds();
    if (!experiment_.once) lane.trial->tune(race_.conditions_of(lane));
    lane.trial->mode(row.transfer).describe(row);
    row.constant_upload_seconds = race_.workspace.constant_upload_seconds(row.device);
  }

  std::shared_ptr<const Case> choose_part(const Lane& lane) {
    Workspace& workspace = race_.workspace;
    const std::shared_ptr<const Case>& whole = workspace.problem();
    if (!is_textbook(lane) || !lane.on_host() || experiment_.once) return whole;
    Measurement& row = *lane.row;
    const Index items = choose_slice(whole->slice_items(), row.threads, experiment_.budget, [&](Index n) {
      Trial trial(workspace, *lane.contender, row.threads, whole->slice(n));
      return trial.sample({}, workspace.inputs().first()).seconds;
    });
    if (items == whole->slice_items()) return whole;
    row.sliced = true;
    row.slice_fraction = static_cast<double>(items) / static_cast<double>(whole->slice_items());
    return whole->slice(items);
  }

  /// The warm-up, which is the only sample of a row that can afford no other.
  void first_calls(Lane& lane) {
    Measurement& row = *lane.row;
    double seconds = race_.take_turn(lane, true);
    const bool too_slow = is_textbook(lane) && !row.sliced && overruns(seconds, experiment_.budget) &&
                          seconds > (lane.on_host() ? kLongestCpuWarmUp : kLongestGpuWarmUp);
    row.ran_once = experiment_.once || too_slow;
    // A second call tells a slow rung from a slow start. Choosing a slice has made such calls already.
    const bool compared = row.transfer == kResident && in_case_arithmetic(row);
    if (!row.ran_once && !row.sliced && compared && lane.ok()) {
      seconds = std::min(seconds, race_.take_turn(lane, true));
    }
    double& best = best_tuned_.try_emplace(row.device, std::numeric_limits<double>::infinity()).first->second;
    if (compared && lane.ok() && is_tuned_or_library(row)) best = std::min(best, seconds);
    if (compared && !experiment_.once && is_rung(lane) && seconds > kFarBehind * best) {
      far_behind_ = lane.contender;
      row.ran_once |= seconds * row.slice_fraction > kSlowCall;
    }
    row.ran_once |= compared && seconds > kSlowLibraryCall && seconds > kLibraryFarBehind * best;
    if (row.ran_once) row.seconds = {seconds};
  }

  /// A user's own contender is a `step` unless they say otherwise, and gets every row that they ask for.
  static bool is_rung(const Lane& lane) {
    return is_textbook(lane) || (lane.row->tier == Tier::step && lane.trial->caller().keeps_to_queue());
  }

  void save(Lane& lane) {
    const Measurement& row = *lane.row;
    if (race_.job.save.empty() || saved_ || !lane.ok() || row.sliced || !in_case_arithmetic(row)) return;
    race_.announce("saving");
    save_outputs(race_.job.save, race_.workspace.specs(), lane.trial->answer(row.transfer));
    race_.workspace.problem()->save(lane.trial->answer(row.transfer), race_.job.save);
    saved_ = true;
  }

  Race& race_;
  const Experiment& experiment_;
  std::map<std::string, double> best_tuned_;  ///< By device, with copies excluded.
  const Contender* far_behind_ = nullptr;     ///< The last rung that was.
  bool saved_ = false;
};

}  // namespace

void start_rows(Race& race) { Start(race).run(); }

}  // namespace fairspeed
