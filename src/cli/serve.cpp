#include <unistd.h>

#include "cli/commands.h"
#include "process/error.h"
#include "process/files.h"

namespace nmt::cli {
namespace {

// The server is a program of its own. Its HTTP library brings OpenSSL along, and loading that would take longer than
// all the rest of starting `nmt run`.
int run_serve(const Arguments& arguments) {
  const std::optional<std::string> self = process::real_path("/proc/self/exe");
  if (!self) fail_with_errno("cannot tell where nmt is installed");
  const std::string server = process::directory_of(process::directory_of(*self)) + "/libexec/nmt/nmt-serve";
  const std::string address = arguments.find("--listen").value_or("127.0.0.1:9847");
  execl(server.c_str(), server.c_str(), address.c_str(), arguments.json() ? "--json" : nullptr, nullptr);
  fail_with_errno("cannot start {}", server);
}

}  // namespace

Command serve_command() {
  return {
      .name = "serve",
      .summary = "serve /metrics and the HTML report for every tracked process",
      .description =
          "A read-only web server, until it is interrupted. It has no passwords: whoever can reach the address sees "
          "the command lines, stacks and figures of every process whose record you can read.",
      .parameters = {{.name = "--listen",
                      .value = "ADDRESS:PORT",
                      .help = "where to listen (default 127.0.0.1:9847); port 0 takes any that is free"}},
      .examples = {{"nmt serve", "browse at http://127.0.0.1:9847/, and let Prometheus scrape /metrics"}},
      .run = run_serve,
  };
}

}  // namespace nmt::cli
