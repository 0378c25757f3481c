// Ways in which programs hold memory, each drawn at random for a life of a given length.
#pragma once

#include <random>
#include <string_view>
#include <vector>

#include "views/simulated_life.h"

namespace nmt::test {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}
  double between(double low, double high) {
    return low + (high - low) * static_cast<double>(engine_() >> 11) * 0x1p-53;
  }
  // Every order of magnitude is as likely.
  double scale(double low, double high);
  Dice fork() { return Dice{engine_()}; }

 private:
  std::mt19937_64 engine_;
};

// Blocks that arrive at random, at a rate that can change with time.
Holding arrivals(Dice dice, double block, const std::function<double(double)>& expected_by);

struct Behaviour {
  Holding holding;
  double bytes_per_second = 0;  // the true rate of its leak
};

struct Kind {
  std::string_view name;
  Behaviour (*draw)(Dice& dice, double life);
  double share_right = 1;  // of the verdicts, at least; less than 1 where chance can imitate the opposite
  double rate_error = 0;   // in nine cases of ten, at most
};

const std::vector<Kind>& leaking_kinds();
const std::vector<Kind>& harmless_kinds();

}  // namespace nmt::test
