#include "views/behaviours.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace nmt::test {

// In the unnamed namespace, it would hide the operator that joins Words.
static Holding operator+(Holding left, Holding right) {
  return [left = std::move(left), right = std::move(right)](double now) { return left(now) + right(now); };
}

namespace {

constexpr double kMegabyte = 1e6;

Holding ramp(double rate, double from, double until = 1e18) {
  return [=](double now) { return rate * (std::clamp(now, from, until) - from); };
}

Holding stairs(double step, double period, double first, double until = 1e18) {
  return [=](double now) { return now < first ? 0 : step * (1 + std::floor((std::min(now, until) - first) / period)); };
}

Holding sawtooth(double height, double period, double duty = 1) {
  return [=](double now) {
    const double phase = std::fmod(now, period) / period / duty;
    return phase < 1 ? height * phase : 0;
  };
}

Holding churn(Dice dice, double height) {
  return [=](double) mutable { return height * (dice.between(0, 0.5) + dice.between(0, 0.5)); };
}

// Wanders between 0 and `height`, and crosses that range in about `crossing` seconds.
Holding queue(Dice dice, double height, double crossing) {
  return [=, held = 0.0, before = 0.0](double now) mutable {
    const double stride = height * std::sqrt(3 * std::min((now - before) / crossing, 1.0));
    before = now;
    return held = std::clamp(held + dice.between(-stride, stride), 0.0, height);
  };
}

// Entries of random sizes that each stay for `stay` seconds, as in a cache that evicts the oldest.
Holding turnover(Dice dice, double stay, int entries) {
  return [=, sizes = std::vector<double>(entries), added = 0L, held = 0.0](double now) mutable {
    const auto due = static_cast<long>(now / stay * entries);
    for (added = std::max(added, due - entries); added < due; ++added) {
      const double size = std::floor(dice.between(0, 2 * kMegabyte / entries));
      held += size - std::exchange(sizes[added % entries], size);
    }
    return held;
  };
}

}  // namespace

Holding arrivals(Dice dice, double block, const std::function<double(double)>& expected_by) {
  return [=, count = 0.0, next = -std::log(dice.between(1e-9, 1))](double now) mutable {
    for (const double expected = expected_by(now); next < expected; ++count) next -= std::log(dice.between(1e-9, 1));
    return count * block;
  };
}

double Dice::scale(double low, double high) { return std::exp(between(std::log(low), std::log(high))); }

const std::vector<Kind>& leaking_kinds() {
  static const std::vector<Kind> kinds{
      {"a steady leak",
       [](Dice& dice, double) {
         const double rate = dice.scale(100, 1e7);
         return Behaviour{ramp(rate, 0), rate};
       },
       1, 0.02},
      {"a small block now and then",
       [](Dice& dice, double life) {
         const double period = dice.scale(0.5, life / 5);
         return Behaviour{stairs(24, period, dice.between(0, period)), 24 / period};
       },
       0.98, 0.15},
      {"a few large steps",
       [](Dice& dice, double life) {
         const double period = life / dice.between(3.1, 8);
         return Behaviour{stairs(kMegabyte, period, dice.between(0, period)), kMegabyte / period};
       },
       0.95, 0.2},
      {"bursts",
       [](Dice& dice, double life) {
         const double period = life / dice.scale(3.5, 30);
         const double duty = dice.between(0.1, 0.5);
         return Behaviour{stairs(kMegabyte, period, duty * period) + sawtooth(kMegabyte, period, duty),
                          kMegabyte / period};
       },
       0.98, 0.15},
      {"random arrivals",
       [](Dice& dice, double life) {
         const double per_second = dice.scale(40, 2000) / life;
         return Behaviour{arrivals(dice.fork(), 100, ramp(per_second, 0)), 100 * per_second};
       },
       0.97, 0.25},
      {"a vector that doubles",
       [](Dice& dice, double) {
         const double rate = dice.scale(1e3, 1e5);
         return Behaviour{[=](double now) { return std::exp2(std::ceil(std::log2(1 + rate * now))); }, rate};
       },
       0.98, 0.1},
      {"a leak that starts late",
       [](Dice& dice, double life) {
         return Behaviour{stairs(kMegabyte, 1e18, 0) + ramp(5000, life - dice.scale(std::min(life / 3, 60.0), life)),
                          5000};
       },
       1, 0.05},
      {"a leak after a warm-up",
       [](Dice& dice, double life) {
         const double warm = dice.between(0.01, 0.5) * life;
         return Behaviour{ramp(64 * kMegabyte / warm, 0, warm) + ramp(500, 0), 500};
       },
       1, 0.05},
      {"a leak after a warm-up that was freed",
       [](Dice& dice, double life) {
         const double warm = dice.between(0.05, 0.25) * life;
         return Behaviour{sawtooth(1e12, 1e9, warm / 1e9) + ramp(500, 0), 500};
       },
       1, 0.05},
      {"a leak that speeds up",
       [](Dice& dice, double life) {
         const double faster = dice.between(0.3, 0.7) * life;
         return Behaviour{ramp(1000, 0) + ramp(9000, faster), 10000};
       },
       1, 0.1},
      {"a leak that slows with the load",
       [](Dice& dice, double life) {
         return Behaviour{ramp(1000, 0, dice.between(0.3, 0.65) * life) + ramp(1000, 0), 1000};
       },
       1, 0.1},
      {"a leak under churn",
       [](Dice& dice, double life) {
         const double rate = dice.scale(1.5, 30) * kMegabyte / life;
         return Behaviour{churn(dice.fork(), kMegabyte) + ramp(rate, 0), rate};
       },
       0.97, 0.2},
      {"a leak under a sawtooth",
       [](Dice& dice, double life) {
         const double rate = dice.scale(1, 30) * kMegabyte / life;
         return Behaviour{sawtooth(kMegabyte, dice.scale(1, life / 5)) + ramp(rate, 0), rate};
       },
       0.95, 0.2},
      {"a leak far smaller than its sawtooth",
       [](Dice& dice, double life) {
         const double rate = std::max(2 / std::sqrt(life), 0.05) * kMegabyte / life;
         return Behaviour{sawtooth(kMegabyte, dice.between(1.5, 3)) + ramp(rate, 0), rate};
       },
       0.85, 0.3},
      {"a leak in a cache of entries of many sizes",
       [](Dice& dice, double life) {
         const double rate = dice.scale(0.5, 10) * kMegabyte / life;
         return Behaviour{turnover(dice.fork(), dice.scale(0.05, 0.3) * life, 300) + ramp(rate, 0), rate};
       },
       0.9, 0.3},
      {"a late leak under churn",
       [](Dice& dice, double life) {
         const double lasted = dice.scale(std::min(life / 3, 60.0), life / 2);
         return Behaviour{churn(dice.fork(), kMegabyte / 8) + ramp(kMegabyte / lasted, life - lasted),
                          kMegabyte / lasted};
       },
       0.97, 0.2},
  };
  return kinds;
}

