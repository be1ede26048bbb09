#pragma once

#include "common/core/function_ref.hpp"
#include "workloads/gjk/point.hpp"

namespace fairspeed::gjk {

/// The radius of a ball around the origin that is proved to lie in a convex body, or 0. It is within
/// `resolution` of the largest such ball, or of `enough` if that is less.
///
/// `highest` gives a point of the body that is furthest along a direction, and none is further than `extent`
/// from the origin. `resolution` is at least 2^-24 of that. The search begins along the unit vector `start`.
double inner_radius(FunctionRef<Point(const Point&)> highest, const Point& start, double extent,
                    double enough, double resolution);

}  // namespace fairspeed::gjk
