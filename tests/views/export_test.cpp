// Each export is read by the tool that it is for.
#include <sys/wait.h>

#include <catch2/catch.hpp>
#include <csignal>
#include <fstream>
#include <sstream>

#include "process/files.h"
#include "render/folded.h"
#include "render/pprof.h"
#include "render/prometheus.h"
#include "support/browser.h"
#include "views/promtool.h"
#include "views/simulated_life.h"
#include "views/subjects.h"

namespace nmt::test {
namespace {

std::string exported(const std::string& target, const Words& options) {
  const Outcome outcome = run_nmt(Words{"export", target} + options);
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

std::string pprof_says(const std::string& profile, const Words& options) {
  const TempDir directory;
  const Outcome outcome = run(Words{"go", "tool", "pprof"} + options + Words{directory.write("heap.pb.gz", profile)},
                              {"HOME=" + directory.path()});
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

std::string folded_stacks(const analysis::Profile& profile) {
  std::string text;
  render::write_folded_stacks(profile, analysis::kMeasures.front(), [&](std::string_view piece) { text += piece; });
  return text;
}

std::int64_t folded_sum(const std::string& folded, std::string_view part) {
  std::int64_t sum = 0;
  std::istringstream lines{folded};
  for (std::string line; std::getline(lines, line);) {
    if (contains(line, part)) sum += std::stoll(line.substr(line.rfind(' ')));
  }
  return sum;
}

}  // namespace

TEST_CASE("pprof opens the profile, and shows live bytes with names and lines", "[export]") {
  const std::string& record = subjects().server_snapshot;
  const Json total = ask({"report", record})["total"];
  const std::string profile = exported(record, {"--format", "pprof"});
  const std::string top = pprof_says(profile, {"-top", "-lines", "-unit=B"});
  CHECK_THAT(top, Catch::Contains("File: server") && Catch::Contains("Type: inuse_space") &&
                      Catch::Contains("of " + total["bytes"].dump() + "B total") && Catch::Contains(" 8000000B") &&
                      Catch::Contains("load_routes") && Catch::Contains("server.cpp:"));
  CHECK_THAT(pprof_says(profile, {"-top", "-sample_index=alloc_objects"}),
             Catch::Contains("of " + total["allocations"].dump() + " total"));
  CHECK_THAT(pprof_says(profile, {"-tags"}), Catch::Contains("category") && Catch::Contains("app"));
}

TEST_CASE("folded stacks add up to the total, outermost frame first", "[export]") {
  const std::string record = GENERATE(subjects().server_snapshot, subjects().summary_server);
  const Json total = ask({"report", record})["total"];
  const std::string folded = exported(record, {"--format", "folded"});
  CHECK(folded_sum(folded, "") == total["bytes"]);
  CHECK(folded_sum(exported(record, {"--format", "folded", "--value", "allocations"}), "") == total["allocations"]);
  CHECK_THAT(folded,
             Catch::Contains(record == subjects().summary_server ? "[app: server] " : ";main;load_routes 8000000\n"));
}

TEST_CASE("promtool accepts the metrics, and they have the report's figures", "[export]") {
  const std::string& record = subjects().server_snapshot;
  const Json report = ask({"report", record});
  const std::string metrics = exported(record, {"--format", "prometheus"});
  CHECK(promtool_complaints(metrics).empty());
  const std::string labels = "{pid=\"" + subjects().leaking_server + "\",program=\"server\"";
  CHECK_THAT(metrics, Catch::Contains("\nnmt_bytes" + labels + ",category=\"app\"} " +
                                      report["categories"]["app"]["bytes"].dump() + '\n') &&
                          Catch::Contains("\nnmt_total_limit_bytes" + labels + "} 1073741824\n") &&
                          Catch::Contains("\nnmt_growth_bytes_per_second" + labels + ",category=\"app\"} 2"));
}

TEST_CASE("the report on a running process has its suspects, categories and RSS account", "[export]") {
  const Json seen = ask_page(exported(subjects().leaking_server, {"--format", "html"}), R"(
    return ["suspects", "categories", "rss", "flame"].map((id) => byId(id).innerText);)");
  CHECK_THAT(seen[0],
             Catch::Contains("map_upload") && Catch::Contains("track_visitor") && Catch::Contains("parse_header"));
  CHECK_THAT(seen[1], Catch::Contains("app"));
  CHECK_THAT(seen[2], Catch::Contains("unexplained"));
  CHECK_THAT(seen[3], Catch::Contains("cache_response"));
}

TEST_CASE("folded stacks that take many pieces lose no line", "[export]") {
  constexpr std::size_t kSites = 300;
  analysis::Profile profile = simulate_life(1, std::vector<Holding>(kSites, [](double) { return 5; }));
  std::string expected;
  for (std::size_t site = 0; site < kSites; ++site) {
    const std::string name = std::string(4000, 'f') + std::to_string(site);
    give_stack(profile, site, {name, "main"});
    expected += "main;" + name + " 5\n";
  }
  const bool is_whole = folded_stacks(profile) == expected;
  CHECK(is_whole);
}

TEST_CASE("an export that is interrupted leaves the old file and nothing else", "[export]") {
  const int interrupt = GENERATE(SIGINT, SIGTERM, SIGHUP);
  const TempDir folder;
  const std::string path = folder.write("stacks.folded", "old");
  const pid_t child = fork();
  if (child == 0) {
    std::signal(interrupt, SIG_DFL);
    process::write_file_in_pieces(path, [&](const process::Sink& sink) {
      sink("new");
      std::raise(interrupt);
    });
    _exit(0);
  }
  int status = 0;
  REQUIRE(waitpid(child, &status, 0) == child);
  CHECK(WTERMSIG(status) == interrupt);
  CHECK(process::list_directory(folder.path()) == Words{"stacks.folded"});
  CHECK(process::read_file(path) == "old");
}

TEST_CASE("a draft of the same pid in another container is left alone", "[export]") {
  const TempDir folder;
  const std::string theirs = folder / (".nmt-draft-" + std::to_string(getpid()));
  std::ofstream{theirs} << "theirs";
  CHECK_THROWS_WITH(process::write_file(folder / "stacks.folded", "ours"), Catch::Contains("File exists"));
  CHECK(process::read_file(theirs) == "theirs");
}

TEST_CASE("text from the host cannot break a format", "[export]") {
  const std::string awkward = "a;b \"c\"\\\n} 1\xff";
  analysis::Profile profile = simulate_life(1, {[](double) { return 5; }});
  give_stack(profile, 0, {awkward, "main"});
  profile.process.arguments = {awkward};
  profile.categories[0].name = awkward;

  CHECK(folded_stacks(profile) == "main;a:b \"c\"\\?} 1? 5\n");
  CHECK_THAT(pprof_says(render::pprof_profile(profile, analysis::kMeasures.front()), {"-top"}),
             Catch::Contains("a;b \"c\""));
  render::Metrics metrics;
  metrics.add(profile);
  const std::string once = metrics.text();
  CHECK(promtool_complaints(once).empty());
  metrics.add(profile);
  CHECK(metrics.text() == once);
}

TEST_CASE("a file's name can choose the format", "[export]") {
  const TempDir directory;
  CHECK(ask({"export", subjects().server_snapshot, "-o", directory / "a.html"})["format"] == "html");
  CHECK(process::read_file(directory / "a.html").starts_with("<!DOCTYPE html>"));
}

TEST_CASE("a bad export gets exit 2 and a reason, and loses nothing", "[export]") {
  const std::string& record = subjects().server_snapshot;
  const std::string before = process::read_file(record);
  const auto [options, reason] =
      GENERATE_REF(table<Words, std::string>({{{"--format", "folded", "-o", record}, "is a record"},
                                              {{"--format", "folded", "-o", record + "/below"}, "below"},
                                              {{"--format", "folded", "-o", "/dev/full"}, "No space"},
                                              {{"--format", "pdf"}, "pprof"},
                                              {{"--value", "peak"}, "--format"}}));
  const Outcome outcome = run_nmt(Words{"export", record} + options);
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains(reason));
  CHECK(process::read_file(record) == before);
}

}  // namespace nmt::test
