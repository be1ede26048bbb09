#include "common/link/survey.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include "common/core/error.hpp"
#include "common/core/parallel.hpp"
#include "common/core/stopwatch.hpp"
#include "common/link/copy_timer.hpp"
#include "common/stats/statistics.hpp"
#include "common/transfer/primer.hpp"
#include "common/transfer/staging.hpp"

namespace fairspeed {
namespace {

constexpr Index kMebibyte = Index{1} << 20;
constexpr int kPasses = 3;
constexpr Index kChunkSweepBytes = 256 * kMebibyte;
constexpr std::array kPinnedChunks{kMebibyte / 16, kMebibyte, 16 * kMebibyte};
constexpr std::array kPinnedStreams{1, 2, 4};
constexpr std::array kStagedChunks{kMebibyte / 4, kMebibyte, 4 * kMebibyte};
constexpr std::array kStagedThreads{2, 4, 8, 16};

/// Steps of 4, and of 2 where the copies of ordinary memory change pace.
std::vector<Index> sizes_up_to(Index most) {
  std::vector<Index> sizes;
  for (Index size = 4; size < most; size *= size >= kMebibyte / 4 && size < 64 * kMebibyte ? 2 : 4) {
    sizes.push_back(size);
  }
  sizes.push_back(most);
  return sizes;
}

class LinkSurvey {
 public:
  LinkSurvey(Platform& platform, const std::string& device, Index most_bytes)
      : platform_(platform),
        gpu_(platform.device(device)),
        most_bytes_(most_bytes),
        timer_(platform, device, most_bytes),
        found_{.device = device} {
    for (std::size_t i = 0; i < uploads_.size(); ++i) {
      uploads_[i] = gpu_.make_queue(1);
      downloads_[i] = gpu_.make_queue(1);
    }
  }

  Transfers run() {
    std::vector<CopyMethod> methods;
    offer(kBare, [&] { methods.push_back(bare()); });
    methods.push_back(queued(kPinned, timer_.pinned()));
    offer("mapped", [&] { methods.push_back(mapped()); });
    methods.push_back(pageable());
    offer(kStaged, [&] { methods.push_back(staged(Stager::usual_threads(platform_), 0)); });
    sweep_sizes(methods);
    methods.clear();
    sweep_chunks();
    time_pinning(kPinned, [&](Index bytes) { return gpu_.allocate_pinned(bytes); });
    offer("registered", [&] { registered(); });
    offer("write-combined", [&] { write_combined(); });
    found_.fits = fit_transfers(found_.points);
    return std::move(found_);
  }

 private:
  /// A method that the device lacks, or has no memory for, does not stop the others.
  void offer(std::string_view method, FunctionRef<void()> step) {
    try {
      step();
    } catch (const Skipped& cause) {
      found_.skipped[std::string(method)] = cause.what();
    } catch (const OutOfMemory& cause) {
      found_.skipped[std::string(method)] = cause.what();
    }
  }

  Link& link() {
    if (!link_) link_ = gpu_.make_link();
    return *link_;
  }

  CopyMethod bare() {
    return {std::string(kBare), &timer_.pinned(),
            [&link = link()](const Copy& up, const Copy& down) { link.copy_bare(up, down); }};
  }

  CopyMethod mapped() {
    return {"mapped", &timer_.pinned(), [this, &link = link()](const Copy& up, const Copy& down) {
              link.upload_mapped(*uploads_[0], up);
              link.download_mapped(*downloads_[0], down);
            }};
  }

  void upload(const Copy& copy, Index stream = 0) {
    if (copy.device.bytes() > 0) uploads_[stream]->upload(copy.device, copy.host);
  }
  void download(const Copy& copy, Index stream = 0) {
    if (copy.device.bytes() > 0) downloads_[stream]->download(copy.host, copy.device);
  }

  CopyMethod queued(std::string_view name, const HostEnds& ends) {
    return {std::string(name), &ends, [this](const Copy& up, const Copy& down) {
              upload(up);
              download(down);
            }};
  }

