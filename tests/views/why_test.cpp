#include <catch2/catch.hpp>
#include <csignal>

#include "render/text.h"
#include "support/answers.h"
#include "views/subjects.h"

namespace nmt::test {
namespace {

using Rates = std::vector<std::pair<std::string, double>>;

const Rates kServerRates{{"map_upload", 163'840}, {"track_visitor", 80'000}, {"parse_header", 12'000}};

// Exactly these, once each, in this order.
void check_suspects(const Json& answer, const Rates& expected, double tolerance) {
  const Json& suspects = answer["suspects"];
  INFO(suspects.dump());
  REQUIRE(suspects.size() == expected.size());
  for (std::size_t rank = 0; rank < expected.size(); ++rank) {
    CAPTURE(expected[rank].first);
    CHECK(has_frame(suspects[rank]["frames"], expected[rank].first));
    CHECK(suspects[rank]["bytes_per_second"].get<double>() == Approx(expected[rank].second).epsilon(tolerance));
  }
}

}  // namespace

TEST_CASE("why lists the three leaks of the server, and not its warm-up, cache or sawtooth", "[why]") {
  const std::string target = GENERATE(subjects().leaking_server, subjects().server_snapshot);
  const Outcome outcome = run_nmt({"why", target, "--json"});
  CHECK(outcome.status == 1);
  const Json answer = Json::parse(outcome.out);
  check_suspects(answer, kServerRates, 0.1);
  CHECK(answer["death"].is_null());
  const double room = (1 << 30) - answer["total"]["bytes"].get<double>();
  const auto ceiling = std::find_if(answer["limits"].begin(), answer["limits"].end(),
                                    [](const Json& limit) { return limit["category"] == "total"; });
  REQUIRE(ceiling != answer["limits"].end());
  CHECK((*ceiling)["seconds_left"].get<double>() == Approx(room / 255'840).epsilon(0.1));
}

TEST_CASE("why's text has the rates, plots and time left on one screen", "[why]") {
  const Outcome outcome = run({kNmt, "why", subjects().leaking_server}, {"COLUMNS=80"});
  CHECK_THAT(outcome.out, Catch::Contains("3 suspects are growing") &&
                              Catch::Contains("KiB/s  map_upload (server.cpp:") && Catch::Contains("▁▂") &&
                              Catch::Contains("reaches the total ceiling of 1.0 GiB in 1 h"));
  CHECK(render::wrap(outcome.out, 80).size() <= 24);
  CHECK_THAT(outcome.out, Catch::Matches("[^]*level for .* s +cache_response[^]*"));
}

TEST_CASE("a steady process gets exit 0, also one that is idle", "[why]") {
  const std::string target = GENERATE(subjects().steady_server, subjects().harmless_habits, subjects().idle_habits);
  const Outcome outcome = run_nmt({"why", target});
  INFO(outcome.out);
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Contains("Nothing is growing"));
}

TEST_CASE("slow, stepwise, late and hidden leaks are each one finding", "[why]") {
  check_suspects(ask({"why", subjects().leaking_habits}),
                 {{"leak_in_steps", 120'000},
                  {"leak_large_grabs", 70'000},
                  {"leak_late", 50'000},
                  {"leak_into_map", 20'000},
                  {"leak_under_sawtooth", 10'000},
                  {"leak_by_many_paths", 6400},
                  {"leak_small_grabs", 3000},
                  {"leak_slowly", 20}},
                 0.25);
  CHECK_THAT(run_nmt({"why", subjects().leaking_habits, "--top", "9"}).out, Catch::Contains(", from xmalloc"));
}

TEST_CASE("objects that an extension leaks are its own findings, and not the interpreter's", "[why][python]") {
  const Json answer = ask({"why", subjects().python_extension});
  INFO(answer["suspects"].dump());
  REQUIRE(answer["suspects"].size() == 2);
  CHECK(answer["suspects"][0]["origin"]["function"] == "encode_address");
  CHECK(answer["suspects"][1]["origin"]["function"] == "encode_name");
  CHECK(answer["blind_spots"].empty());
}

TEST_CASE("Python's own pools are a blind spot", "[python]") {
  const Outcome outcome = run(nmt_run({}, {"/usr/bin/python3", "-c", "pass"}), {"PYTHONMALLOC=pymalloc"});
  CHECK_THAT(outcome.err, Catch::Contains("Blind spot: Python") && Catch::Contains("PYTHONMALLOC=malloc"));
}

TEST_CASE("a young process gets exit 2, and the reason", "[why]") {
  const TempDir directory;
  run({"true"}, preloaded("-o " + directory / "record"));
  const Outcome outcome = run_nmt({"why", directory / "record", "--json"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains("too little history"));
  const Json answer = Json::parse(outcome.out);
  CHECK(answer["suspects"].empty());
  CHECK(answer["bytes_per_second"].is_null());
}

TEST_CASE("for a killed process why gives the cause and what was growing", "[why]") {
  const Json answer = ask({"why", subjects().killed_server});
  CHECK(answer["death"]["cause"] == "signal");
  check_suspects(answer, kServerRates, 0.1);
  CHECK(answer["seconds_left"].is_null());
  CHECK_THAT(run_nmt({"why", subjects().killed_server}).out,
             Catch::Contains("SIGKILL") && Catch::Contains("At the end it held"));
}

TEST_CASE("a death is told even where history is too short", "[why]") {
  const TempDir directory;
  Process server{{program("cases/server")}, preloaded("-o " + directory / "record")};
  server.wait_until_ready();
  server.kill(SIGKILL);
  server.finish();
  CHECK(Json::parse(run_nmt({"why", directory / "record", "--json"}).out)["death"]["cause"] == "unknown");
}

TEST_CASE("an abort for heap damage is told with the damage", "[why]") {
  const TempDir directory;
  run(nmt_run({"-o", directory / "record"}, {program("cases/corrupt"), "overflow"}));
  CHECK_THAT(run_nmt({"why", directory / "record"}).out,
             Catch::Contains("SIGABRT") && Catch::Contains("last fault report was overflow"));
}

TEST_CASE("at summary level, growth is found without stacks", "[why]") {
  const Json answer = ask({"why", subjects().summary_server});
  REQUIRE_FALSE(answer["suspects"].empty());
  CHECK(answer["suspects"][0]["frames"].empty());
  CHECK(answer["suspects"][0]["bytes_per_second"].get<double>() == Approx(163'840).epsilon(0.1));
}

}  // namespace nmt::test
