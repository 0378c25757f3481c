#include "render/progress.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/environment.h"
#include "render/terminal.h"
#include "render/text.h"

namespace nmt::render {

// A thread of its own, since the slow steps include calls into elfutils and zlib that report nothing.
class Progress::Ticker {
 public:
  void say(std::string words) {
    const std::scoped_lock lock{mutex_};
    words_ = std::move(words);
  }

 private:
  void tick(const std::stop_token& stop) {
    using namespace std::chrono_literals;
    const auto began = std::chrono::steady_clock::now();
    std::unique_lock lock{mutex_};
    const auto stops_within = [&](auto time) {
      return sleep_.wait_for(lock, stop, time, [&] { return stop.stop_requested(); });
    };
    if (stops_within(1s)) return;
    do {
      const auto seconds = (std::chrono::steady_clock::now() - began) / 1s;
      const std::string line = fmt::format("nmt: {} ({} s)", words_, seconds);
      // A terminal that takes no output must not hold up the work, which may have paused a process.
      lock.unlock();
      draw(shorten(line, Terminal{stderr}.room(1)));
      lock.lock();
    } while (!stops_within(200ms));
    draw("");
  }

  // Past stdio, which may hold a report that is to leave in one piece.
  static void draw(const std::string& line) { dprintf(STDERR_FILENO, "\r%s\x1b[K", line.c_str()); }

  std::mutex mutex_;
  std::condition_variable_any sleep_;
  std::string words_;
  std::jthread thread_{[this](const std::stop_token& stop) { tick(stop); }};
};

Progress::Progress(std::string_view first_step) {
  const bool owns_a_terminal = tcgetpgrp(STDERR_FILENO) == getpgrp();
  if (owns_a_terminal && environment_variable("TERM") != "dumb") ticker_ = std::make_unique<Ticker>();
  step(first_step);
}

Progress::~Progress() = default;

void Progress::step(std::string_view words, std::optional<double> done) const {
  if (ticker_) ticker_->say(done ? fmt::format("{}, {:.0f}%", words, 100 * *done) : std::string{words});
}

void Progress::finish() { ticker_.reset(); }

void Progress::start_output() {
  struct stat output{};
  if (fstat(STDOUT_FILENO, &output) != 0 || !S_ISREG(output.st_mode)) finish();
  step("writing");
}

}  // namespace nmt::render
