// A search of a grid or a road map has thousands of levels of a few microseconds each, which is what one
// parallel loop costs to start. A crew stays together for the whole search, and its members spin between
// levels.
#pragma once

#include <hwy/cache_control.h>

#include <algorithm>
#include <atomic>
#include <exception>
#include <thread>
#include <utility>
#include <vector>

#include "common/core/parallel.hpp"
#include "cpu/runtime/cache_line.hpp"

namespace fairspeed::bfs {

/// Member 0 leads. It takes over the share of any member that has not begun it, so it never waits for a
/// thread that has not come.
class Crew {
 public:
  explicit Crew(int members) : seats_(members) {}

  int size() const { return static_cast<int>(seats_.size()); }

  /// Calls `leader`, which may call the two functions below.
  void lead(FunctionRef<void()> leader) {
    dismissed_ = false;
    parallel_for(size(), [&](Index member) {
      if (member > 0) return serve(static_cast<int>(member));
      const Dismissal dismissal{dismissed_};
      leader();
    });
  }

  /// Calls `body(member)` for each of the first `members`, as a rule on that member's own thread.
  void share(int members, FunctionRef<void(int)> body) {
    for (int member = 1; member < members; ++member) {
      seats_[member].body = &body;
      seats_[member].state.store(State::posted, std::memory_order_release);
    }
    work(0, body);
    for (int member = 1; member < members; ++member) take(member);
    for (int member = 1; member < members; ++member) {
      spin_until([&] { return seats_[member].state.load(std::memory_order_acquire) == State::idle; });
    }
    for (int member = 0; member < members; ++member) {
      if (seats_[member].failure) std::rethrow_exception(std::exchange(seats_[member].failure, nullptr));
    }
  }

  /// Calls `body(member, begin, end)` for pieces of [0, count), which go to whichever member is free.
  void share_pieces(Index count, Index grain, FunctionRef<void(int, Index, Index)> body) {
    std::atomic<Index> next = 0;
    share(static_cast<int>(std::min<Index>(size(), ceil_div(count, grain))), [&](int member) {
      for (Index begin = next.fetch_add(grain); begin < count; begin = next.fetch_add(grain)) {
        body(member, begin, std::min(begin + grain, count));
      }
    });
  }

 private:
  enum class State { idle, posted, working };

  struct alignas(2 * kLineBytes) Seat {
    std::atomic<State> state = State::idle;
    const FunctionRef<void(int)>* body = nullptr;
    std::exception_ptr failure;
  };

  /// The members leave even if the leader throws.
  struct Dismissal {
    std::atomic<bool>& dismissed;
    ~Dismissal() { dismissed = true; }
  };

  /// Yields after a while, in case the awaited thread needs this core.
  template <class Done>
  static void spin_until(Done done) {
    constexpr Index kPauses = 1000;
    for (Index spins = 0; !done(); ++spins) spins < kPauses ? hwy::Pause() : std::this_thread::yield();
  }

  void work(int member, const FunctionRef<void(int)>& body) try { body(member); } catch (...) {
    seats_[member].failure = std::current_exception();
  }

  bool is_posted(int member) const {
    return seats_[member].state.load(std::memory_order_relaxed) == State::posted;
  }

  void take(int member) {
    Seat& seat = seats_[member];
    State expected = State::posted;
    if (!is_posted(member) || !seat.state.compare_exchange_strong(expected, State::working)) return;
    work(member, *seat.body);
    seat.state.store(State::idle, std::memory_order_release);
  }

  void serve(int member) {
    while (!dismissed_) {
      spin_until([&] { return is_posted(member) || dismissed_; });
      take(member);
    }
  }

  std::vector<Seat> seats_;
  alignas(kLineBytes) std::atomic<bool> dismissed_ = false;
};

}  // namespace fairspeed::bfs
