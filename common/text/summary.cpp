// The answer: one line for each case, under a headline that names the hardware.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <set>

#include "common/judge/cases.hpp"
#include "common/judge/ladder.hpp"
#include "common/judge/means.hpp"
#include "common/text/headline.hpp"
#include "common/text/layout.hpp"
#include "common/text/legend.hpp"
#include "common/text/programs_table.hpp"
#include "common/text/tables.hpp"
#include "common/text/transfers_table.hpp"

namespace fairspeed {
namespace {

using layout::paragraph;
using Cases = std::vector<CaseRows>;
using Cells = std::vector<std::string>;

// A longer title gets a line of its own, above its figures.
constexpr std::size_t kWidestTitle = 40;
constexpr std::size_t kMostNamed = 6;

/// Formats factors with their marks, and explains the marks that it used.
class Marks {
 public:
  std::string cell(const std::optional<Rung>& rung) {
    if (!rung) return "- ";
    const bool rough = rung->sliced || rung->ran_once;
    return sign(kRough, rough) + (rough ? layout::estimate : layout::factor)(rung->factor) +
           (rung->qualified ? " " : sign(kUnqualified, true));
  }

  std::string cell(const Speedup* speedup) {
    if (speedup == nullptr) return "- ";
    const std::string mark = speedup->qualified ? sign(kUndecided, speedup->verdict == Verdict::undecided)
                                                : sign(kUnqualified, true);
    return layout::factor(speedup->ratio) + (mark.empty() ? " " : mark);
  }

  std::string time(const Measurement& row) {
    return sign(kRough, row.sliced || row.ran_once) + layout::duration(median(row.seconds));
  }

  std::string legend() const {
    std::string text;
    for (const Mark& mark : kLegend) {
      if (used_.contains(mark.name))
        text += paragraph(fmt::format("{} {}", mark.sign, mark.meaning), "  ", 4);
    }
    return text;
  }

 private:
  std::string sign(const Mark& mark, bool applies) {
    if (applies) used_.insert(mark.name);
    return applies ? std::string(mark.sign) : "";
  }

  std::set<std::string_view> used_;
};

void add_case(layout::Grid& grid, const CaseRows& group, Cells cells, std::string note = "") {
  std::string title = layout::short_case_title(group.workload, group.params);
  if (layout::width(title) > kWidestTitle) grid.add({}, std::exchange(title, ""));
  cells.insert(cells.begin(), std::move(title));
  grid.add(std::move(cells), std::move(note));
}

/// Calls `add` for up to `most` cases, from the first to the last, and then says how many there are.
void add_some(layout::Grid& grid, const Cases& cases, std::size_t most,
              FunctionRef<void(const CaseRows&)> add) {
  const std::size_t shown = std::min(cases.size(), most);
  for (std::size_t i = 0; i < shown; ++i)
    add(cases[i * (cases.size() - 1) / std::max<std::size_t>(shown - 1, 1)]);
  if (shown < cases.size()) grid.add({}, fmt::format("({} of {} cases are shown)", shown, cases.size()));
}

std::string listed(Cells names) {
  if (names.size() > kMostNamed) {
    const std::size_t more = names.size() - kMostNamed;
    names.resize(kMostNamed);
    names.push_back(fmt::format("and {} more", more));
  }
  return fmt::format("{}", fmt::join(names, "; "));
}

std::string cpu_name(const Results& results) {
  std::set<int> counts;
  for (const Measurement& row : results.measurements) {
    if (row.device == kHostDevice && has_time(row)) counts.insert(row.threads);
  }
  const std::string& model = results.machine.cpu.model;
  std::string name = model.empty() ? "an unnamed CPU" : model;
  if (counts.empty()) return name;
  const bool sweep = results.provenance.experiment.threads.size() > 1;
  return fmt::format("{} ({}{})", name, sweep ? "up to " : "", layout::counted(*counts.rbegin(), "thread"));
}

std::string gpu_name(const Machine& machine, const std::string& device, bool several) {
  const auto gpu = std::ranges::find(machine.gpus, device, &GpuInfo::device);
  if (gpu == machine.gpus.end()) return fmt::format("An unnamed {} device", device);
  return several ? fmt::format("{} ({})", gpu->model, device) : gpu->model;
}

std::string notes_paragraph(const Cells& notes) {
  return notes.empty() ? "" : paragraph(fmt::format("{}", fmt::join(notes, " ")));
}

std::string heading(std::string headline, const Results& results, std::string_view device) {
  const Provenance& provenance = results.provenance;
  if (!provenance.started.empty())
    headline += ", " + provenance.started.substr(0, provenance.started.find('T'));
  return paragraph(headline) + notes_paragraph(headline_notes(results, device)) + '\n';
}

std::string interval_cell(const Speedup* speedup) {
  if (speedup == nullptr || !speedup->low || !speedup->high) return "";
  return layout::interval(*speedup->low, *speedup->high);
}

std::string why_no_speedup(const CaseRows& group) {
  if (best_row(group.cpu_side()) == nullptr) return "no speedup: no comparable CPU time";
  return "no speedup: no comparable GPU time";
}

class SpeedupTable {
 public:
  SpeedupTable(const Cases& cases, const std::string& device)
      : cases_(cases), device_(device), modes_(transfer_modes(cases, device)), included_(modes_) {
    std::erase(included_, kResident);
    grid_ = layout::Grid("lrrl" + std::string(included_.size() + 1, 'r'));
  }

