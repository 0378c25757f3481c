#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <map>
#include <regex>

#include "analysis/scan/suppressions.h"
#include "process/error.h"
#include "process/pause.h"
#include "scan/scanned.h"

namespace nmt::test {
namespace {

// Directly lost blocks, indirectly lost ones, and the bytes of both.
using Lost = std::array<std::int64_t, 3>;
using LostBy = std::map<std::string, Lost>;

// What a scan of `pointers` finds in any case. See also the two functions whose losses an old pointer can hide.
const LostBy kPlanted{{"lose_plain", {1, 0, 100}},
                      {"lose_empty", {1, 0, 0}},
                      {"lose_aligned", {1, 0, 8192}},
                      {"lose_large", {2, 0, 45 * kMiB}},
                      {"lose_grown", {1, 0, 3000}},
                      {"lose_list", {1, 0, 48}},
                      {"lose_tail", {0, 9, 288}},
                      {"lose_cycle", {1, 2, 72}},
                      {"lose_with_freed_owner", {1, 0, 200}},
                      {"lose_with_shrunk_owner", {1, 0, 220}},
                      {"lose_with_unmapped_owner", {1, 0, 230}},
                      {"lose_with_ended_thread", {2, 0, 490}}};

LostBy lost_by_function(const Json& leaks) {
  LostBy found;
  for (const Json& leak : leaks) {
    const Json& frames = leak["frames"];
    const auto own = std::ranges::find_if(frames, [](const Json& frame) { return !frame.contains("inlined"); });
    Lost& lost = found[(*own)["function"]];
    lost[0] += leak["direct"]["count"].get<std::int64_t>();
    lost[1] += leak["indirect"]["count"].get<std::int64_t>();
    lost[2] += leak["bytes"].get<std::int64_t>();
  }
  return found;
}

// In about one run of sixty, half of an old pointer and some plain number make an address in the block of 40 MiB.
LostBy from_run_without_stray_word(const std::function<LostBy()>& scan) {
  LostBy found = scan();
  for (int tries = 1; tries < 4 && found["lose_large"] != kPlanted.at("lose_large"); ++tries) found = scan();
  return found;
}

Json leaks_at_exit(const Words& command, const Words& options = {}) {
  const TempDir folder;
  run(nmt_run(Words{"--leaks", "--quiet", "-o", folder / "record"} + options, command));
  return ask({"leaks", folder / "record"});
}

Lost total_of(const Json& answer) { return {answer["direct"]["count"], answer["indirect"]["count"], answer["bytes"]}; }

Lost lost_under_valgrind(const Words& command) {
  std::string summary = run(Words{"valgrind", "--run-libc-freeres=no", "--run-cxx-freeres=no"} + command).err;
  std::erase(summary, ',');
  std::smatch match;
  INFO(summary);
  REQUIRE(std::regex_search(
      summary, match,
      std::regex{R"(definitely lost: (\d+) bytes in (\d+) blocks\n.*indirectly lost: (\d+) bytes in (\d+) blocks)"}));
  return {std::stol(match[2]), std::stol(match[4]), std::stol(match[1]) + std::stol(match[3])};
}

}  // namespace

TEST_CASE("a running process's lost blocks are found, and none that it keeps", "[leaks]") {
  std::optional<Scanned> scanned;
  Json answer;
  LostBy found = from_run_without_stray_word([&] {
    answer = ask({"leaks", scanned.emplace(Words{kPointers}).id()});
    return lost_by_function(answer["leaks"]);
  });
  REQUIRE(scanned);
  Scanned& host = scanned.value();
  for (const char* hidden : {"lose_with_recycled_owner", "lose_behind_dangling_pointer"}) found.erase(hidden);
  CHECK(found == kPlanted);
  CHECK(answer["paused_ms"] > 0);
  CHECK(answer["count"].get<int>() + answer["reachable"]["count"].get<int>() ==
        ask({"report", host.id()})["total"]["malloc_count"]);

  const Outcome text = run_nmt({"leaks", host.id(), "--top", "0"});
  CHECK(text.status == 1);
  CHECK_THAT(text.out,
             Contains("and with them 288 B in 9 blocks") && Contains("still reachable") && Contains("was paused for"));
  CHECK(host.finish().status == 0);
}

TEST_CASE("a process that loses nothing gets status 0, at either level", "[leaks]") {
  const Scanned host{{kPointers, "keep-only"}, GENERATE("--level detail", "--level summary")};
  const Outcome outcome = run_nmt({"leaks", host.id()});
  INFO(outcome.out);
  CHECK(outcome.status == 0);
}

TEST_CASE("under --leaks, what a block's last owner left in it hides nothing", "[leaks]") {
  LostBy expected = kPlanted;
  expected["lose_with_recycled_owner"] = {1, 0, 210};
  LostBy found = from_run_without_stray_word([] { return lost_by_function(leaks_at_exit({kPointers})["leaks"]); });
  found.erase("lose_behind_dangling_pointer");
  CHECK(found == expected);
}

TEST_CASE("the scan at exit agrees with valgrind", "[leaks][valgrind]") {
  const Words command =
      GENERATE(Words{kPointers, "undisputed"}, Words{"perl", "-e", "my %h = map { $_ => [$_] } 1..100"},
               Words{"sort", source_path("Makefile")});
  INFO(command.front());
  // As valgrind does, the quarantine keeps an address from being used again at once.
  CHECK(total_of(leaks_at_exit(command, {"--quarantine", "20m"})) == lost_under_valgrind(command));
}

TEST_CASE("of a server's six habits, only the one that drops its pointers is a leak", "[leaks]") {
  const TempDir folder;
  Scanned server{{program("cases/server")}, "--leaks -o " + folder / "record"};
  wait_until([&] { return ask({"leaks", server.id()})["count"] >= 5; });
  const Outcome outcome = server.finish();
  const std::int64_t served = std::stol(outcome.out.substr(outcome.out.find("served ") + 7));
  CHECK(lost_by_function(ask({"leaks", folder / "record"})["leaks"]) ==
        LostBy{{"parse_header", {served, 0, served * 120}}});
  CHECK_THAT(outcome.err, Catch::StartsWith("nmt: leak: ") && Contains("parse_header"));
}

TEST_CASE("shared memory that a forked child has not looked at still holds its pointers", "[leaks]") {
  const Outcome outcome = run({kPointers, "keep-only", "fork"}, preloaded("--leaks"));
  CHECK(outcome.status == 0);
  CHECK_THAT(outcome.err, !Contains("keep_in_shared_mapping"));
}

TEST_CASE("--error-exitcode replaces the status only after a leak, however the program exits", "[leaks]") {
  const bool is_bare = GENERATE(false, true);
  const auto outcome_of = [&](const Words& arguments) {
    const Words command = Words{kPointers} + arguments;
    return is_bare ? run(command, preloaded("--error-exitcode 42")) : run(nmt_run({"--error-exitcode", "42"}, command));
  };
  const Outcome leaking = outcome_of({"7"});
  CHECK(leaking.status == 42);
  CHECK_THAT(leaking.out, Contains("flushed at exit"));
  CHECK_THAT(leaking.err, Contains("lose_large"));
  CHECK(outcome_of({"_exit"}).status == 42);
  CHECK(outcome_of({"quick_exit"}).status == 42);
  const Outcome clean = outcome_of({"keep-only", "7"});
  CHECK(clean.status == 7);
  CHECK(clean.err.empty() == is_bare);
}

TEST_CASE("--error-exitcode counts a child's leak, and damage", "[leaks]") {
  CHECK(run(nmt_run({"--error-exitcode", "42"}, {"sh", "-c", kPointers + "; true"})).status == 42);
  const Words damaging{program("cases/corrupt"), "overflow"};
  CHECK(run(nmt_run({"--error-exitcode", "42"}, damaging)).status == 42);
  CHECK(run(damaging, preloaded("--error-exitcode 42 --on-corruption warn")).status == 42);
}

TEST_CASE("--leaks alone leaves the status as it is", "[leaks]") {
  CHECK(run(nmt_run({"--leaks"}, {kPointers, "7"})).status == 7);
  CHECK(run({kPointers}, preloaded("--leaks")).status == 0);
}

TEST_CASE("a gate that could not scan does not pass", "[leaks]") {
  const TempDir folder;
  std::filesystem::copy(kLibrary, folder.path());
  const Words alone{"LD_PRELOAD=" + folder / "libnmt.so", "NMT_OPTIONS=--error-exitcode 42"};
  const Outcome outcome = run({kPointers}, alone + Words{"PATH=/nowhere"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Contains("no leak scan") && Contains("PATH"));
  CHECK(run({kPointers}, alone + Words{"PATH=/nowhere:" NMT_BUILD_DIR "/bin"}).status == 42);

  const Outcome untracked = run(nmt_run({"--error-exitcode", "42"}, {program("command/static")}));
  CHECK(untracked.status != 0);
  CHECK_THAT(untracked.err, Contains("no leak scan"));
}

TEST_CASE("a program with its own malloc is not declared free of leaks", "[leaks]") {
  const Outcome outcome = run(nmt_run({"--error-exitcode", "42"}, {program("hosts/own_malloc"), "works"}));
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Contains("not scanned") && Contains("its own malloc") && !Contains("Nothing is lost"));
}

TEST_CASE("a record without a scan says so, and not that nothing is lost", "[leaks]") {
  const TempDir folder;
  run({kPointers}, preloaded("-o " + folder / "record"));
  const Outcome outcome = run_nmt({"leaks", folder / "record"});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Contains("--leaks"));
}

