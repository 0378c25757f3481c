#include <catch2/catch.hpp>
#include <csignal>

#include "support/browser.h"
#include "views/promtool.h"
#include "views/subjects.h"

namespace nmt::test {
namespace {

struct Reply {
  int status;
  std::string body;
};

class Served {
 public:
  Process process{{kNmt, "serve", "--listen", "127.0.0.1:0", "--json"}};
  const Json address = Json::parse('{' + process.wait_for_line("{"));

  Reply get(const std::string& path, const Words& options = {}) const {
    const std::string url = address["url"].get<std::string>() + path;
    const std::string out =
        run(Words{"curl", "--silent", "--noproxy", "*", "--write-out", "%{http_code}", url} + options).out;
    return {std::stoi(out.substr(out.size() - 3)), out.substr(0, out.size() - 3)};
  }
};

}  // namespace

TEST_CASE("/metrics has every running process, and promtool accepts it", "[serve]") {
  const Words pids{subjects().leaking_server, subjects().steady_server};
  const Reply reply = Served{}.get("metrics", {"--compressed"});
  CHECK(reply.status == 200);
  CHECK(promtool_complaints(reply.body).empty());
  for (const std::string& pid : pids)
    CHECK(contains(reply.body, "nmt_running{pid=\"" + pid + "\",program=\"server\"} 1\n"));
}

TEST_CASE("the first page links to each process's report", "[serve]") {
  const std::string path = "process/" + subjects().leaking_server;
  const Served served;
  const Json links =
      ask_page(served.get("").body, "return [...document.links].map((link) => link.getAttribute('href'));");
  CHECK(std::count(links.begin(), links.end(), path) == 1);
  CHECK_THAT(ask_page(served.get(path).body, "return byId('verdict').innerText;"), Catch::Contains("3 suspects"));
}

TEST_CASE("the server is read-only, serves only records, and answers only to local names", "[serve]") {
  Served served;
  CHECK(served.get("metrics", {"--data", "x=1"}).status == 405);
  CHECK(served.get("process/999999999").status == 404);
  CHECK(served.get("process/record.nmt").status == 404);
  for (const std::string host : {"example.org", "localhost.example.org:80", "127.0.0.1.example.org"}) {
    CHECK(served.get("metrics", {"--header", "Host: " + host}).status == 403);
  }
  for (const std::string host : {"localhost", "LOCALHOST:8080", "[::1]:1", "127.0.0.2"}) {
    CHECK(served.get("metrics", {"--header", "Host: " + host}).status == 200);
  }
  served.process.kill(SIGTERM);
  CHECK(served.process.finish().status == 0);
}

TEST_CASE("an address that cannot be used gets exit 2 and the reason", "[serve]") {
  const Served first;
  const Outcome second = run_nmt({"serve", "--listen", first.address["port"].dump()});
  CHECK(second.status == 2);
  CHECK_THAT(second.err, Catch::Contains("127.0.0.1:") && Catch::Contains("in use"));
  for (const std::string address : {"127.0.0.1", "127.0.0.1:65536", "127.0.0.1:-1", "localhost:http"}) {
    const Outcome outcome = run_nmt({"serve", "--listen", address});
    CHECK(outcome.status == 2);
    CHECK_THAT(outcome.err, Catch::Contains("expected ADDRESS:PORT"));
  }
}

}  // namespace nmt::test
