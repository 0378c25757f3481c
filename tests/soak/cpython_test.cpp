#include <catch2/catch.hpp>
#include <sstream>

#include "support/product.h"
#include "support/soak.h"

namespace nmt::test {
namespace {

const Words kQuickModules{"ctypes", "dict", "mmap", "thread", "threading_local", "zlib"};
// What leans on the allocator, on C libraries, or on threads, signals, fork and exec. None needs the network.
const Words kOtherModules{
    "array",     "bytes",       "bz2",      "collections", "decimal",   "deque",      "exceptions", "faulthandler",
    "fork1",     "functools",   "gc",       "hashlib",     "itertools", "json",       "list",       "locale",
    "long",      "lzma",        "memoryio", "memoryview",  "os",        "pickle",     "posix",      "pty",
    "queue",     "re",          "resource", "set",         "signal",    "struct",     "subprocess", "sys",
    "threading", "tracemalloc", "unicode",  "wait4",       "weakref",   "xml_etree_c"};

// The names of a module's tests that failed, or the status where it did not get that far.
Words failures_in(const Outcome& outcome) {
  if (outcome.status == 0) return {};
  Words failures{"status " + std::to_string(outcome.status)};
  std::istringstream lines{outcome.out + outcome.err};
  for (std::string line; std::getline(lines, line);) {
    if (line.starts_with("FAIL: ") || line.starts_with("ERROR: ")) failures.push_back(line.substr(0, line.find(')')));
  }
  return failures;
}

}  // namespace

TEST_CASE("CPython's regression tests end as they do on glibc", "[soak][cpython]") {
  const Words modules = soak_size(kQuickModules, kQuickModules + kOtherModules);
  const Words plain_malloc{"PYTHONMALLOC=malloc"};
  std::size_t passed = 0;
  for (const std::string& module : modules) {
    const Words command{"/usr/bin/python3", "-m", "test", "--verbose", "--timeout", "1500", "test_" + module};
    const auto run_with = [&](const Words& environment) {
      Process tests{command, environment};
      tests.allow_seconds(1600);
      return tests.finish();
    };
    const Outcome tracked = run_with(plain_malloc + preloaded());
    const Words on_glibc = tracked.status == 0 ? Words{} : failures_in(run_with(plain_malloc));
    INFO(module << '\n' << tracked.out << tracked.err);
    CHECK(failures_in(tracked) == on_glibc);
    CHECK_FALSE(contains(tracked.err, "nmt: "));
    passed += tracked.status == 0;
    // A module that is not installed would fail alike on both.
    const std::size_t total = tracked.out.rfind("\nRan ") + 1;
    CHECK(total != 0);
    note_figures(module + ": " + tracked.out.substr(total, tracked.out.find('\n', total) - total) + ", status " +
                 std::to_string(tracked.status));
  }
  CHECK(passed * 10 > modules.size() * 8);
}

}  // namespace nmt::test