TEST_CASE("a suppression covers a block and all that it holds", "[suppressions]") {
  const TempDir folder;
  const std::string file = folder.write("known", "# known\nleak:lose_list\nleak:^lose_*_owner$\n");
  const Scanned host{{kPointers}};
  run({kPointers}, preloaded("--leaks -o " + folder / "record"));
  for (const Json& answer :
       {ask({"leaks", host.id(), "--suppressions", file}), ask({"leaks", folder / "record", "--suppressions", file}),
        leaks_at_exit({kPointers}, {"--suppressions", file})}) {
    const LostBy found = lost_by_function(answer["leaks"]);
    CHECK(found.contains("lose_plain"));
    for (const char* function : {"lose_list", "lose_tail", "lose_with_freed_owner"}) CHECK(!found.contains(function));
    CHECK(answer["suppressed"]["count"] >= 13);
  }
}

TEST_CASE("suppressions match files and libraries, also in a child that starts elsewhere", "[suppressions]") {
  const TempDir folder;
  folder.write("known", GENERATE("leak:pointers.cpp", "leak:/scan/pointers$"));
  const Words in_folder{"env", "-C", folder.path()};
  const Words elsewhere{"env", "-C", "/", kPointers};
  CHECK(run(in_folder + nmt_run({"--error-exitcode", "42", "--suppressions", "known"}, elsewhere)).status == 0);
  CHECK(run(in_folder + preloaded("--error-exitcode 42 --suppressions known") + elsewhere).status == 0);
}

