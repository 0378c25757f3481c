#include "analysis/growth/suspects.h"

#include <catch2/catch.hpp>
#include <cmath>

#include "analysis/growth/diagnosis.h"
#include "views/behaviours.h"

namespace nmt::test {
namespace {

Holding leaking(double rate) {
  return [=](double now) { return rate * now; };
}

}  // namespace

TEST_CASE("a leak whose stacks each allocate once is one finding", "[suspects]") {
  std::vector<Holding> holdings;
  holdings.reserve(300);
  for (int site = 0; site < 300; ++site) holdings.emplace_back([=](double now) { return now > site / 10.0 ? 64 : 0; });
  analysis::Profile profile = simulate_life(30, holdings);
  for (std::size_t site = 0; site < 300; ++site) {
    give_stack(profile, site, {"remember", site % 3 == 0 ? "put" : "get", "step_" + std::to_string(site), "main"});
  }
  const analysis::GrowthReport report = analysis::find_growth(profile);
  REQUIRE(report.suspects.size() == 1);
  const analysis::Suspect& suspect = report.suspects.front();
  CHECK(suspect.origin->function == "remember");
  CHECK(suspect.growth.bytes_per_second == Approx(640).epsilon(0.03));
  CHECK(suspect.bytes == Approx(300 * 64).epsilon(0.02));
  REQUIRE(suspect.callers.size() == 2);
  CHECK(suspect.callers[0].frame->function == "get");
  CHECK(suspect.callers[0].share == Approx(2.0 / 3).epsilon(0.02));
}

TEST_CASE("two leaks through one helper are two findings", "[suspects]") {
  const std::string helper =
      GENERATE("xmalloc", "CRYPTO_malloc", "strdup", "void std::vector<int>::_M_realloc_insert<int>()",
               "java.nio.ByteBuffer.allocateDirect");
  analysis::Profile profile = simulate_life(30, {leaking(100), leaking(900)});
  give_stack(profile, 0, {helper, "log_request", "main"});
  give_stack(profile, 1, {helper, "open_session", "main"});
  const analysis::GrowthReport report = analysis::find_growth(profile);
  REQUIRE(report.suspects.size() == 2);
  CHECK(report.suspects[0].origin->function == "open_session");
  CHECK(report.suspects[1].origin->function == "log_request");
}

TEST_CASE("a function that serves each of a few callers a different size is a helper", "[suspects]") {
  analysis::Profile profile = simulate_life(30, {leaking(100), leaking(900)});
  give_stack(profile, 0, {"grab", "log_request", "main"});
  give_stack(profile, 1, {"grab", "open_session", "main"});
  CHECK(analysis::find_growth(profile).suspects.size() == 1);
  profile.sites[1].allocated_bytes *= 9;
  CHECK(analysis::find_growth(profile).suspects.size() == 2);
}

TEST_CASE("a cache and a sawtooth with the same origin neither hide a leak nor count in it", "[suspects]") {
  analysis::Profile profile = simulate_life(30, {[](double now) { return 1e6 * std::min(now, 25.0); },
                                                 [](double now) { return 1e6 * std::fmod(now, 4); }, leaking(100)});
  give_stack(profile, 0, {"new_buffer", "fill_cache", "main"});
  give_stack(profile, 1, {"new_buffer", "write_log", "main"});
  give_stack(profile, 2, {"new_buffer", "forget", "main"});
  const analysis::GrowthReport report = analysis::find_growth(profile);
  REQUIRE(report.suspects.size() == 1);
  CHECK(&report.suspects[0].lead() == &profile.sites[2]);
  CHECK(report.suspects[0].bytes == 3000);
  CHECK(report.bytes_per_second() == Approx(100).epsilon(0.02));
  REQUIRE(report.cleared.size() == 2);
  CHECK(report.cleared[0].trend.shape == analysis::Shape::levelled_off);
  CHECK(report.cleared[1].trend.shape == analysis::Shape::rises_and_falls);
}

TEST_CASE("what a JVM allocates for itself is a suspect only once it is large", "[suspects]") {
  analysis::Profile profile = simulate_life(30, {leaking(100), leaking(1e6), leaking(10)});
  profile.facts["jvm.version"] = "17";
  for (analysis::Site& site : profile.sites) site.category = record::Category::internal;
  give_stack(profile, 2, {"Java_Sessions_open", "Sessions.open"});
  const analysis::GrowthReport report = analysis::find_growth(profile);
  REQUIRE(report.suspects.size() == 2);
  CHECK(&report.suspects[0].lead() == &profile.sites[1]);
  CHECK(report.suspects[1].origin->function == "Java_Sessions_open");
}

TEST_CASE("threads that pile up are a suspect, and a stack that deepens is not", "[suspects]") {
  analysis::Profile profile = simulate_life(30, {leaking(8192), leaking(8192)});
  for (analysis::Site& site : profile.sites) site.source = record::Source::thread_stack;
  profile.sites[1].count = 30;
  const analysis::GrowthReport report = analysis::find_growth(profile);
  REQUIRE(report.suspects.size() == 1);
  CHECK(report.suspects[0].count == 30);
}

TEST_CASE("mixtures of sites with one origin", "[suspects]") {
  constexpr std::size_t kOrigins = 100;
  const std::size_t stacks = GENERATE(3, 10, 30);
  CAPTURE(stacks);
  Dice dice{stacks};
  const auto investigate = [&](const std::function<Holding(std::size_t)>& draw) {
    std::vector<Holding> holdings;
    holdings.reserve(kOrigins * stacks);
    for (std::size_t site = 0; site < kOrigins * stacks; ++site) holdings.push_back(draw(site % stacks));
    analysis::Profile profile = simulate_life(20, holdings);
    for (std::size_t site = 0; site < holdings.size(); ++site) {
      give_stack(profile, site, {"origin_" + std::to_string(site / stacks)});
    }
    std::vector<double> rates;
    for (const auto& suspect : analysis::find_growth(profile).suspects)
      rates.push_back(suspect.growth.bytes_per_second);
    return rates;
  };
  const auto harmless = [&](std::size_t) {
    return harmless_kinds()
        .at(static_cast<std::size_t>(dice.between(0, static_cast<double>(harmless_kinds().size()))))
        .draw(dice, 20)
        .holding;
  };

  // Of a hundred origins. The margin is for chance: compilers throw the dice of one expression in different orders.
  SECTION("harmless sites seldom add up to a leak") { CHECK(investigate(harmless).size() <= 3 + stacks / 2); }
  SECTION("nor do they hide one") {
    const auto rates = investigate([&](std::size_t stack) { return stack == 0 ? leaking(100) : harmless(stack); });
    CHECK(rates.size() >= kOrigins - 3);
    CHECK(rates[kOrigins / 2] == Approx(100).epsilon(0.01));
  }
  SECTION("a leak that takes its stacks at random has the rate of them all") {
    const double each = GENERATE(0.2, 0.5, 2.0);
    const auto rates = investigate([&](std::size_t) { return arrivals(dice.fork(), 1, leaking(each)); });
    CAPTURE(each);
    REQUIRE(rates.size() >= (each * static_cast<double>(stacks) < 1 ? 70 : 95));
    CHECK(rates[rates.size() / 2] == Approx(each * static_cast<double>(stacks)).epsilon(0.15));
  }
}

TEST_CASE("a cache whose entries pass from one stack to another is not growing", "[suspects]") {
  analysis::Profile profile = simulate_life(30, {[](double now) { return 1e6 - 2e4 * now; }, leaking(2e4)});
  give_stack(profile, 0, {"new_entry", "preload", "main"});
  give_stack(profile, 1, {"new_entry", "refresh", "main"});
  CHECK(analysis::find_growth(profile).suspects.empty());
}

TEST_CASE("a sawtooth that a JIT compiler moves to a new stack is still a sawtooth", "[suspects]") {
  const Holding interpreted = [](double now) {
    return now < 16 ? 1e7 + 4e6 * std::fmod(now, 2.8) : now < 18 ? 1.8e7 : 0;
  };
  analysis::Profile profile =
      simulate_life(21, {interpreted, [](double now) { return 4e6 * std::max(now - 16, 0.0); }});
  give_stack(profile, 0, {"new_buffer", "interpreter"});
  give_stack(profile, 1, {"new_buffer", "compiled"});
  CHECK(analysis::find_growth(profile).suspects.empty());
}

TEST_CASE("what a process freed as it exited still counts as growth", "[suspects]") {
  analysis::Profile profile = simulate_life(30, {leaking(100)});
  profile.process.state = analysis::State::exited;
  profile.sites[0].bytes = 0;
  CHECK(analysis::find_growth(profile).bytes_per_second() == Approx(100).epsilon(0.02));
}

TEST_CASE("each limit is reached by the growth that counts against it, the nearest first", "[suspects]") {
  analysis::Profile profile = simulate_life(20, {leaking(1000), leaking(3000)});
  profile.sites[0].count = 5000;  // of four bytes each, which take 32
  profile.sites[1].category = record::Category::direct;
  profile.total.ceiling = record::Ceiling::of(80'000 + 4000 * 50, record::Action::fail);
  profile.categories[index_of(record::Category::direct)].usage = {
      .malloc_bytes = 60'000, .ceiling = record::Ceiling::of(90'000, record::Action::fail)};
  profile.categories[index_of(record::Category::code)].usage.ceiling = record::Ceiling::of(1, record::Action::fail);
  const process::MemoryCgroup cgroup{.limit_bytes = 1'000'000, .used_bytes = 780'000};

  const auto deadlines = analysis::deadlines_of(profile, analysis::find_growth(profile), cgroup);
  REQUIRE(deadlines.size() == 3);
  CHECK(deadlines[0].category == "direct");
  CHECK(deadlines[0].seconds_left == Approx(10).epsilon(0.01));
  CHECK(deadlines[1].kind == analysis::Deadline::Kind::cgroup);
  CHECK(deadlines[1].seconds_left == Approx(220'000.0 / (8000 + 3000)).epsilon(0.01));
  CHECK(deadlines[2].category == "total");
  CHECK(deadlines[2].seconds_left == Approx(50).epsilon(0.01));
}

}  // namespace nmt::test
