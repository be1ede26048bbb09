#include "common/text/case_table.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>

#include "common/judge/audit.hpp"
#include "common/judge/ladder.hpp"
#include "common/judge/limit.hpp"
#include "common/text/layout.hpp"

namespace fairspeed {
namespace {

using Notes = std::vector<std::string>;

constexpr std::size_t kVerificationColumn = 64;

std::string joined(Notes notes) {
  std::erase(notes, "");
  return fmt::format("{}", fmt::join(notes, ", "));
}

std::string verification(const Rows& rows) {
  std::set<std::string_view> failed;
  std::set<std::string_view> unverified;
  for (const Measurement* row : rows) {
    if (is_failure(row->status)) failed.insert(row->contender);
    if (has_time(*row) && !row->verified) unverified.insert(row->contender);
  }
  Notes notes;
  if (!failed.empty()) notes.push_back(layout::counted(failed.size(), "contender") + " FAILED");
  if (!unverified.empty()) notes.push_back(layout::counted(unverified.size(), "contender") + " unverified");
  if (!notes.empty()) return joined(notes);
  return std::ranges::any_of(rows, [](const auto* row) { return has_time(*row); }) ? "all verified"
                                                                                   : "nothing ran";
}

std::string title_line(const CaseRows& group) {
  std::string title = layout::case_title(group.workload, group.params);
  title.append(std::max(kVerificationColumn, layout::width(title) + 3) - layout::width(title), ' ');
  return layout::paragraph(verification(group.rows), title, kVerificationColumn);
}

/// True when a reader could not tell a CPU row's threads from the headline and the row's tier.
bool threads_differ(const Rows& cpu) {
  std::set<int> counts;
  for (const Measurement* row : cpu) {
    if (row->tier != Tier::naive && has_time(*row)) counts.insert(row->threads);
  }
  return counts.size() > 1;
}

std::string phases_note(const Measurement& row) {
  if (!row.phases || row.transfer == kResident) return "";
  const auto [upload, kernel, download] = *row.phases;
  const double hundredth = (upload + kernel + download) / 100;
  if (!(hundredth > 0)) return "";
  return fmt::format("up {:.0f}% kernel {:.0f}% down {:.0f}%", upload / hundredth, kernel / hundredth,
                     download / hundredth);
}

std::string overlap_note(const Measurement& row) {
  if (!row.overlap) return "";
  return fmt::format("{}, bare copies {}", layout::counted(row.overlap->slices, "slice"),
                     layout::duration(row.overlap->bare_seconds));
}

std::string limit_cell(const Measurement& row) {
  if (!row.limit || row.limit->name == kUnknownLimit) return "";
  const auto share = row.limit->shares.find(row.limit->name);
  return row.limit->name + (share == row.limit->shares.end() ? "" : ' ' + layout::percent(share->second));
}

std::string row_notes(const Measurement& row, const std::string& standing) {
  Notes notes{standing, std::string(fault_of(row))};
  if (row.sliced)
    notes.push_back("sliced" + (row.slice_fraction < 1 ? " to " + layout::percent(row.slice_fraction) : ""));
  if (row.ran_once) notes.emplace_back("ran once");
  if (!row.verified) notes.emplace_back("unverified");
  if (row.cpu_device) notes.emplace_back("on the CPU");
  if (row.build_seconds > 0 && row.transfer == kResident)
    notes.push_back("built in " + layout::duration(row.build_seconds));
  if (!in_case_arithmetic(row)) notes.push_back(fmt::format("in {}: not compared", row.arithmetic));
  if (is_above_roof(row)) notes.emplace_back("above the roof");
  if (!row.machine.empty()) notes.push_back("on " + row.machine);
  notes.push_back(phases_note(row));
  notes.push_back(overlap_note(row));
  return joined(notes);
}

/// Of each side's best row, and of those that tie with it.
std::map<const Measurement*, std::string> standings_of(const CaseRows& group) {
  std::map<const Measurement*, std::string> standings;
  const auto add = [&](const Rows& side, const std::string& name) {
    const Measurement* best = best_row(side);
    if (best == nullptr) return;
    standings[best] = "best " + name;
    for (const Measurement* row : tied_rows(side, *best)) standings[row] = "tied with the best";
  };
  add(group.cpu_side(), "CPU");
  for (const std::string& device : gpu_devices({&group, 1})) {
    for (const std::string& transfer : transfer_modes({&group, 1}, device))
      add(group.side(device, transfer), "GPU");
  }
  return standings;
}

std::set<std::string_view> contenders_that_ran(const Rows& rows) {
  std::set<std::string_view> names;
  for (const Measurement* row : rows) {
    if (row->status != Status::skipped) names.insert(row->contender);
  }
  return names;
}

std::string rows_table(const CaseRows& group) {
  const bool show_threads = threads_differ(group.cpu_side());
  const bool show_transfer = std::ranges::any_of(group.rows, [](const auto* row) {
    return row->device != kHostDevice && row->status != Status::skipped;
  });
  const bool show_limit =
      std::ranges::any_of(group.rows, [](const auto* row) { return !limit_cell(*row).empty(); });
  auto standings = standings_of(group);
  const auto with_unit = std::ranges::find_if(group.rows, [](const auto* row) { return !row->unit.empty(); });
  const bool show_busy =
      std::ranges::any_of(group.rows, [](const auto* row) { return row->busy_cores.has_value(); });
  layout::Grid grid("lrlrrrrl");
  grid.add({"contender", show_threads ? "threads" : "", show_transfer ? "transfer" : "", "time",
            with_unit == group.rows.end() ? "" : (*with_unit)->unit, "of roof", show_busy ? "cores" : "",
            show_limit ? "limit" : ""});
  // A contender that was skipped altogether gets one line, not one for each transfer mode.
  const auto ran = contenders_that_ran(group.rows);
  std::set<std::pair<std::string_view, std::string_view>> skipped;
  for (const Measurement* row : group.rows) {
    const bool on_cpu = row->device == kHostDevice;
    std::vector<std::string> cells{row->contender, show_threads && on_cpu ? std::to_string(row->threads) : "",
                                   on_cpu ? "" : row->transfer};
    if (has_time(*row)) {
      cells.push_back(layout::duration(median(row->seconds)));
      cells.push_back(row->rate ? layout::with_prefix(*row->rate) : "");
      cells.push_back(row->roof_share ? layout::percent(*row->roof_share) : "");
      cells.push_back(row->busy_cores ? fmt::format("{:.1f}", *row->busy_cores) : "");
      cells.push_back(limit_cell(*row));
      grid.add(std::move(cells), row_notes(*row, standings[row]));
      continue;
    }
    if (row->status == Status::skipped && !ran.contains(row->contender)) {
      if (!skipped.emplace(row->contender, row->reason).second) continue;
      cells.resize(1);
    }
    grid.add(std::move(cells),
             fmt::format("{}{}{}", to_string(row->status), row->reason.empty() ? "" : ": ", row->reason));
  }
  return grid.text();
}

std::string joules_text(std::optional<double> joules) {
  if (!joules) return "";
  if (*joules >= 1) return layout::figure(*joules) + " J";
  return *joules >= 1e-3 ? layout::figure(*joules * 1e3) + " mJ" : layout::figure(*joules * 1e6) + " uJ";
}

std::string energy_table(const CaseRows& group) {
  const bool show_threads = threads_differ(group.cpu_side());
  layout::Grid grid("lrlrr");
  grid.add({"energy of a call", "", "", "CPU", gpu_devices({&group, 1}).empty() ? "" : "GPU"});
  std::set<std::string> notes;
  bool any = false;
  for (const Measurement* row : group.rows) {
    if (!row->energy) continue;
    const Energy& energy = *row->energy;
    if (!energy.note.empty()) notes.insert(energy.note);
    if (!energy.cpu_joules && !energy.gpu_joules) continue;
    const bool on_cpu = row->device == kHostDevice;
    grid.add({row->contender, show_threads && on_cpu ? std::to_string(row->threads) : "",
              on_cpu ? "" : row->transfer, joules_text(energy.cpu_joules), joules_text(energy.gpu_joules)},
             energy.estimated ? "estimate" : "");
    any = true;
  }
  std::string text = any ? grid.text() : "";
  for (const std::string& note : notes) text += layout::paragraph(note, "  energy of the ", 4);
  return text;
}

class LadderTable {
 public:
  void add(std::string label, const std::optional<Rung>& rung, Notes notes = {}) {
    if (!rung) return;
    if (!rung->qualified) notes.emplace_back("unqualified");
    if (rung->sliced) notes.emplace_back("from a sliced row");
    if (rung->ran_once) notes.emplace_back("from a row that ran once");
    const bool rough = rung->sliced || rung->ran_once;
    grid_.add({std::move(label), (rough ? layout::estimate : layout::factor)(rung->factor)},
              joined(std::move(notes)));
  }

