// What the options ask for. The views point into the text that was parsed.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "base/fixed_list.h"
#include "record/layout.h"

namespace nmt::options {

inline constexpr std::string_view kTotal = "total";

struct Limit {
  std::string_view category;  // or kTotal
  record::Ceiling ceiling;
};

struct CategoryRule {
  enum class Subject { function, library };
  std::string_view category;
  Subject subject;
  std::string_view glob;
};

enum class OnCorruption { abort, warn };

struct Settings {
  record::Level level = record::Level::detail;
  FixedList<Limit, 128> limits{};
  FixedList<CategoryRule, 128> rules{};
  bool leaks = false;
  std::optional<int> error_exitcode;
  std::string_view suppressions;
  OnCorruption on_corruption = OnCorruption::abort;
  std::uint64_t quarantine = 0;
  std::uint64_t verify_interval = 0;
  std::optional<std::uint64_t> fail_after;
  std::string_view output;
  std::uint64_t record_size = record::kMaxRecordBytes;
  bool quiet = false;
};

}  // namespace nmt::options
