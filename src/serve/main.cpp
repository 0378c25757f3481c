// nmt-serve ADDRESS:PORT [--json]
#include <httplib.h>
#include <unistd.h>

#include <csignal>
#include <mutex>
#include <nlohmann/json.hpp>

#include "analysis/target.h"
#include "analysis/watch.h"
#include "process/error.h"
#include "render/fleet.h"
#include "render/json.h"
#include "render/prometheus.h"
#include "render/report_page.h"
#include "render/text.h"
#include "serve/address.h"

namespace nmt::serve {
namespace {

using httplib::Request;
using httplib::Response;
using Routing = httplib::Server::HandlerResponse;

constexpr const char* kHtml = "text/html; charset=utf-8";

// With a length given this way the library does not compress, which at its settings takes seconds for a large page.
void answer(Response& response, int status, const char* type, std::string body) {
  response.status = status;
  const std::size_t size = body.size();
  response.set_content_provider(
      size, type, [body = std::move(body)](std::size_t offset, std::size_t length, httplib::DataSink& sink) {
        return sink.write(body.data() + offset, std::min(length, body.size() - std::min(offset, body.size())));
      });
}

Routing refuse(Response& response, int status, std::string_view reason) {
  answer(response, status, "text/plain; charset=utf-8", render::printable(reason) + '\n');
  return Routing::Handled;
}

class Pages {
 public:
  void add_to(httplib::Server& server) {
    server.Get("/", [this](const Request&, Response& response) {
      const std::scoped_lock lock{mutex_};
      answer(response, 200, kHtml, render::fleet_page(render::survey_processes(watch_)));
    });
    server.Get("/metrics", [this](const Request&, Response& response) {
      const std::scoped_lock lock{mutex_};
      render::Metrics metrics;
      metrics.count_unreadable(
          watch_.for_each_running([&](const analysis::Profile& profile) { metrics.add(profile); }));
      answer(response, 200, "text/plain; version=0.0.4; charset=utf-8", metrics.text());
    });
    server.Get(R"(/process/(\d{1,9}))", [this](const Request& request, Response& response) {
      const std::scoped_lock lock{mutex_};
      try {
        const analysis::Profile profile = watch_.read(analysis::find_target(request.matches[1].str()));
        answer(response, 200, kHtml, render::report_page(profile, analysis::kMeasures.front()));
      } catch (const Error& error) {
        refuse(response, 404, error.what());
      }
    });
  }

 private:
  std::mutex mutex_;  // one record in memory at a time, however many ask
  analysis::Watch watch_;
};

// A web page can make its own name resolve to 127.0.0.1 and then read what is served there, but the Host header gives
// it away. Whoever listens on another address has chosen to be reached under any name.
Routing admit(const Request& request, Response& response, bool loopback_only) {
  if (loopback_only && request.has_header("Host") && !is_loopback(request.get_header_value("Host"))) {
    return refuse(response, 403, "this server answers only to localhost and loopback addresses");
  }
  if (request.method != "GET" && request.method != "HEAD") {
    response.set_header("Allow", "GET, HEAD");
    return refuse(response, 405, "this server is read-only");
  }
  return Routing::Unhandled;
}

void bind_server(httplib::Server& server, Address& address) {
  // The library's default, SO_REUSEPORT, would let a second server share the port unnoticed.
  server.set_socket_options([](socket_t socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  errno = EADDRNOTAVAIL;
  const int port = address.port == 0                                 ? server.bind_to_any_port(address.host)
                   : server.bind_to_port(address.host, address.port) ? address.port
                                                                     : -1;
  if (port < 0) fail_with_errno("cannot listen on {}", address.authority());
  address.port = port;
}

[[noreturn]] void run(Address address, bool json) {
  // Records are found by pid only: a file whose name is digits must not be served for one.
  if (chdir("/") != 0) fail_with_errno("cannot change to /");
  for (const int signal : {SIGINT, SIGTERM}) std::signal(signal, [](int) { _exit(0); });

  httplib::Server server;
  Pages pages;
  pages.add_to(server);
  const bool loopback_only = is_loopback(address.authority());
  server.set_pre_routing_handler(
      [=](const Request& request, Response& response) { return admit(request, response, loopback_only); });
  server.set_default_headers(
      {{"Cache-Control", "no-store"}, {"X-Content-Type-Options", "nosniff"}, {"X-Frame-Options", "DENY"}});
  // A refused request's body is never read, and must not be taken for the next request.
  server.set_keep_alive_max_count(1);
  bind_server(server, address);

  const std::string url = fmt::format("http://{}/", address.authority());
  if (json) {
    render::print_json({{"url", url}, {"port", address.port}});
  } else {
    fmt::print("Serving {0} and {0}metrics\n", url);
  }
  std::fflush(stdout);
  server.listen_after_bind();
  fail_with_errno("cannot accept connections on {}", address.authority());
}

}  // namespace
}  // namespace nmt::serve

int main(int count, char** words) {
  try {
    if (count < 2) nmt::fail("this program is for `nmt serve` to start");
    nmt::serve::run(nmt::serve::Address::parse(words[1]), count > 2);
  } catch (const std::exception& error) {
    fmt::print(stderr, "nmt: {}\n", nmt::render::printable(error.what()));
    if (count > 2) nmt::render::print_json_error(error.what());
    return 2;
  }
}
