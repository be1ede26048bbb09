#include "common/text/programs_table.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "common/judge/cases.hpp"
#include "common/text/layout.hpp"

namespace fairspeed {
namespace {

std::string duration_if_known(std::optional<double> seconds) {
  return seconds ? layout::duration(*seconds) : "-";
}

std::string programs_headline(const Results& results) {
  const Machine& machine = results.machine;
  const std::string& started = results.provenance.started;
  return layout::paragraph(fmt::format("Programs as they are, on {} ({}) and {}, {}", machine.cpu.model,
                                       layout::counted(machine.cpu.cores_usable, "thread"),
                                       machine.gpus.empty() ? "no GPU" : machine.gpus.front().model,
                                       started.substr(0, started.find('T'))));
}

std::string program_rows(const CaseRows& group) {
  layout::Grid grid("lrrrrrrrr");
  grid.add(
      {"program", "threads", "runs", "process", "own timer", "busy cores", "kernels", "copies", "start-up"});
  std::string notes;
  for (const Measurement* row : group.rows) {
    const std::string threads = is_on_gpu(*row) ? "" : std::to_string(row->threads);
    if (!has_time(*row)) {
      grid.add({row->contender, threads}, fmt::format("{}: {}", to_string(row->status), row->reason));
      continue;
    }
    const Program program = row->program.value_or(Program{});
    grid.add({row->contender, threads, std::to_string(row->seconds.size()),
              layout::duration(median(row->seconds)), duration_if_known(program.own_seconds),
              row->busy_cores ? fmt::format("{:.1f}", *row->busy_cores) : "-",
              duration_if_known(program.kernel_seconds), duration_if_known(program.copy_seconds),
              duration_if_known(program.startup_seconds)},
             row->verified ? "" : "unverified");
    if (!row->no_trace_reason.empty())
      notes += layout::paragraph(row->contender + " was not traced: " + row->no_trace_reason, "  ", 4);
  }
  return grid.text() + notes;
}

std::string program_ladder(const ProgramLadder& ladder) {
  layout::Grid grid("lrll");
  for (const ProgramRung& rung : ladder.rungs) {
    if (!rung.factor) {
      grid.add({rung.label, "unknown"});
      continue;
    }
    grid.add({rung.label, rung.bound + (rung.bound.empty() ? "" : " ") + layout::factor(*rung.factor),
              duration_if_known(rung.cpu_seconds) + " / " + duration_if_known(rung.gpu_seconds),
              rung.low && rung.high ? layout::interval(*rung.low, *rung.high) : ""});
  }
  return '\n' + layout::paragraph(ladder.gpu + " against the CPU:", "  ") + grid.text() + '\n' +
         layout::paragraph(ladder.summary, "  ", 2);
}

}  // namespace

std::string render_programs(const Results& results, const Programs& programs, bool rows) {
  std::string text = programs_headline(results);
  for (const CaseRows& group : group_by_case(results)) {
    std::string ladders;
    for (const ProgramLadder& ladder : programs.ladders) {
      if (case_key(ladder.workload, ladder.params) == case_key(group.workload, group.params))
        ladders += program_ladder(ladder);
    }
    text += '\n' + layout::paragraph(layout::case_title(group.workload, group.params));
    if (rows || ladders.empty() || std::ranges::any_of(group.rows, is_failure, &Measurement::status))
      text += program_rows(group);
    text += ladders.empty() ? "  There is no speedup: that needs a time on both sides.\n" : ladders;
  }
  return text + (results.provenance.complete ? "" : "\nThis run was interrupted, so cases are missing.\n");
}

}  // namespace fairspeed
