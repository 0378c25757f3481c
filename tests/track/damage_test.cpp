#include <sstream>

#include "track/tracked.h"

namespace nmt::test {
namespace {

const std::string kWarn = "--on-corruption warn ";

// Runs one of faults.c's sweeps, and checks that each block gets one report with all that is known.
Words check_sweep(const std::string& fault, const std::string& kind, const std::string& options = "") {
  CAPTURE(fault, options);
  const Ended ended = run_to_success(track_program({"faults", "sweep", fault}), kWarn + options);
  const Words reports = reports_in(ended.err);
  REQUIRE(occurrences(ended.out, "\n") == 135);
  std::istringstream blocks{ended.out};
  std::size_t index = 0;
  for (std::string size, offset; blocks >> size >> offset; ++index) {
    const std::string report = index < reports.size() ? reports[index] : "";
    CAPTURE(index, size, offset, report);
    REQUIRE(report.starts_with("nmt: " + kind + ": "));
    REQUIRE((contains(report, " " + size + "-byte block") && contains(report, "(category app)")));
    REQUIRE(contains(stack_under(report, "allocated by"), "new_block"));
    REQUIRE(contains(stack_under(report, "found by"), "sweep"));
    REQUIRE(ended.profile.faults.at(index).offset == std::stol(offset));
  }
  CHECK(reports.size() == index);
  CHECK(sum_of(ended.profile, "new_block").count == 0);
  return reports;
}

}  // namespace

TEST_CASE("each known fault aborts with its kind and stacks, and is kept in the record", "[damage]") {
  const auto [mode, kind, finder, options] = GENERATE(table<std::string, std::string, std::string, std::string>(
      {{"overflow", "overflow", "drop_record", ""},
       {"overflow-realloc", "overflow", "main", ""},
       {"overflow-kept", "overflow", "other_work", "--verify-interval 100"},
       {"underflow", "underflow", "drop_record", ""},
       {"double-free", "double-free", "drop_record", ""},
       {"double-free-late", "double-free", "drop_record", ""},
       {"free-interior", "invalid-free", "drop_record", ""},
       {"free-stack", "invalid-free", "drop_record", ""},
       {"free-global", "invalid-free", "drop_record", ""},
       {"write-after-free", "write-after-free", "other_work", "--quarantine 4m"}}));
  const std::string size = GENERATE("24", "1048576");
  const Ended ended = run_tracked({program("cases/corrupt"), mode, size}, options);
  CAPTURE(mode, size, ended.err);
  CHECK(ended.status == 128 + SIGABRT);
  CHECK(ended.err.starts_with("nmt: " + kind + ": "));
  CHECK(contains(stack_under(ended.err, "found by"), finder));
  REQUIRE(ended.profile.faults.size() == 1);
  const analysis::Fault& fault = ended.profile.faults[0];
  CHECK(ended.err.starts_with("nmt: " + kind + ": " + fault.summary + "\n"));
  CHECK_THAT(functions_of(ended.profile, fault.found_by), Catch::VectorContains(finder));
  if (mode == "free-stack" || mode == "free-global") return;
  CHECK(contains(stack_under(ended.err, "allocated by"), "new_record"));
  CHECK(std::to_string(fault.size) == size);
  CHECK(functions_of(ended.profile, ended.profile.find(fault.allocated_by)->stack).front() == "new_record");
}

TEST_CASE("a report shows the damaged byte among its neighbours, under nmt run and at summary level too", "[damage]") {
  const Words options = GENERATE(Words{"--quiet"}, Words{"--level", "summary"});
  const Outcome outcome = run(nmt_run(options, {program("cases/corrupt"), "overflow", "20"}));
  INFO(outcome.err);
  CHECK(outcome.status == 128 + SIGABRT);
  CHECK(contains(outcome.err, "72 72 72 72[00]"));
  CHECK(contains(stack_under(outcome.err, "found by"), "drop_record"));
}

TEST_CASE("a correct program gets no report", "[damage]") {
  const std::string options = GENERATE("", "--quarantine 64k --verify-interval 1");
  for (const char* size : {"0", "1", "15", "16", "8193", "1048576"}) {
    CHECK(run_to_success({program("cases/corrupt"), "correct", size}, options).err.empty());
  }
}

TEST_CASE("a write just outside a block of any size and alignment is found", "[damage]") {
  for (const char* fault : {"overflow", "overflow_then_realloc"}) check_sweep(fault, "overflow");
  for (const char* fault : {"underflow", "word_underflow", "far_underflow", "site_underflow"})
    check_sweep(fault, "underflow");
}

TEST_CASE("a wrong free of a block of any size and alignment is found", "[damage]") {
  for (const char* fault : {"double_free", "late_double_free", "remote_double_free", "realloc_after_free"}) {
    check_sweep(fault, "double-free");
  }
  check_sweep("interior_free", "invalid-free");
}

TEST_CASE("a double free is named so when a larger block has taken the memory", "[damage]") {
  const Ended ended = run_tracked(track_program({"faults", "built_over"}));
  CHECK_THAT(ended.err, Catch::StartsWith("nmt: double-free: a 300000-byte block"));
  CHECK(contains(stack_under(ended.err, "allocated by"), "new_block"));
}

TEST_CASE("a quarantine finds writes after free, and names the first free", "[damage]") {
  for (const auto& [fault, kind] : {std::pair{"write_after_free", "write-after-free"},
                                    std::pair{"double_free", "double-free"}, std::pair{"triple_free", "double-free"}}) {
    for (const std::string& report : check_sweep(fault, kind, "--quarantine 1m")) {
      REQUIRE(contains(stack_under(report, "freed by"), "drop_first"));
    }
  }
}

TEST_CASE("no byte of text passes for a guard", "[damage]") {
  const Ended ended = run_to_success(track_program({"faults", "every_value"}), kWarn);
  CHECK(occurrences(ended.err, "nmt: overflow") * 2 == std::stoul(ended.out));
  CHECK(occurrences(ended.err, "nmt: underflow") * 2 == std::stoul(ended.out));
  CHECK(ended.profile.faults.size() == 256);
  CHECK(ended.profile.blind_spots.size() == 1);
}

TEST_CASE("no wrong pointer makes the checker fault", "[damage]") {
  const Ended ended = run_to_success(track_program({"faults", "wild"}), GENERATE(both_levels()) + kWarn);
  INFO(ended.err);
  CHECK(occurrences(ended.err, "nmt: invalid-free") == std::stoul(ended.out));
  CHECK(contains(ended.err, "is on this thread's stack"));
  CHECK(contains(ended.err, "is a global"));
}

TEST_CASE("an overflow that runs into the next header is blamed on the block that it came from", "[damage]") {
  const std::string length = GENERATE("9", "16", "20", "30", "100");
  const Ended ended = run_tracked(track_program({"faults", "spill", length}));
  CAPTURE(length, ended.err);
  CHECK(ended.err.starts_with("nmt: overflow: a 200-byte block"));
  CHECK(contains(stack_under(ended.err, "allocated by"), "new_block"));
  run_to_success(track_program({"faults", "spill", length}), kWarn);
}

TEST_CASE("--verify-interval finds damage in live blocks, and warn tells of each block once", "[damage]") {
  Stepped host{track_program({"faults", "keep", "40"}), kWarn + "--verify-interval 1000"};
  CHECK(host.profile_at("worked").faults.size() == 40);
  const Outcome outcome = host.finish();
  CHECK(outcome.status == 0);
  CHECK(occurrences(outcome.err, "nmt: overflow") == 20);
  CHECK(occurrences(outcome.err, "nmt: underflow") == 20);
  check_sweep("triple_free", "double-free");
}

TEST_CASE("the quarantine and --verify-interval look once more at the exit", "[damage]") {
  const Words command = track_program({"faults", "at_the_end"});
  CHECK_THAT(run_tracked(command, "--quarantine 1m").err, Catch::StartsWith("nmt: write-after-free: a 10-byte"));
  CHECK_THAT(run_tracked(command, "--verify-interval 9999").err, Catch::StartsWith("nmt: overflow: a 20-byte"));
}

}  // namespace nmt::test
