// Runs a host alone and under the bare preload, and compares.
#pragma once

#include <catch2/catch.hpp>
#include <cstdint>

#include "support/product.h"

namespace nmt::test {

using Catch::Contains;
using Catch::StartsWith;

inline const Words kLevels{"detail", "summary"};

// A program of tests/programs/hosts, with its arguments.
inline Words host(const std::string& name, const Words& arguments = {}) {
  return Words{program("hosts/" + name)} + arguments;
}

// What `nmt` says about one process.
class Record {
 public:
  explicit Record(std::string target) : target_(std::move(target)) {}

  std::string state() const;
  std::string command() const;
  std::string blind_spots() const;
  // A field of the total's USAGE.
  std::int64_t total(const char* field) const;
  // Live bytes of the stacks with such a frame.
  std::int64_t bytes_at(std::string_view function) const;

 private:
  std::string target_;
};

// One run under the bare preload, with the records of all its processes.
class Trial {
 public:
  Trial(const Words& command, const std::string& level, const std::string& options = "", const Words& environment = {});

  const Outcome& outcome() const { return outcome_; }
  Record own_record() const { return Record{directory_ / "record"}; }
  std::vector<Record> records() const;

  // Whether a process holds the block of leave_mark, and how many do.
  bool has_mark(const Record& record) const;
  int marks() const;

 private:
  std::string level_;
  TempDir directory_;
  Outcome outcome_;
};

// Runs a command that must succeed without the preload.
Outcome run_alone(const Words& command, const Words& environment = {});

void check_same(const Outcome& tracked, const Outcome& alone);

// At both levels: the same status and output as alone, a clean end in the record, and so many marks.
void check_unharmed(const Words& command, int marks = 1);

// The start of the line that says that a process has no record.
inline constexpr std::string_view kNoRecord = "nmt: no record";

int count_of(std::string_view text, std::string_view part);

}  // namespace nmt::test
