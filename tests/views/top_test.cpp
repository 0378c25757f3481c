#include <catch2/catch.hpp>
#include <chrono>
#include <thread>

#include "render/text.h"
#include "support/answers.h"
#include "views/subjects.h"

namespace nmt::test {
namespace {

// `nmt top` in a terminal of its own, on a tmux server of its own.
class TopInTmux {
 public:
  explicit TopInTmux(const std::string& arguments) {
    const std::string top = render::shell_word(kNmt) + " top --interval 0.2 " + arguments;
    tmux({"new-session", "-d", "-x", "110", "-y", "50", top + "; echo ended with $?; read line"});
  }
  TopInTmux(const TopInTmux&) = delete;
  TopInTmux& operator=(const TopInTmux&) = delete;
  ~TopInTmux() { tmux({"kill-server"}); }

  std::string tmux(const Words& words) const {
    return run(Words{"tmux", "-u", "-f", "/dev/null", "-S", directory_ / "socket"} + words, {"SHELL=/bin/sh"}).out;
  }
  void press(const Words& keys) const { tmux(Words{"send-keys"} + keys); }

  // Waits for the text, and returns the whole screen.
  std::string shows(const std::string& text) const {
    std::string screen;
    for (int look = 0; look < 600 && !contains(screen = tmux({"capture-pane", "-p"}), text); ++look) {
      std::this_thread::sleep_for(std::chrono::milliseconds{50});
    }
    REQUIRE_THAT(screen, Catch::Contains(text));
    return screen;
  }

 private:
  TempDir directory_;
};

}  // namespace

TEST_CASE("top puts suspects first, sorts, and drills down to a stack", "[top]") {
  const TopInTmux top{subjects().leaking_server};
  std::string screen = top.shows("sort: growth");
  CHECK(screen.find("parse_header") < screen.find("cache_response"));
  CHECK_THAT(screen, Catch::Contains("3 suspects are growing") && Catch::Contains("█"));

  top.press({"Down", "Enter"});
  CHECK_THAT(top.shows("\nmain (server.cpp:"), Catch::Contains("\ntrack_visitor (server.cpp:"));
  top.press({"Left", "s"});
  screen = top.shows("sort: bytes");
  CHECK(screen.find("cache_response") < screen.find("parse_header"));
  top.press({"c"});
  top.shows("category: app");

  top.tmux({"resize-window", "-x", "10", "-y", "2"});
  top.press({"End"});
  top.tmux({"resize-window", "-x", "80", "-y", "24"});
  top.press({"q"});
  top.shows("ended with 0");
}

TEST_CASE("top lists the processes, and opens one", "[top]") {
  const std::string pid = subjects().leaking_server;
  const TopInTmux top{""};
  top.shows(pid + "  ");
  top.press({"Enter"});
  top.shows("sort: growth");
  top.press({"Escape"});
  top.shows("Tracked processes");
}

TEST_CASE("top keeps the last state of a process that ends", "[top]") {
  Process server{{program("cases/server")}, preloaded()};
  const TopInTmux top{server.wait_until_ready()};
  top.shows("load_routes");
  server.finish();
  CHECK_THAT(top.shows("last state seen"), Catch::Contains("load_routes"));
}

TEST_CASE("without a terminal, or with --json, top answers once", "[top]") {
  const std::string& pid = subjects().leaking_server;
  const Outcome outcome = run_nmt({"top", pid});
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.out, Catch::Contains("map_upload") && !Catch::Contains("\x1b"));
  CHECK(has_frame(ask({"top", pid})["sites"][0]["frames"], "map_upload"));

  const Json processes = ask({"top"})["processes"];
  const auto ours = std::find_if(processes.begin(), processes.end(),
                                 [&](const Json& process) { return process["pid"].dump() == pid; });
  REQUIRE(ours != processes.end());
  CHECK((*ours)["bytes_per_second"].get<double>() == Approx(255'840).epsilon(0.1));
  CHECK(run_nmt({"top", "999999999"}).status == 2);
}

}  // namespace nmt::test
