// For commands that read the same processes again and again: keeps each one's symbols for as long as it is asked about.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>

#include "analysis/profile.h"

namespace nmt::analysis {

class Watch {
 public:
  Profile read(const Target& target);

  // Visits every tracked process that is running, one at a time. Returns how many records could not be read.
  std::size_t for_each_running(const std::function<void(const Profile&)>& visit);

 private:
  std::map<std::string, std::shared_ptr<symbols::Symbolizer>> symbolizers_;  // by the record's path
};

}  // namespace nmt::analysis
