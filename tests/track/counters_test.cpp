#include <cstring>
#include <map>
#include <random>
#include <sstream>

#include "base/system.h"
#include "process/files.h"
#include "support/soak.h"
#include "track/tracked.h"

namespace nmt::test {
namespace {

// Bytes, count, allocations and allocated bytes.
using Figures = std::array<std::int64_t, 4>;
using Ledger = std::map<int, Figures>;

constexpr int kTurns = 7;

void add_figures(Figures& sum, const Figures& part) { std::ranges::transform(sum, part, sum.begin(), std::plus{}); }

// Summary level tells only categories apart.
std::map<int, Ledger> shadows_by_pid(const std::string& output, bool has_stacks) {
  std::map<int, Ledger> shadows;
  std::istringstream lines{output};
  Figures figures{};
  for (int pid = 0, stack = 0; lines >> pid >> stack >> figures[0] >> figures[1] >> figures[2] >> figures[3];) {
    if (figures[2] != 0) add_figures(shadows[pid][has_stacks ? stack : stack >> kTurns], figures);
  }
  return shadows;
}

Ledger ledger_in(const Profile& profile) {
  Ledger ledger;
  for (const analysis::Site& site : profile.sites) {
    const std::string& category = profile.category_of(site).name;
    if (!category.starts_with("model") || site.allocations == 0) continue;
    int stack = category.back() - '0';
    const Words functions = functions_of(profile, site.stack);
    std::for_each(functions.rbegin(), functions.rend(), [&](const std::string& function) {
      if (function == "left" || function == "right") stack = 2 * stack + (function == "right" ? 1 : 0);
    });
    add_figures(ledger[stack], {site.bytes, site.count, static_cast<std::int64_t>(site.allocations),
                                static_cast<std::int64_t>(site.allocated_bytes)});
  }
  return ledger;
}

void check_against_victims_counts(const Profile& profile, const std::string& counts_file) {
  std::array<std::int64_t, 8> counts{};
  std::memcpy(counts.data(), process::read_file(counts_file).data(), sizeof counts);
  for (std::int64_t worker = 0; worker < 4; ++worker) {
    const analysis::Usage usage = usage_of(profile, "victim" + std::to_string(worker));
    const auto allocations = static_cast<std::int64_t>(usage.allocations);
    // The record is ahead by the one call that the kill cut short, at most.
    const std::int64_t allocations_ahead = allocations - counts[2 * worker];
    const std::int64_t frees_ahead = allocations - usage.malloc_count - counts[2 * worker + 1];
    CAPTURE(allocations_ahead, frees_ahead);
    REQUIRE((allocations_ahead >= 0 && frees_ahead >= 0 && allocations_ahead + frees_ahead <= 1));
    REQUIRE(usage.malloc_bytes == usage.malloc_count * 100 * (worker + 1));
  }
}

}  // namespace

TEST_CASE("counters match a shadow ledger to the byte, across threads and forks", "[counters][soak]") {
  const std::string options = GENERATE("--level detail", "--level summary", "--limit total=1g --limit model1=1m:warn",
                                       "--quarantine 1m --verify-interval 20000");
  const int seed = GENERATE(range(1, soak_size(2, 4)));
  CAPTURE(options, seed);
  const TempDir folder;
  const Outcome outcome = run(track_program({"model", std::to_string(seed), soak_size("100000", "2000000")}),
                              preloaded(options + " -o " + folder / "%p"));
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  CHECK(occurrences(outcome.err, "nmt: ") == occurrences(outcome.err, "nmt: limit: "));

  const auto shadows = shadows_by_pid(outcome.out, !contains(options, "summary"));
  REQUIRE(shadows.size() == 5);
  for (const auto& [pid, shadow] : shadows) {
    const Profile profile = analysis::open_profile(folder / std::to_string(pid));
    CHECK(ledger_in(profile) == shadow);
    const analysis::Usage noise = usage_of(profile, "noise");
    CHECK((noise.malloc_count <= 1 && noise.malloc_bytes == 100 * noise.malloc_count));
    CHECK_THAT(profile.blind_spots, Catch::Equals(Words{}));
  }
}

TEST_CASE("a kill at any moment leaves a record that is exact", "[counters][soak]") {
  std::mt19937 random{1};
  const TempDir folder;
  for (int kill = 0; kill < soak_size(40, 1000); ++kill) {
    const std::string counts = folder.write("counts", std::string(64, '\0'));
    Stepped victim{track_program({"victim", counts})};
    victim.run_to("work");
    sys::sleep_microseconds(static_cast<long>(random() % 40'000));
    REQUIRE(victim.kill().status == 128 + SIGKILL);
    const Profile profile = victim.profile();
    REQUIRE(profile.process.state == analysis::State::killed);
    check_against_victims_counts(profile, counts);
  }
}

TEST_CASE("a full record says so, and its categories stay exact", "[counters]") {
  const std::string size = GENERATE("64k", "256k");
  const TempDir folder;
  const Outcome outcome =
      run(track_program({"model", "1", "100000"}), preloaded("--record-size " + size + " -o " + folder / "%p"));
  INFO(outcome.err);
  REQUIRE(outcome.status == 0);
  int full_records = 0;
  for (const auto& [pid, shadow] : shadows_by_pid(outcome.out, false)) {
    const Profile profile = analysis::open_profile(folder / std::to_string(pid));
    for (const auto& [category, figures] : shadow) {
      const analysis::Usage usage = usage_of(profile, "model" + std::to_string(category));
      CHECK(usage.malloc_bytes == figures[0]);
      CHECK(usage.malloc_count == figures[1]);
      CHECK(static_cast<std::int64_t>(usage.allocations) == figures[2]);
    }
    const bool lacks_stacks = ledger_in(profile) != shadows_by_pid(outcome.out, true).at(pid);
    CHECK(contains(Catch::Detail::stringify(profile.blind_spots), "some allocations have no stack") >= lacks_stacks);
    full_records += lacks_stacks ? 1 : 0;
  }
  CHECK(full_records > 0);
}

TEST_CASE("the tracker's own memory stays flat while threads and libraries come and go", "[counters][soak][native]") {
  Stepped host{track_program({"churn", soak_size("0", "600"), soak_size("2000", "100000"), program("track/libfirst.so"),
                              program("track/libother.so")})};
  std::vector<std::int64_t> own;
  std::vector<std::int64_t> resident;
  for (int tenth = 0; tenth < 10; ++tenth) {
    const Profile profile = host.profile_at("tenth");
    own.push_back(usage_of(profile, "tracker").committed_bytes);
    const std::string pages = process::read_file("/proc/" + host.pid() + "/statm");
    resident.push_back(std::stol(pages.substr(pages.find(' '))) * static_cast<std::int64_t>(sys::page_size()));
    // Only the last detached threads can still be on their way out.
    CHECK(sum_of(profile, "one_wave").reserved_bytes <= 100 * kMiB);
  }
  CHECK(host.finish().err.empty());
  note_figures("tracker's tables and record at each tenth: " + Catch::Detail::stringify(own) +
               "\nresident: " + Catch::Detail::stringify(resident));
  // A thread that overlaps with more others than any before it adds one thread's tables.
  CHECK(own.back() - own[2] < 512 * kKiB);
  CHECK(resident.back() - resident[2] < 8 * kMiB);
}

}  // namespace nmt::test
