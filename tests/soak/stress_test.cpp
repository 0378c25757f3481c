#include <netinet/in.h>
#include <sys/socket.h>

#include <catch2/catch.hpp>

#include "analysis/target.h"
#include "process/files.h"
#include "support/product.h"
#include "support/soak.h"

namespace nmt::test {
namespace {

std::string unused_loopback_port() {
  const process::Descriptor probe{socket(AF_INET, SOCK_STREAM, 0)};
  sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
  socklen_t size = sizeof address;
  REQUIRE(bind(probe.get(), reinterpret_cast<sockaddr*>(&address), size) == 0);
  REQUIRE(getsockname(probe.get(), reinterpret_cast<sockaddr*>(&address), &size) == 0);
  return std::to_string(ntohs(address.sin_port));
}

}  // namespace

TEST_CASE("stress-ng's malloc stressor verifies its blocks", "[soak][stress-ng]") {
  const std::string options = GENERATE("--level detail", "--level summary", "--quarantine 16m");
  const TempDir folder;
  Process stress{{"stress-ng", "--malloc", "2", "--malloc-pthreads", "3", "--malloc-max", "2048", "--malloc-ops",
                  soak_size("30000", "1000000"), "--verify", "--metrics-brief", "--temp-path", folder.path()},
                 preloaded(options + " --on-corruption warn -o " + folder / "%p")};
  stress.allow_seconds(soak_size(300, 3000));
  const Outcome outcome = stress.finish();
  const std::string said = outcome.out + outcome.err;
  INFO(said);
  CHECK(outcome.status == 0);
  CHECK(contains(said, " successful run completed"));

  // It restarts a worker that crashed, and still calls the run a success.
  std::uint64_t allocations = 0;
  std::size_t overflows = 0;
  for (const std::string& name : process::list_directory(folder.path())) {
    const analysis::Profile profile = analysis::open_profile(folder / name);
    CHECK(profile.process.state == analysis::State::exited);
    allocations += profile.total.allocations;
    // Version 0.15 has a real overflow: it stores a pointer in calloc(n, size / n), which now and then is too small.
    for (const analysis::Fault& fault : profile.faults) {
      CHECK((fault.kind == record::FaultKind::overflow && fault.size < sizeof(void*)));
    }
    overflows += profile.faults.size();
  }
  CHECK(allocations > 10'000);
  note_figures("stress-ng, " + options + ": " + std::to_string(allocations) + " allocations, " +
               std::to_string(overflows) + " overflows");
}

TEST_CASE("redis-server serves redis-benchmark, and saves and reloads its data", "[soak][redis]") {
  const TempDir folder;
  const std::string port = unused_loopback_port();
  // Its own jemalloc is in the process too, but it calls malloc by that name.
  Process server{{"redis-server", "--bind", "127.0.0.1", "--port", port, "--dir", folder.path(), "--save", "1 1000",
                  "--enable-debug-command", "yes", "--logfile", ""},
                 preloaded("-o " + folder / "record")};
  while (!contains(server.wait_for_line(""), "Ready to accept connections")) {
  }
  const Words address{"-h", "127.0.0.1", "-p", port};
  const auto ask_redis = [&](const Words& command) { return run(Words{"redis-cli"} + address + command).out; };

  const std::string requests = soak_size("2000", "100000");
  Process load{Words{"redis-benchmark"} + address + Words{"-n", requests, "-r", "100000", "-P", "8", "--csv"}};
  load.allow_seconds(soak_size(300, 3000));
  const Outcome served = load.finish();
  INFO(served.out << served.err);
  CHECK(served.status == 0);
  CHECK(contains(served.out, "MSET"));

  const std::string digest = ask_redis({"debug", "digest"});
  CHECK(ask_redis({"debug", "reload"}) == "OK\n");
  CHECK(ask_redis({"debug", "digest"}) == digest);
  const analysis::Usage total = analysis::open_profile(folder / "record").total;
  CHECK(total.malloc_count > std::stol(ask_redis({"dbsize"})));
  note_figures("redis-server: " + std::to_string(total.allocations) + " allocations");

  ask_redis({"shutdown", "nosave"});
  server.allow_seconds(300);
  const Outcome ended = server.finish();
  CHECK(ended.status == 0);
  CHECK_THAT(ended.err, Catch::Equals(""));
}

}  // namespace nmt::test