  CopyMethod chunked(Index chunk_bytes, int streams) {
    const auto start = [this, chunk_bytes, streams](const Copy& up, const Copy& down) {
      const auto bytes = static_cast<Index>(std::max(up.device.bytes(), down.device.bytes()));
      for (Index i = 0; i * chunk_bytes < bytes; ++i) {
        if (up.device.bytes() > 0) upload(part_of(up, i * chunk_bytes, chunk_bytes), i % streams);
        if (down.device.bytes() > 0) download(part_of(down, i * chunk_bytes, chunk_bytes), i % streams);
      }
    };
    return {std::string(kPinned), &timer_.pinned(), start, chunk_bytes, streams};
  }

  /// A copy of ordinary memory keeps its thread busy, so two at once need a thread each.
  void side_by_side(const Copy& up, const Copy& down, FunctionRef<void()> send, FunctionRef<void()> receive) {
    if (down.device.bytes() == 0) return send();
    if (up.device.bytes() == 0) return receive();
    platform_.host_queue().execute([&] {
      parallel_for(2, [&](Index side) {
        gpu_.attach_thread();
        (side == 0 ? send : receive)();
      });
    });
  }

  CopyMethod pageable() {
    const auto start = [this](const Copy& up, const Copy& down) {
      side_by_side(up, down, [&] { upload(up); }, [&] { download(down); });
    };
    return {.name = std::string(kPageable), .ends = &timer_.ordinary(), .start = start, .by_cpu = true};
  }

  CopyMethod staged(int threads, Index chunk_bytes) {
    const auto make = [&] {
      return std::make_shared<Stager>(gpu_, platform_.host_queue(), threads,
                                      chunk_bytes > 0 ? chunk_bytes : Stager::kUsualChunkBytes);
    };
    const auto sender = make();
    const auto receiver = make();
    const auto start = [this, sender, receiver](const Copy& up, const Copy& down) {
      // One way at a time has one stager, as in `run`.
      Stager& other = up.device.bytes() > 0 ? *receiver : *sender;
      side_by_side(up, down, [&] { sender->upload(up); }, [&] { other.download(down); });
    };
    const auto wake = [this, sender, receiver] {
      for (const auto& stager : {receiver, sender}) platform_.kept<Primer>(found_.device).prime(*stager);
      platform_.host_queue().wake();
    };
    return {std::string(kStaged), &timer_.ordinary(), start, chunk_bytes, threads, true, wake};
  }

  void registered() {
    const HostEnds& ends = timer_.ordinary();
    Link& ways = link();
    const Allocation source =
        time_pinning("registered", [&](Index bytes) { return ways.register_host(ends.source.get(), bytes); });
    const Allocation landing = ways.register_host(ends.landing.get(), most_bytes_);
    sweep_sizes({queued("registered", ends)});
  }

  void write_combined() {
    const auto allocate = [&ways = link()](Index bytes) { return ways.allocate_write_combined(bytes); };
    const HostEnds ends{time_pinning("write-combined", allocate), allocate(most_bytes_), true};
    timer_.fill_source(ends);
    sweep_sizes({queued("write-combined", ends)});
  }

  /// Returns the last and largest of the memory that it pinned.
  Allocation time_pinning(std::string_view method, FunctionRef<Allocation(Index)> pin) {
    Allocation memory;
    for (const Index bytes : {most_bytes_ / 1024, most_bytes_ / 32, most_bytes_}) {
      if (bytes < kMebibyte && bytes < most_bytes_) continue;
      memory.reset();
      const Stopwatch clock;
      memory = pin(bytes);
      found_.pinning.push_back({std::string(method), bytes, clock.seconds()});
    }
    return memory;
  }

