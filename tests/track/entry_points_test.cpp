#include <sstream>

#include "track/tracked.h"

namespace nmt::test {

TEST_CASE("every entry point answers as glibc's does in its corners", "[entry]") {
  const Words command = track_program({"corners", "like_glibc"});
  const std::string options = GENERATE("", "--level summary", "--quarantine 1m");
  std::istringstream expected{run(command).out};
  std::istringstream actual{run_to_success(command, options).out};
  int lines = 0;
  for (std::string ours, glibcs; std::getline(expected, glibcs); ++lines) {
    std::getline(actual, ours);
    CHECK(ours == glibcs);
  }
  CHECK(lines > 1000);
}

TEST_CASE("calloc zeroes, realloc keeps the contents, and the usable size is the one asked for", "[entry]") {
  CHECK(run_to_success(track_program({"corners", "contents"}), GENERATE("", "--quarantine 1m")).err.empty());
}

TEST_CASE("mallinfo follows the heap, and memory that is untouched, freed or trimmed is not resident", "[entry]") {
  CHECK(run_to_success(track_program({"corners", "housekeeping"})).err.empty());
}

TEST_CASE("untouched buffers among small blocks stay out of memory", "[entry][native]") {
  const std::string small = GENERATE("4k", "80k", "200k", "640k");
  const std::string buffer = GENERATE("60k", "200k", "1m");
  CAPTURE(small, buffer);
  CHECK(run_to_success(track_program({"corners", "mixed_growth", small, buffer})).err.empty());
}

}  // namespace nmt::test
