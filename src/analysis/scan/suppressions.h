// Leaks to leave out, in LeakSanitizer's format: lines of leak:PATTERN, and comments after #.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "analysis/profile.h"

namespace nmt::analysis {

// A pattern matches anywhere in the text. `*` stands for anything; `^` and `$` tie it to the start and the end.
bool matches_suppression(std::string_view pattern, std::string_view text);

class Suppressions {
 public:
  Suppressions() = default;
  // Fails, naming the line, for what is not in that format. `origin` is for that message.
  Suppressions(std::string_view text, std::string_view origin);
  // None for an empty path.
  static Suppressions read(const std::string& path);

  // Whether a pattern matches the function, the source file or the library of any frame of the site's stack.
  bool cover(const Profile& profile, record::SiteId site) const;

  const std::vector<std::string>& patterns() const { return patterns_; }

 private:
  bool match(std::string_view text) const;

  std::vector<std::string> patterns_;
};

}  // namespace nmt::analysis