  void add(std::string_view copies, const Speedup& speedup) {
    std::string note = "no interval";
    if (speedup.low && speedup.high) note = layout::interval(*speedup.low, *speedup.high);
    if (speedup.verdict == Verdict::undecided) note += " undecided";
    if (speedup.verdict == Verdict::cpu) note += " the CPU is faster";
    grid_.add({fmt::format("{} speedup, copies {}", speedup.qualified ? "fair" : "unqualified", copies),
               layout::factor(speedup.ratio)},
              note);
  }

  /// The steps from one naive thread to the best CPU row.
  void add_cpu_steps(const Ladder& ladder) {
    if (!ladder.cores || !ladder.tuning) {
      if (!ladder.device.empty()) add("  / cores and tuning", ladder.cpu_gain);
      return;
    }
    add("  / using " + layout::counted(ladder.threads, "thread"), ladder.cores);
    add("  / SIMD and cache tuning", ladder.tuning);
  }

  std::string text() const { return grid_.text(); }

 private:
  layout::Grid grid_{"lr"};
};

std::string cpu_ladder(const Ladder& ladder) {
  LadderTable table;
  table.add("best CPU against one naive thread", ladder.cpu_gain);
  table.add_cpu_steps(ladder);
  return table.text();
}

std::string gpu_ladder(const Ladder& ladder) {
  LadderTable table;
  if (ladder.naive) {
    table.add("against one naive thread, copies excluded", ladder.naive);
    table.add_cpu_steps(ladder);
  }
  if (ladder.resident) table.add("excluded", *ladder.resident);
  table.add("  / copies", ladder.copies);
  for (const Speedup& speedup : ladder.included)
    table.add(fmt::format("included ({})", speedup.transfer), speedup);
  table.add("first call, from ordinary memory", ladder.first_call,
            {ladder.first_call_gpu + " against " + ladder.first_call_cpu});
  return table.text();
}

}  // namespace

std::string render_case(const CaseRows& group) {
  std::string text = title_line(group) + rows_table(group);
  const auto append = [&](const std::string& heading, const std::string& ladder) {
    if (!ladder.empty()) text += '\n' + heading + ladder;
  };
  const std::vector<std::string> devices = gpu_devices({&group, 1});
  if (devices.empty()) append("", cpu_ladder(ladder_of(group, "")));
  for (const std::string& device : devices) {
    append(devices.size() > 1 ? layout::paragraph(device + ':', "  ") : "",
           gpu_ladder(ladder_of(group, device)));
  }
  append("", energy_table(group));
  return text;
}

}  // namespace fairspeed
