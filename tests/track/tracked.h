// Runs the programs of tests/programs/track under the bare preload, and reads their records.
#pragma once

#include <catch2/catch.hpp>
#include <csignal>

#include "analysis/target.h"
#include "support/product.h"

namespace nmt::test {

using analysis::Profile;

inline constexpr std::int64_t kKiB = 1 << 10;
inline constexpr std::int64_t kMiB = 1 << 20;

// For GENERATE: what holds at both levels is tested at both.
inline auto both_levels() { return Catch::Generators::values<std::string>({"--level detail ", "--level summary "}); }

// The first word names a program of tests/programs/track.
Words track_program(Words words);
// The calls of steps.c, separated by "; ".
Words steps(std::string_view script);

struct Ended : Outcome {
  Profile profile;
};
Ended run_tracked(const Words& command, const std::string& options = "");
// Also requires status 0.
Ended run_to_success(const Words& command, const std::string& options = "");

// A program that stops at each wait_at.
class Stepped {
 public:
  explicit Stepped(const Words& command, const std::string& options = "");

  // Lets it run on to the stop whose text starts so, and returns the rest of that text.
  std::string run_to(const std::string& stop);
  Profile profile() const { return analysis::open_profile(folder_ / "record"); }
  Profile profile_at(const std::string& stop);
  std::string pid() const { return std::to_string(process_.pid()); }
  Outcome finish() { return process_.finish(); }
  Outcome kill();

 private:
  TempDir folder_;
  Process process_;
  bool is_waiting_ = false;
};

analysis::Usage usage_of(const Profile& profile, std::string_view category);

// Innermost first, without parameters or an unnamed namespace.
Words functions_of(const Profile& profile, analysis::StackId stack);

// The sites that have a frame of this function, and their sum.
std::vector<analysis::Site> sites_of(const Profile& profile, const std::string& function);
analysis::Site sum_of(const Profile& profile, const std::string& function);

std::size_t occurrences(std::string_view text, std::string_view part);

// Standard error, cut before each line that starts with "nmt: ".
Words reports_in(std::string_view errors);

// The frames that a fault report lists under a title, as text.
std::string stack_under(std::string_view report, const std::string& title);

}  // namespace nmt::test
