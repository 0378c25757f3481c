// Prometheus's text format, for any number of processes.
#pragma once

#include <map>
#include <set>
#include <string>

#include "analysis/profile.h"

namespace nmt::render {

class Metrics {
 public:
  // A second process with the same pid and program is left out, as series must be unique.
  void add(const analysis::Profile& profile);
  void count_unreadable(std::size_t records);
  std::string text() const;

 private:
  struct Family {
    std::string_view name;
    std::string_view help;
    auto operator<=>(const Family&) const = default;
  };

  template <class Number>
  void add_sample(const Family& family, std::string_view labels, Number value);
  void add_usage(const std::string& labels, const analysis::Usage& usage);

  // A family's samples must stand together.
  std::map<Family, std::string> samples_;
  std::set<std::string> processes_;
};

}  // namespace nmt::render