  std::string text(std::size_t most_cases) {
    const bool fair = std::ranges::any_of(cases_, [&](const CaseRows& group) {
      const Speedup* resident = group.speedup(device_, kResident);
      return resident != nullptr && resident->qualified;
    });
    grid_.add(with_included(
        {"", "against one ", fair ? "fair, copies " : "copies ", ""}, [](const auto&) { return "included "; },
        "first "));
    grid_.add(with_included(
        {"case", "naive thread ", "excluded ", "95% interval"}, [](const auto& mode) { return mode + ' '; },
        "call "));
    add_some(grid_, cases_, most_cases, [&](const CaseRows& group) { add_speedups(group); });
    const Means means = geometric_means(cases_, device_, modes_);
    if (means.cases > 1) add_means(means);
    return grid_.text() + marks_.legend() + (cases_.size() > 1 ? left_out(means) : "");
  }

 private:
  /// A first call is from ordinary memory, so only a run with `pageable` rows has one.
  Cells with_included(Cells cells, const auto& cell_of_mode, std::string first_call) const {
    for (const std::string& mode : included_) cells.push_back(cell_of_mode(mode));
    if (std::ranges::count(included_, kPageable) > 0) cells.push_back(std::move(first_call));
    return cells;
  }

  void add_speedups(const CaseRows& group) {
    if (std::ranges::count(group.speedups, device_, &Speedup::device) == 0) {
      add_case(grid_, group, {}, why_no_speedup(group));
      return;
    }
    const Speedup* resident = group.speedup(device_, kResident);
    const Ladder ladder = ladder_of(group, device_);
    add_case(grid_, group,
             with_included(
                 {marks_.cell(ladder.naive), marks_.cell(resident), interval_cell(resident)},
                 [&](const auto& mode) { return marks_.cell(group.speedup(device_, mode)); },
                 marks_.cell(ladder.first_call)));
  }

  void add_means(const Means& means) {
    const auto cell = [&](const std::string& mode) {
      const auto mean = means.by_transfer.find(mode);
      return mean == means.by_transfer.end() ? "- " : layout::factor(mean->second) + ' ';
    };
    grid_.add(with_included({"geometric mean of " + layout::counted(means.workloads.size(), "workload"),
                             marks_.cell(means.naive), cell(std::string(kResident)), ""},
                            cell, marks_.cell(means.first_call)));
  }

  static std::string left_out(const Means& means) {
    Cells names;
    for (const auto& [workload, params, reason] : means.left_out) {
      names.push_back(fmt::format("{} ({})", layout::short_case_title(workload, params), reason));
    }
    if (names.empty()) return "";
    return paragraph(
        (means.cases > 1 ? "The mean leaves out " : "No geometric mean; it would leave out ") + listed(names),
        "  ", 4);
  }

