// Short scripts that each show one way in which a JVM runs out of something.
#pragma once

#include <span>
#include <string_view>
#include <vector>

namespace nmt::heap {

struct ExampleRun {
  std::string_view title;
  std::string_view flags;
  std::string_view script;
  bool perm_gen = false;
};

struct Example {
  std::string_view name;
  std::string_view summary;
  std::vector<ExampleRun> runs;
  std::string_view lesson;
};

std::span<const Example> examples();

}  // namespace nmt::heap
