#include "render/top/screen.h"

#define NCURSES_NOMACROS
#include <curses.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <clocale>
#include <cstdlib>

#include "process/error.h"
#include "render/text.h"

namespace nmt::render::top {
namespace {

using Clock = std::chrono::steady_clock;

// ncurses itself restores the terminal on SIGINT, SIGTERM and SIGTSTP.
class Curses {
 public:
  Curses() {
    std::setlocale(LC_CTYPE, "C.UTF-8");
    if (newterm(nullptr, stdout, stdin) == nullptr) fail("cannot drive this terminal; set TERM, or use --once");
    cbreak();
    noecho();
    keypad(stdscr, true);
    curs_set(0);
    set_escdelay(25);
    if (std::getenv("NO_COLOR") != nullptr || start_color() == ERR) return;
    use_default_colors();
    init_pair(static_cast<short>(Style::good), COLOR_GREEN, -1);
    init_pair(static_cast<short>(Style::warning), COLOR_YELLOW, -1);
    init_pair(static_cast<short>(Style::bad), COLOR_RED, -1);
  }
  Curses(const Curses&) = delete;
  Curses& operator=(const Curses&) = delete;
  ~Curses() { endwin(); }
};

void draw_line(std::size_t row, const Line& line, bool highlighted) {
  int attributes = COLOR_PAIR(static_cast<int>(line.style));
  if (line.style == Style::bold || line.style == Style::dim) attributes = line.style == Style::bold ? A_BOLD : A_DIM;
  std::string text = shorten(line.text, COLS);
  text.append(COLS - std::min<std::size_t>(display_width(text), COLS), ' ');
  attrset(highlighted ? attributes | static_cast<int>(A_REVERSE) : attributes);
  mvaddstr(static_cast<int>(row), 0, text.c_str());
}

// A screen, and where the user is on it.
class Visit {
 public:
  explicit Visit(std::unique_ptr<Screen> screen) : screen_(std::move(screen)) {}

  void refresh_rows() {
    // At the top the selection stays there, so the leaders stay in sight.
    const bool follows = selected_ > 0;
    const std::uint64_t followed = follows ? screen_->identity(selected_) : 0;
    screen_->refresh();
    const std::size_t rows = screen_->page(COLS).rows.size();
    for (std::size_t row = 0; follows && row < rows; ++row) {
      if (screen_->identity(row) == followed) selected_ = row;
    }
  }

  void draw(bool paused) {
    const Page page = screen_->page(COLS);
    const auto height = static_cast<std::size_t>(std::max(LINES - 1, 1));
    const std::size_t heading = std::min(page.heading.size(), height - 1);
    rows_ = page.rows.size();
    visible_ = height - heading;
    move_by(0);
    first_visible_ = std::clamp(first_visible_, selected_ + 1 - std::min(visible_, selected_ + 1), selected_);
    erase();
    for (std::size_t row = 0; row < heading; ++row) draw_line(row, page.heading[row], false);
    for (std::size_t row = first_visible_; row < std::min(rows_, first_visible_ + visible_); ++row) {
      draw_line(heading + row - first_visible_, page.rows[row], row == selected_);
    }
    draw_line(height, {fmt::format("{}  p {}  q quit", page.keys, paused ? "RESUME" : "pause"), Style::dim}, true);
    refresh();
  }

  // The screen that the key opens, if any.
  std::unique_ptr<Screen> press(int key) {
    const auto page = static_cast<long>(visible_);
    if (key == KEY_UP || key == 'k') move_by(-1);
    if (key == KEY_DOWN || key == 'j') move_by(1);
    if (key == KEY_PPAGE || key == KEY_NPAGE) move_by(key == KEY_PPAGE ? -page : page);
    if (key == KEY_HOME || screen_->press(key)) selected_ = 0;
    if (key == KEY_END) move_by(static_cast<long>(rows_));
    const bool opens = key == '\n' || key == KEY_ENTER || key == KEY_RIGHT || key == 'l';
    return opens && rows_ > 0 ? screen_->open(selected_) : nullptr;
  }

 private:
  void move_by(long rows) {
    selected_ = std::max(std::min(static_cast<long>(selected_) + rows, static_cast<long>(rows_) - 1), 0L);
  }

  std::unique_ptr<Screen> screen_;
  std::size_t selected_ = 0;
  std::size_t first_visible_ = 0;
  std::size_t rows_ = 0;
  std::size_t visible_ = 1;
};

// Where SIGHUP is ignored, reading would go on failing at once, for ever.
bool terminal_is_gone() {
  pollfd input{STDIN_FILENO, 0, 0};
  return poll(&input, 1, 0) > 0;
}

}  // namespace

void run_interactively(std::unique_ptr<Screen> first, double interval_seconds) {
  constexpr int kEscape = 27;
  const auto interval = std::chrono::duration_cast<Clock::duration>(std::chrono::duration<double>{interval_seconds});
  const Curses curses;
  std::vector<Visit> visits;
  visits.emplace_back(std::move(first));
  bool paused = false;
  for (Clock::time_point due = Clock::now() + interval; !terminal_is_gone();) {
    if (const Clock::time_point began = Clock::now(); began >= due && !paused) {
      visits.back().refresh_rows();
      // However large the record, watching it takes no more than a quarter of a core.
      due = began + std::max(interval, 4 * (Clock::now() - began));
    }
    visits.back().draw(paused);
    const auto wait = std::chrono::ceil<std::chrono::milliseconds>(due - Clock::now()).count();
    timeout(paused ? -1 : static_cast<int>(std::clamp<long>(wait, 0, 60'000)));
    const int key = getch();
    if (key == 'q') return;
    if (key == 'p' || key == ' ') paused = !paused;
    if ((key == KEY_LEFT || key == KEY_BACKSPACE || key == kEscape || key == 'h') && visits.size() > 1) {
      visits.pop_back();
    } else if (std::unique_ptr<Screen> opened = visits.back().press(key)) {
      visits.emplace_back(std::move(opened));
    }
  }
}

}  // namespace nmt::render::top