TEST_CASE("a bad suppressions file stops the start", "[suppressions]") {
  const TempDir folder;
  const Outcome bad = run(nmt_run({"--leaks", "--suppressions", folder.write("bad", "leak:a\nrace:b\n")}, {kPointers}));
  CHECK(bad.status == 2);
  CHECK(bad.out.empty());
  CHECK_THAT(bad.err, Contains("bad:2"));
  const Outcome missing = run({kPointers}, preloaded("--leaks --suppressions " + folder / "missing"));
  CHECK(missing.status == 2);
  CHECK(missing.out.empty());
}

TEST_CASE("a suppressions file reads alike however it was saved", "[suppressions]") {
  const std::string text = GENERATE("leak:a\nleak:b c", "\xef\xbb\xbfleak:a\r\n\r\nleak:b c\r\n", "leak:a\rleak:b c\r",
                                    "Known leaks\n  LEAK: a  # why\n\tleak:b c\t\n");
  CHECK(analysis::Suppressions{text, "file"}.patterns() == Words{"a", "b c"});
  CHECK_THROWS_WITH((analysis::Suppressions{"{\n  name\n  Memcheck:Leak\n}", "file"}), Contains("file:1"));
}

TEST_CASE("patterns match as LeakSanitizer's do", "[suppressions]") {
  for (const char* pattern : {"Cache", "ns::*::grow", "^ns::", "grow$", "^ns::Cache::grow$", "*", "^n*w$"}) {
    CHECK(analysis::matches_suppression(pattern, "ns::Cache::grow"));
  }
  for (const char* pattern : {"cache", "^Cache", "Cache$", "grow*Cache", "ns::?ache"}) {
    CHECK(!analysis::matches_suppression(pattern, "ns::Cache::grow"));
  }
}

TEST_CASE("a busy process shows neither leaks nor damage", "[leaks][verify]") {
  Scanned host{{kSubject, "busy"}};
  for (int round = 0; round < 20; ++round) {
    for (const char* command : {"leaks", "verify"}) {
      const Outcome outcome = run_nmt({command, host.id()});
      INFO(outcome.out << outcome.err);
      REQUIRE(outcome.status == 0);
    }
  }
  host.check_running();
}

TEST_CASE("a large tangle of blocks is split exactly into kept and lost", "[leaks]") {
  Scanned host{{kSubject, "tangle", "50000"}};
  const Json answer = ask({"leaks", host.id()});
  CHECK(lost_by_function(answer["leaks"]) == LostBy{{"make_tangle", {1, 49'999, 50'000 * 24}}});
}

