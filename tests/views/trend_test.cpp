// The host's bucket policy and the verdict, together, on lives from 15 seconds to 15 days.
#include <catch2/catch.hpp>
#include <cmath>

#include "analysis/growth/suspects.h"
#include "views/behaviours.h"

namespace nmt::test {
namespace {

struct Score {
  double right = 0;
  double drawn = 0;
  std::vector<double> rate_errors;
};

// Every kind lives in the same simulated process, as sampling is most of the cost.
void add_scores(std::vector<Score>& scores, const std::vector<Kind>& kinds, Dice& dice, double life, std::size_t each) {
  std::vector<Holding> holdings;
  std::vector<double> true_rates;
  for (std::size_t index = 0; index < kinds.size() * each; ++index) {
    Behaviour behaviour = kinds[index / each].draw(dice, life);
    holdings.push_back(std::move(behaviour.holding));
    true_rates.push_back(behaviour.bytes_per_second);
  }
  const analysis::Profile profile = simulate_life(life, holdings);
  std::vector<double> found_rates(holdings.size());
  for (const analysis::Suspect& suspect : analysis::find_growth(profile).suspects) {
    found_rates[&suspect.lead() - profile.sites.data()] = suspect.growth.bytes_per_second;
  }
  for (std::size_t index = 0; index < holdings.size(); ++index) {
    Score& score = scores[index / each];
    ++score.drawn;
    if ((found_rates[index] > 0) == (true_rates[index] > 0)) ++score.right;
    if (found_rates[index] > 0 && true_rates[index] > 0) {
      score.rate_errors.push_back(std::abs(found_rates[index] / true_rates[index] - 1));
    }
  }
}

std::vector<Score> scores_of(const std::vector<Kind>& kinds) {
  Dice dice{7};
  std::vector<Score> scores(kinds.size());
  for (int life = 0; life < 40; ++life) add_scores(scores, kinds, dice, dice.scale(15, 60), 15);
  for (int life = 0; life < 20; ++life) add_scores(scores, kinds, dice, dice.scale(60, 7200), 10);
  return scores;
}

double rate_found(double life, const Holding& holding, const Activity& activity = {}) {
  return analysis::find_growth(simulate_life(life, {holding}, activity)).bytes_per_second();
}

}  // namespace

TEST_CASE("leaks of every kind are found, at their true rates", "[trend]") {
  std::vector<Score> scores = scores_of(leaking_kinds());
  for (std::size_t index = 0; index < scores.size(); ++index) {
    const Kind& kind = leaking_kinds()[index];
    Score& score = scores[index];
    CAPTURE(kind.name);
    REQUIRE(score.right / score.drawn >= kind.share_right);
    std::ranges::sort(score.rate_errors);
    CHECK(score.rate_errors[score.rate_errors.size() * 9 / 10] <= kind.rate_error);
  }
}

TEST_CASE("harmless ways of holding memory are not suspects", "[trend]") {
  const std::vector<Score> scores = scores_of(harmless_kinds());
  for (std::size_t index = 0; index < scores.size(); ++index) {
    CAPTURE(harmless_kinds()[index].name);
    CHECK(scores[index].right / scores[index].drawn >= harmless_kinds()[index].share_right);
  }
}

TEST_CASE("a process that is 15 days old", "[trend]") {
  constexpr double kDay = 86400;
  constexpr double kLife = 15.4 * kDay;
  const analysis::Profile profile = simulate_life(
      kLife, {
                 [](double now) { return 1000 * std::max(now - (kLife - 60), 0.0); },  // began a minute ago
                 [](double now) { return 2e6 * std::fmod(now, 2) + 10 * now; },        // under a sawtooth
                 [](double now) { return 86400 * std::floor(now / kDay); },            // once a day
                 [](double now) { return 24 * std::floor(now / 3600); },               // a block an hour
                 [](double now) { return 1000 * std::min(now, 10 * kDay); },           // full after ten days
                 [](double now) { return 1000 * std::fmod(now, kDay); },               // emptied every night
                 [](double now) { return 1e6 * std::max(std::fmod(now - kLife - 1, 3600) + 120, 0.0); },  // hourly job
             });
  const analysis::GrowthReport report = analysis::find_growth(profile);
  const std::vector<double> expected{1000, 10, 1, 24.0 / 3600};
  REQUIRE(report.suspects.size() == expected.size());
  for (std::size_t rank = 0; rank < expected.size(); ++rank) {
    CHECK(&report.suspects[rank].lead() == &profile.sites[rank]);
    CHECK(report.suspects[rank].growth.bytes_per_second == Approx(expected[rank]).epsilon(0.08));
  }
}

TEST_CASE("a program that wakes every few seconds takes few samples, and still shows its leak", "[trend]") {
  const double period = GENERATE(1.0, 2.0, 3.0);
  const double life = GENERATE(15.1, 16.9, 300.5);
  const Activity wakes = [=](double now) { return std::ceil(now / period) * period; };
  CHECK(rate_found(
            life, [=](double now) { return 500 * std::floor(now / period); }, wakes) ==
        Approx(500 / period).epsilon(0.05));
}

TEST_CASE("growth is forgotten once a process has been idle for a quarter as long", "[trend]") {
  const Holding grows = [](double now) { return 1000 * std::min(now, 40.0); };
  const Activity until_idle = [](double now) { return now < 40 ? now : 1e9; };
  CHECK(rate_found(48, grows, until_idle) == Approx(1000).epsilon(0.02));
  CHECK(rate_found(52, grows, until_idle) == 0);
  // Where the process goes on working, the silence says more.
  CHECK(rate_found(48, grows) == 0);
}

TEST_CASE("a process that never took a sample is steady once it is old enough", "[trend]") {
  const Holding constant = [](double) { return 1e9; };
  const Activity never = [](double) { return 1e9; };
  CHECK_THAT(analysis::find_growth(simulate_life(7.9, {constant}, never)).cannot_tell, Catch::Contains("too little"));
  const analysis::Profile profile = simulate_life(8, {constant}, never);
  CHECK(analysis::find_growth(profile).cannot_tell.empty());
  CHECK(analysis::find_growth(profile).suspects.empty());
}

TEST_CASE("a runaway of two seconds is a suspect only if memory ran out", "[trend]") {
  const analysis::Profile profile = simulate_life(100, {[](double now) { return 1e8 * std::max(now - 98, 0.0); }});
  CHECK(analysis::find_growth(profile).suspects.empty());
  CHECK(analysis::find_growth(profile, true).bytes_per_second() == Approx(1e8).epsilon(0.1));
}

TEST_CASE("a leak that stalls at the limit is blamed for the kill, and a warm-up long before it is not", "[trend]") {
  const Holding fills = [](double now) { return 1e6 * std::min(now, 60.0); };
  const analysis::Profile stalled = simulate_life(200, {fills});
  CHECK(analysis::find_growth(stalled).suspects.empty());
  CHECK(analysis::find_growth(stalled, true).bytes_per_second() == Approx(1e6).epsilon(0.15));
  CHECK(analysis::find_growth(stalled, true).stalled_seconds == Approx(140).epsilon(0.15));
  CHECK(analysis::find_growth(simulate_life(3600, {fills}), true).suspects.empty());
}

TEST_CASE("steady mappings do not clear a process that has its own malloc", "[trend]") {
  analysis::Profile profile = simulate_life(60, {[](double) { return 1e6; }});
  profile.sites.front().source = record::Source::mapping;
  profile.total.allocations = 1;
  profile.add_blind_spot("it has its own malloc");
  CHECK_THAT(analysis::find_growth(profile).cannot_tell, Catch::Contains("not tracked"));
}

TEST_CASE("a process that is not tracked any more is not called steady", "[trend]") {
  analysis::Profile profile = simulate_life(60, {});
  profile.process.replaced = true;
  CHECK_THAT(analysis::find_growth(profile).cannot_tell, Catch::Contains("not tracked"));
}

}  // namespace nmt::test
