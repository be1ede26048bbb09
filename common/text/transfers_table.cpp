// What `fairspeed transfer` prints.
#include "common/text/transfers_table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <map>

#include "common/core/text.hpp"
#include "common/text/layout.hpp"

namespace fairspeed {
namespace {

using Cells = std::vector<std::string>;

std::string rate_text(const TransferPoint& point) {
  return layout::figure(static_cast<double>(point.bytes) / point.median_seconds / 1e9);
}

Cells methods_of(const Transfers& transfers) {
  Cells methods;
  for (const TransferPoint& point : transfers.points) {
    if (std::ranges::count(methods, point.method) == 0) methods.push_back(point.method);
  }
  return methods;
}

std::string fits_table(const Transfers& transfers) {
  layout::Grid grid("lrrrrrr");
  grid.add({"method", "upload GB/s", "latency", "download GB/s", "latency", "both, each way", "latency"});
  for (const std::string& method : methods_of(transfers)) {
    Cells cells(1 + 2 * kDirections.size());
    cells[0] = method;
    for (const TransferFit& fit : transfers.fits) {
      if (fit.method != method) continue;
      const std::size_t column = 1 + 2 * static_cast<std::size_t>(fit.direction);
      cells[column] = layout::figure(fit.bandwidth / 1e9);
      cells[column + 1] = layout::duration(fit.latency_seconds);
    }
    grid.add(std::move(cells));
  }
  for (const auto& [method, reason] : transfers.skipped) grid.add({method}, "skipped: " + reason);
  return grid.text();
}

std::string pinning_table(const Transfers& transfers) {
  if (transfers.pinning.empty()) return "";
  layout::Grid grid("lrr");
  for (const auto& [method, bytes, seconds] : transfers.pinning) {
    grid.add({method, bytes_text(bytes), layout::duration(seconds)});
  }
  return "\nPinning, which no rate includes\n" + grid.text();
}

std::string sizes_table(const Transfers& transfers, Direction direction) {
  std::map<Index, std::vector<const TransferPoint*>> by_size;
  for (const TransferPoint& point : transfers.points) {
    if (point.direction == direction && point.chunk_bytes == 0) by_size[point.bytes].push_back(&point);
  }
  if (by_size.empty()) return "";
  const Cells methods = methods_of(transfers);
  layout::Grid grid(std::string(methods.size() + 1, 'r'));
  Cells heading{"size"};
  heading.insert(heading.end(), methods.begin(), methods.end());
  grid.add(heading, "best");
  for (const auto& [bytes, points] : by_size) {
    Cells cells(heading.size());
    cells[0] = bytes_text(bytes);
    for (const TransferPoint* point : points) {
      cells[1 + (std::ranges::find(methods, point->method) - methods.begin())] = rate_text(*point);
    }
    // The reference is no method to choose.
    const TransferPoint* best = std::ranges::min(points, {}, [](const TransferPoint* point) {
      return std::pair(point->method == kBare, point->median_seconds);
    });
    grid.add(std::move(cells), fmt::format("{}, {}", best->method, layout::duration(best->median_seconds)));
  }
  constexpr std::array kTitles{"Upload, GB/s", "Download, GB/s", "Both at once, GB/s each way"};
  return fmt::format("\n{}\n{}", kTitles.at(static_cast<std::size_t>(direction)), grid.text());
}

std::string chunks_table(const Transfers& transfers) {
  std::map<std::tuple<std::string, Index, Index, int>, std::array<std::string, kDirections.size()>> rates;
  for (const TransferPoint& p : transfers.points) {
    if (p.chunk_bytes == 0) continue;
    rates[{p.method, p.bytes, p.chunk_bytes, p.streams}][static_cast<std::size_t>(p.direction)] =
        rate_text(p);
  }
  if (rates.empty()) return "";
  layout::Grid grid("lrrrrrr");
  grid.add({"method", "size", "chunk", "streams", "upload", "download", "both"});
  for (const auto& [key, rate] : rates) {
    const auto& [method, bytes, chunk, streams] = key;
    grid.add(
        {method, bytes_text(bytes), bytes_text(chunk), std::to_string(streams), rate[0], rate[1], rate[2]});
  }
  return "\nIn chunks, GB/s\n" + grid.text();
}

}  // namespace

std::string render_transfer_summary(const Results& results, const Transfers& transfers) {
  const Machine& machine = results.machine;
  const auto gpu = std::ranges::find(machine.gpus, transfers.device, &GpuInfo::device);
  const std::string title = fmt::format(
      "Transfers between {} and {}{}, {}", machine.cpu.model,
      gpu == machine.gpus.end() ? transfers.device : gpu->model,
      machine.link ? fmt::format(" over PCIe {} x{}", machine.link->generation, machine.link->width) : "",
      results.provenance.started.substr(0, results.provenance.started.find('T')));
  return layout::paragraph(title, "", 2) + "\nFitted over all sizes\n" + fits_table(transfers) +
         pinning_table(transfers);
}

std::string render_transfer_points(const Transfers& transfers) {
  std::string text;
  for (const Direction direction : kDirections) text += sizes_table(transfers, direction);
  return text + chunks_table(transfers);
}

}  // namespace fairspeed
