#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

namespace nmt::heap {

// HotSpot's forecast of a quantity: a running mean, plus three times the running mean of the distance from it.
class PaddedAverage {
 public:
  // The share of a new sample, in percent. The first samples count for more.
  explicit PaddedAverage(unsigned weight) : weight_(weight) {}

  void sample(std::size_t bytes) {
    const auto value = static_cast<double>(bytes);
    const double share = static_cast<double>(std::max<std::size_t>(weight_, 100 / ++samples_)) / 100;
    average_ = std::lerp(average_, value, share);
    if (bytes != 0) deviation_ = std::lerp(deviation_, std::abs(value - average_), share);
  }

  std::size_t padded() const { return static_cast<std::size_t>(average_ + 3 * deviation_); }

 private:
  unsigned weight_;
  std::size_t samples_ = 0;
  double average_ = 0;
  double deviation_ = 0;
};

}  // namespace nmt::heap
