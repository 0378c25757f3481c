#include "process/draft.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

namespace nmt::process {
namespace {

const char* g_draft_path = nullptr;

void remove_draft_and_end(int number) {
  unlink(g_draft_path);
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

Draft::Draft(const std::string& final_path, mode_t mode)
    : path_(fmt::format("{}/.nmt-draft-{}", directory_of(final_path), getpid())),
      file_(open_file(path_, O_WRONLY | O_CREAT | O_EXCL, mode)) {
  if (!file_) return;
  g_draft_path = path_.c_str();
  for (std::size_t index = 0; index < kInterrupts.size(); ++index) {
    sigaction(kInterrupts[index], nullptr, &before_[index]);
    if (before_[index].sa_handler == SIG_DFL) std::signal(kInterrupts[index], remove_draft_and_end);
  }
}

Draft::~Draft() {
  if (!file_) return;
  unlink(path_.c_str());
  for (std::size_t index = 0; index < kInterrupts.size(); ++index)
    sigaction(kInterrupts[index], &before_[index], nullptr);
}

}  // namespace nmt::process
