// The few functions of Boost.Math that the statistics need. It is slow to compile, so only one file includes it.
#pragma once

namespace lockstep::detail {

// The chance that Student's t exceeds `value`, and the value that it exceeds with that chance.
double t_tail(double value, double degrees);
double t_beyond(double chance, double degrees);

// The mean and variance of log(s^2 / sigma^2), for a sample variance s^2 of normal data.
double log_variance_bias(double degrees);
double log_variance_scatter(double degrees);

}  // namespace lockstep::detail
