// What the check of a user's files and the verifier both know of f32's rounding.
#pragma once

#include "workloads/attention/heads.hpp"

namespace fairspeed::attention {

/// The greatest 2-norm among some rows.
double longest_row(const BFloat16* first, Index rows, Index dim);

/// The most by which a scaled score may be off, in a contender and in the verifier together.
double score_error(double query_length, double key_length, Index dim);

}  // namespace fairspeed::attention
