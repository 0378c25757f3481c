// What a host does within its own process: its start and end, its stacks, signals, descriptors and libraries.
#include <filesystem>

#include "hosts/trial.h"
#include "programs/hosts/mark.h"
#include "programs/hosts/plugin.h"

namespace nmt::test {
namespace {

// Goes before a command, and changes nothing where that runs alone.
Words with_preload(const std::string& libraries) {
  return {"sh", "-c", R"([ -z "$LD_PRELOAD" ] || export LD_PRELOAD=$0; exec "$@")", libraries};
}

}  // namespace

TEST_CASE("a host allocates, takes keys and registers handlers before any constructor", "[life]") {
  check_unharmed(host("life", {"early"}));
}

TEST_CASE("a host allocates as its threads and the process end", "[life]") {
  check_unharmed(host("life", {GENERATE("key_destructors", "exit_amid_threads", "after_destructors")}));
}

TEST_CASE("threads that libc starts may allocate", "[life]") { check_unharmed(host("life", {"threads_of_libc"})); }

TEST_CASE("every way to exit is a clean end", "[life]") {
  check_unharmed(host("life", {GENERATE("main_thread_ends_first", "quick", "immediate", "by_system_call")}));
}

TEST_CASE("malloc is no cancellation point", "[life]") { check_unharmed(host("life", {"pending_cancellation"})); }

TEST_CASE("a host allocates on small stacks", "[stacks]") {
  check_unharmed(host("stacks", {GENERATE("smallest_threads", "signal_stack", "coroutines")}));
}

TEST_CASE("a host keeps its signals, and handles its own faults", "[stacks]") {
  check_unharmed(host("stacks", {"own_fault_handler"}));
}

TEST_CASE("a host profiles itself, or collects garbage with signals", "[signals]") {
  check_unharmed(host("signals", {GENERATE("profiler", "stops_the_world", "write_barrier")}));
}

TEST_CASE("a collector can park a thread anywhere under a ceiling too", "[signals]") {
  const Words command = host("signals", {"stops_the_world"});
  check_same(Trial{command, "detail", "--limit total=1g"}.outcome(), run_alone(command));
}

TEST_CASE("a signal handler is not refused for a block that its thread is just counting", "[signals]") {
  check_same(Trial{host("signals", {"handler_beside_large_block"}), "detail", "--limit total=10m"}.outcome(), {});
}

TEST_CASE("a stack goes on past a signal's frame and a realigned one", "[stacks]") {
  const Trial trial{host("stacks", {GENERATE("signal_stack", "realigned_frame")}), "detail"};
  CHECK(trial.own_record().bytes_at("main") >= kMarkBytes);
}

TEST_CASE("a signal handler may allocate, fork or exit in the middle of malloc", "[signals]") {
  const Words command = host("signals", {GENERATE("handler_allocates", "handler_forks", "handler_exits")});
  CAPTURE(command);
  const Trial trial{command, GENERATE(from_range(kLevels))};
  check_same(trial.outcome(), {});
  CHECK(trial.has_mark(trial.own_record()));
}

TEST_CASE("generated code calls malloc", "[stacks]") {
  check_unharmed(host("stacks", {GENERATE("wild_frame_pointer", "registered_frames")}));
}

TEST_CASE("all descriptors are the host's", "[descriptors]") {
  check_unharmed(host("descriptors", {GENERATE("lowest_free_number", "close_and_reuse")}));
}

TEST_CASE("a report harms neither a data file at descriptor 2 nor the writer to a closed pipe", "[descriptors]") {
  const Words command = host("descriptors", {GENERATE("data_in_place_of_stderr", "stderr_without_reader")});
  check_same(Trial{command, "detail", "--limit total=4m:warn"}.outcome(), run_alone(command));
}

TEST_CASE("a report follows a standard error that was redirected on purpose", "[descriptors]") {
  const Trial trial{host("descriptors", {"stderr_redirected"}), "detail", "--limit total=4m:warn"};
  CHECK_THAT(trial.outcome().out, StartsWith("nmt: limit"));
}

TEST_CASE("a host makes the most of the loader", "[loader]") {
  check_unharmed(host("loader", {GENERATE("reload_in_threads", "many_with_thread_data", "holds_the_loader_lock",
                                          "c_loads_cpp", "pending_error", "modules_of_libc", "static_thread_data")}));
}

TEST_CASE("libraries that take turns at one address keep their own names", "[loader]") {
  const Trial trial{host("loader", {GENERATE("reload")}), "detail"};
  check_same(trial.outcome(), {});
  CHECK(trial.own_record().bytes_at("allocate_in_first") == 10 * 100 + kThreadDataBytes);
  CHECK(trial.own_record().bytes_at("allocate_in_second") == 10 * 1000);
}

TEST_CASE("blocks pass between the program and code that asks libc itself", "[heaps]") {
  check_unharmed(host("loader", {GENERATE("deep_binding", "asks_libc_by_name", "second_namespace")}));
}

TEST_CASE("a deeply bound library is tracked", "[heaps]") {
  CHECK(Trial{host("loader", {"deep_binding"}), "detail"}.own_record().bytes_at("allocate_in_first") ==
        4321 + kThreadDataBytes);
}

TEST_CASE("a host mixes jemalloc's own functions with malloc's", "[heaps]") { check_unharmed(host("with_jemalloc")); }

TEST_CASE("a host with its own malloc or a sanitizer runs, and the report says what it cannot see", "[heaps]") {
  const Words command = GENERATE(host("own_malloc", {"works"}), host("sanitized"));
  const Trial trial{command, GENERATE(from_range(kLevels))};
  check_same(trial.outcome(), run_alone(command));
  CHECK_THAT(trial.own_record().blind_spots(), Contains("has its own malloc"));
}

TEST_CASE("another preloaded library may come before or after", "[heaps]") {
  const std::string other = program("hosts/libmeddler.so");
  const std::string both = GENERATE_COPY(other + ":" + kLibrary, kLibrary + ":" + other);
  check_unharmed(with_preload(both) + host("life", {"early"}));
}

TEST_CASE("a host runs under an auditing library", "[loader]") {
  const std::string audit = "LD_AUDIT=" + program("hosts/libaudit.so");
  check_unharmed(Words{"env", audit} + host("processes", {"by_system"}), 2);
  check_same(run(nmt_run({"--quiet"}, host("life", {"early"})), {audit, "GLIBC_TUNABLES=glibc.malloc.check=0"}), {});
}

TEST_CASE("a second copy of the library stays out of the way", "[heaps]") {
  const TempDir directory;
  std::filesystem::copy(kLibrary, directory / "libnmt.so");
  const Trial trial{with_preload(kLibrary + ":" + directory / "libnmt.so") + host("life", {"quick"}), "detail"};
  check_same(trial.outcome(), {});
  CHECK(trial.records().size() == 1);
  CHECK(trial.has_mark(trial.own_record()));
}

TEST_CASE("a host is started through the loader", "[loader]") {
  check_unharmed(Words{"/lib64/ld-linux-x86-64.so.2"} + host("life", {"early"}));
}

}  // namespace nmt::test