  /// A point has samples from several passes, so that a busy second on the host does not bend a curve.
  void sweep_sizes(const std::vector<CopyMethod>& methods) {
    std::vector<TransferPoint> points = pass_over_sizes(methods);
    for (int pass = 1; pass < kPasses; ++pass) {
      const std::vector<TransferPoint> again = pass_over_sizes(methods);
      for (std::size_t i = 0; i < points.size(); ++i) {
        std::ranges::copy(again[i].seconds, std::back_inserter(points[i].seconds));
        points[i].median_seconds = median(points[i].seconds);
      }
    }
    std::ranges::move(points, std::back_inserter(found_.points));
  }

  /// Methods take turns at each size, so that drift hits all alike.
  std::vector<TransferPoint> pass_over_sizes(const std::vector<CopyMethod>& methods) {
    std::vector<TransferPoint> points;
    for (const Index size : sizes_up_to(most_bytes_)) {
      for (const Direction direction : kDirections) {
        for (const CopyMethod& method : methods) {
          points.push_back(timer_.measure(method, direction, size));
        }
      }
    }
    return points;
  }

  void sweep_chunks() {
    const Index bytes = std::min(kChunkSweepBytes, most_bytes_);
    const auto measure = [&](const CopyMethod& method) {
      for (const Direction direction : kDirections) {
        found_.points.push_back(timer_.measure(method, direction, bytes));
      }
    };
    for (const Index chunk : kPinnedChunks) {
      for (const int streams : kPinnedStreams) {
        if (chunk * streams <= bytes) measure(chunked(chunk, streams));
      }
    }
    for (const Index chunk : kStagedChunks) {
      for (const int threads : kStagedThreads) {
        if (chunk * threads > bytes || threads > platform_.cores()) continue;
        offer(kStaged, [&] { measure(staged(threads, chunk)); });
      }
    }
  }

  Platform& platform_;
  Device& gpu_;
  Index most_bytes_;
  CopyTimer timer_;
  std::unique_ptr<Link> link_;
  std::array<std::unique_ptr<Queue>, kPinnedStreams.back()> uploads_;
  std::array<std::unique_ptr<Queue>, kPinnedStreams.back()> downloads_;
  Transfers found_;
};

/// Least squares on the relative errors, or the largest size alone would decide both figures.
std::optional<TransferFit> fit_like(const TransferPoint& first, std::span<const TransferPoint> points) {
  const auto weighted_sum = [&](const auto& term) {
    double sum = 0;
    for (const TransferPoint& p : points) {
      if (p.method != first.method || p.direction != first.direction || p.chunk_bytes != 0) continue;
      sum += term(static_cast<double>(p.bytes), p.median_seconds) / (p.median_seconds * p.median_seconds);
    }
    return sum;
  };
  const auto origin = static_cast<double>(first.bytes);
  const double weight = weighted_sum([](double, double) { return 1; });
  const double mean_x = origin + weighted_sum([&](double x, double) { return x - origin; }) / weight;
  const double mean_t = weighted_sum([](double, double t) { return t; }) / weight;
  const double slope = weighted_sum([&](double x, double t) { return (x - mean_x) * (t - mean_t); }) /
                       weighted_sum([&](double x, double) { return (x - mean_x) * (x - mean_x); });
  if (!(slope > 0)) return std::nullopt;
  return TransferFit{first.method, first.direction, std::max(mean_t - slope * mean_x, 0.0), 1 / slope};
}

}  // namespace

Transfers survey_link(Platform& platform, const std::string& device, Index most_bytes) {
  return LinkSurvey(platform, device, most_bytes).run();
}

std::vector<TransferFit> fit_transfers(std::span<const TransferPoint> points) {
  std::vector<TransferFit> fits;
  for (const TransferPoint& point : points) {
    const auto same = [&](const TransferFit& fit) {
      return fit.method == point.method && fit.direction == point.direction;
    };
    if (point.chunk_bytes != 0 || std::ranges::any_of(fits, same)) continue;
    if (const auto fit = fit_like(point, points)) fits.push_back(*fit);
  }
  return fits;
}

}  // namespace fairspeed
