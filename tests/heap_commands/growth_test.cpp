// The warning of a leak in `nmt heap explain`.
#include <fmt/core.h>

#include <catch2/catch.hpp>

#include "heap_commands/explained.h"

namespace nmt::test {
namespace {

// Each full collection finds a heap of 100 MiB full, and leaves that many MiB.
bool warns_of_leak(std::initializer_list<int> levels) {
  std::string log;
  for (const int live : levels) {
    log += fmt::format("[Full GC (Allocation Failure)  102400K->{}K(102400K), 0.1000000 secs]\n", live * 1024);
  }
  return explain_text(log)["notes"].dump().contains("leak");
}

}  // namespace

TEST_CASE("a leak is named also when it first shows in a full old generation", "[explain]") {
  CHECK(warns_of_leak({70, 78, 85, 91, 96, 99, 99, 99, 99, 99, 99, 99}));
  CHECK(warns_of_leak({66, 70, 74, 78, 82}));
}

TEST_CASE("a leak is named also when the error has freed it", "[explain]") {
  CHECK(warns_of_leak({70, 85, 96, 99, 99, 1}));
}

TEST_CASE("live data that levels off is no leak", "[explain]") {
  CHECK_FALSE(warns_of_leak({20, 40, 62, 60, 60, 61, 60, 60, 62}));
  CHECK_FALSE(warns_of_leak({60, 75, 58, 74, 61, 63}));
  CHECK_FALSE(warns_of_leak({94, 95, 94, 95}));
}

}  // namespace nmt::test