const std::vector<Kind>& harmless_kinds() {
  static const std::vector<Kind> kinds{
      {"a cache that has filled",
       [](Dice& dice, double life) { return Behaviour{ramp(kMegabyte, 0, dice.between(0, 0.82) * life)}; }},
      {"a full cache that churns",
       [](Dice& dice, double life) {
         const double full = dice.between(0.01, 0.75) * life;
         return Behaviour{ramp(64 * kMegabyte / full, 0, full) + churn(dice.fork(), dice.scale(1e3, 3 * kMegabyte))};
       },
       0.995},
      {"a full cache of entries of many sizes",
       [](Dice& dice, double life) {
         return Behaviour{turnover(dice.fork(), dice.scale(0.05, 0.5) * life, static_cast<int>(dice.scale(50, 1000)))};
       },
       0.99},
      {"a cache that filled in steps",
       [](Dice& dice, double life) {
         const double full = dice.between(0.1, 0.6) * life;
         return Behaviour{stairs(kMegabyte, full / dice.between(4, 20), 0, full)};
       }},
      {"a cache of random keys",
       [](Dice& dice, double life) {
         const double keys = dice.scale(100, 10000);
         const double scale = dice.between(0.02, 0.25) * life;
         return Behaviour{arrivals(dice.fork(), 1000, [=](double now) { return -keys * std::expm1(-now / scale); })};
       },
       0.96},
      {"a late warm-up",
       [](Dice& dice, double life) {
         const double from = dice.between(0.2, 0.6) * life;
         return Behaviour{ramp(kMegabyte, from, from + dice.between(0, 0.2) * life)};
       }},
      {"a warm-up in two phases",
       [](Dice& dice, double life) {
         const double second = dice.between(0.3, 0.9) * life;
         return Behaviour{ramp(kMegabyte, 0, life / 15) + ramp(kMegabyte, second, second + life / 15)};
       },
       1},
      {"a short sawtooth", [](Dice& dice, double) { return Behaviour{sawtooth(4 * kMegabyte, dice.scale(0.1, 4))}; },
       0.995},
      {"a sawtooth in step with the samples",
       [](Dice& dice, double) { return Behaviour{sawtooth(kMegabyte, std::exp2(std::floor(dice.between(-2, 2))))}; },
       0.995},
      {"a long sawtooth",
       [](Dice& dice, double life) { return Behaviour{sawtooth(4 * kMegabyte, dice.scale(4, 0.95 * life))}; }, 0.995},
      {"a batch job",
       [](Dice& dice, double life) {
         return Behaviour{sawtooth(kMegabyte, dice.scale(4, life / 2), dice.between(0.2, 0.8))};
       }},
      {"work in flight", [](Dice& dice, double) { return Behaviour{churn(dice.fork(), dice.scale(3, 1e7))}; }, 0.995},
      {"a bounded queue",
       [](Dice& dice, double life) { return Behaviour{queue(dice.fork(), kMegabyte, dice.scale(0.1, life / 4))}; },
       0.97},
      {"a daily load",
       [](Dice& dice, double life) {
         const double day = life / dice.scale(1.2, 20);
         const Holding load = [=](double now) { return kMegabyte * (1 - std::cos(6.283 * now / day)); };
         return Behaviour{load + churn(dice.fork(), kMegabyte / 5)};
       },
       0.99},
  };
  return kinds;
}

}  // namespace nmt::test