TEST_CASE("a process whose main thread has ended is scanned", "[leaks]") {
  Scanned host{{kSubject, "headless"}};
  CHECK(lost_by_function(ask({"leaks", host.id()})["leaks"]) == LostBy{{"lose_one", {1, 0, 77}}});
  host.check_running();
}

TEST_CASE("in a JVM, blocks with no pointer in sight are not accused", "[leaks][jvm]") {
  Scanned jvm{java_with_buffers()};
  const Outcome outcome = run_nmt({"leaks", jvm.id(), "--json"});
  const Json answer = Json::parse(outcome.out);
  CHECK(outcome.status == 2);
  CHECK(answer["leaks"].empty());
  CHECK(answer["reachable"]["bytes"] > 32 * kMiB);
  CHECK_THAT(outcome.err, Contains("Java heap"));
  CHECK(run_nmt({"verify", jvm.id()}).status == 0);
  CHECK(jvm.finish().status == 0);
}

TEST_CASE("a pause interrupts no system call", "[pause]") {
  Scanned host{{kSubject, "waiting"}};
  for (int round = 0; round < 3; ++round) CHECK(run_nmt({"leaks", host.id()}).status == 0);
  host.check_running();
  CHECK_THAT(host.finish().out, !Contains("gave"));
}

TEST_CASE("the process goes on when nmt is killed in the middle of a pause", "[pause]") {
  Scanned host{{kSubject, "many", "2000000"}};
  const auto is_paused = [&] { return proc_field(host.id() + "/status", "State:\t").starts_with('t'); };
  wait_until([&] {
    Process scan{{kNmt, "leaks", host.id()}};
    wait_until([&] { return is_paused() || proc_field(fmt::format("{}/status", scan.pid()), "State:\t")[0] == 'Z'; });
    scan.kill(SIGSTOP);
    const bool was_caught = is_paused();
    scan.kill(SIGKILL);
    return was_caught;
  });
  host.check_running();
}

TEST_CASE("a process that was stopped stays stopped", "[pause]") {
  Scanned host{{kSubject, "waiting"}};
  const auto is_stopped = [&] { return proc_field(host.id() + "/status", "State:\t").starts_with('T'); };
  host.kill(SIGSTOP);
  wait_until(is_stopped);
  CHECK(run_nmt({"leaks", host.id()}).status == 0);
  wait_until(is_stopped);
  host.kill(SIGCONT);
  host.check_running();
}

TEST_CASE("where ptrace is denied or taken, the message says what to do", "[pause]") {
  Scanned host{{kSubject, "undumpable"}};
  const Words unprivileged = geteuid() == 0 ? Words{"setpriv", "--bounding-set", "-sys_ptrace"} : Words{};
  const Outcome denied = run(unprivileged + Words{kNmt, GENERATE("leaks", "verify"), host.id()});
  CHECK(denied.status == 2);
  CHECK_THAT(denied.err, Contains("ptrace_scope") && Contains("SYS_PTRACE"));
  host.check_running();

  const Scanned debugged{{kSubject, "waiting"}};
  const process::Pause debugger{debugged.pid()};
  CHECK_THAT(run_nmt({"leaks", debugged.id()}).err, Contains(fmt::format("process {} is tracing it", getpid())));
}

TEST_CASE("verify finds an overflow in a block that is never freed", "[verify]") {
  const int size = GENERATE(0, 15, 16, 24, 100'000, 40'000'000);
  const Scanned host{{program("cases/corrupt"), "overflow-kept", std::to_string(size)}};
  const Outcome outcome = run_nmt({"verify", host.id(), "--json"});
  CHECK(outcome.status == 1);
  const Json damaged = Json::parse(outcome.out)["damaged"];
  REQUIRE(damaged.size() == 1);
  CHECK(damaged[0]["kind"] == "overflow");
  CHECK(damaged[0]["size"] == size);
  CHECK(damaged[0]["offset"] == size);
  CHECK(has_frame(damaged[0]["frames"], "new_record"));
}

TEST_CASE("verify finds an underflow, also one that destroyed the header", "[verify]") {
  const Scanned host{{kSubject, "underflow", GENERATE("1", "4", "8", "16")}};
  const Json damaged = ask({"verify", host.id()})["damaged"];
  REQUIRE(damaged.size() == 1);
  CHECK(damaged[0]["kind"] == "underflow");
  CHECK(damaged[0]["size"] == 40);
  CHECK(has_frame(damaged[0]["frames"], "write_before_block"));
}

}  // namespace nmt::test