  const Cases& cases_;
  const std::string& device_;
  Cells modes_;
  Cells included_;
  layout::Grid grid_{""};
  Marks marks_;
};

std::string why_no_gpu(const Results& results) {
  const Machine& machine = results.machine;
  if (machine.gpus.empty() && !machine.no_gpu_reason.empty()) {
    return "No GPU was found, so there is no speedup: " + machine.no_gpu_reason;
  }
  if (std::ranges::any_of(results.measurements, is_on_gpu))
    return "Every GPU contender was skipped, so there is no speedup.";
  return "No GPU contender was chosen, so there is no speedup.";
}

std::string cpu_table(const Cases& cases, std::size_t most_cases) {
  layout::Grid grid("llrrrr");
  Marks marks;
  grid.add({"", "", "", "against one ", "from ", "from "});
  grid.add({"case", "best CPU", "time", "naive thread ", "cores ", "tuning "});
  add_some(grid, cases, most_cases, [&](const CaseRows& group) {
    const Measurement* best = best_row(group.cpu_side());
    if (best == nullptr) return add_case(grid, group, {}, "no comparable CPU time");
    const Ladder ladder = ladder_of(group, "");
    add_case(grid, group,
             {best->contender, marks.time(*best), marks.cell(ladder.cpu_gain), marks.cell(ladder.cores),
              marks.cell(ladder.tuning)},
             best->verified ? "" : "unverified");
  });
  return grid.text() + marks.legend();
}

std::string caveats(const Results& results) {
  Cells failed;
  std::set<std::string> seen;
  std::set<std::string> machines;
  for (const Measurement& row : results.measurements) {
    if (!row.machine.empty()) machines.insert(row.machine);
    if (!is_failure(row.status)) continue;
    const std::string name = fmt::format("{} {} ({})", row.workload, row.contender, to_string(row.status));
    if (seen.insert(name).second) failed.push_back(name);
  }
  std::string text;
  if (!failed.empty()) text += paragraph("FAILED: " + listed(failed), "", 2);
  if (!machines.empty())
    text += paragraph("Some rows were recorded on " + listed({machines.begin(), machines.end()}), "", 2);
  for (const GpuInfo& device : results.machine.cpu_devices) {
    text += paragraph(fmt::format("The {} device, {}, is the CPU, so its rows enter no speedup.",
                                  device.device, device.model),
                      "", 2);
  }
  if (!results.provenance.complete) {
    text += "This run is incomplete. To finish it: fairspeed run --resume --out FILE\n";
  }
  return text.empty() ? text : '\n' + text;
}

}  // namespace

std::string render_summary(const Results& results, std::size_t most_cases) {
  if (results.programs) return render_programs(results, *results.programs, false);
  const Cases cases = group_by_case(results);
  if (cases.empty() && results.transfers) return render_transfer_summary(results, *results.transfers);
  if (cases.empty()) return "There are no measurements.\n" + caveats(results);
  const std::vector<std::string> devices = gpu_devices(cases);
  std::string text;
  if (devices.empty()) {
    text = paragraph(why_no_gpu(results), "", 2) +
           heading("The CPU side on " + cpu_name(results), results, "") + cpu_table(cases, most_cases);
  }
  // On one screen, the first device has the first claim to the lines, and comes last.
  const bool brief = most_cases != kAllCases;
  std::vector<std::string> order = devices;
  if (brief) std::ranges::reverse(order);
  for (const std::string& device : order) {
    if (!text.empty()) text += '\n';
    text += heading(gpu_name(results.machine, device, devices.size() > 1) + " against " + cpu_name(results),
                    results, device);
    Cases own = cases;
    std::size_t most = most_cases;
    // A further device need not have a contender for every workload.
    if (device != devices.front()) {
      if (brief) most -= std::min(most, cases.size());
      std::erase_if(own, [&](const CaseRows& group) {
        return std::ranges::count(group.rows, device, &Measurement::device) == 0;
      });
    }
    text += SpeedupTable(own, device).text(most);
  }
  return text + caveats(results);
}

}  // namespace fairspeed
