#pragma once

namespace fairspeed {

/// Waits until every other thread of this process sleeps. Idle pools spin for a while after their work (up to
/// 200 ms for OpenMP), and would take cores from the next contender. Returns false if they still run after
/// half a second.
bool wait_until_quiet();

}  // namespace fairspeed
