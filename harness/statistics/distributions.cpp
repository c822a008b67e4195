#include "statistics/distributions.hpp"

#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/digamma.hpp>
#include <boost/math/special_functions/trigamma.hpp>

namespace lockstep::detail {
namespace {

using in_doubles = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
using student = boost::math::students_t_distribution<double, in_doubles>;

}  // namespace

double t_tail(double value, double degrees) { return cdf(complement(student(degrees), value)); }
double t_beyond(double chance, double degrees) { return quantile(complement(student(degrees), chance)); }

double log_variance_bias(double degrees) {
  return boost::math::digamma(degrees / 2, in_doubles{}) - std::log(degrees / 2);
}

double log_variance_scatter(double degrees) { return boost::math::trigamma(degrees / 2, in_doubles{}); }

}  // namespace lockstep::detail
