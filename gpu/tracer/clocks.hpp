// The program's own readings of the clock, from which Python finds where its timer started and stopped.
#pragma once

#include <cstdint>
#include <cstdio>

namespace fairspeed::tracer {

/// Nanoseconds on the monotonic clock, which dates every record. It does not count as a reading.
std::uint64_t now();

/// Writes "clock WHEN THREAD CLOCK VALUE" for each reading so far, but for those of NVIDIA's libraries.
void write_clock_readings(std::FILE* file);

}  // namespace fairspeed::tracer
