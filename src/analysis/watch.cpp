#include "analysis/watch.h"

#include <unistd.h>

#include <set>

#include "analysis/target.h"
#include "process/error.h"

namespace nmt::analysis {

Profile Watch::read(const Target& target) {
  std::shared_ptr<symbols::Symbolizer>& symbolizer = symbolizers_[target.path];
  if (!symbolizer) symbolizer = std::make_shared<symbols::Symbolizer>(target.root);
  return read_profile(target, symbolizer);
}

std::size_t Watch::for_each_running(const std::function<void(const Profile&)>& visit) {
  std::set<std::string> running;
  std::size_t unreadable = 0;
  for (const Target& target : list_targets()) {
    try {
      if (read_process(target).state != State::running) continue;
      visit(read(target));
      running.insert(target.path);
    } catch (const Error&) {
      // A process that exits takes its record along, which is no fault.
      if (access(target.path.c_str(), F_OK) == 0) ++unreadable;
    }
  }
  std::erase_if(symbolizers_, [&](const auto& entry) { return !running.contains(entry.first); });
  return unreadable;
}

}  // namespace nmt::analysis
