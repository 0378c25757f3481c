#include "support/browser.h"

#include <fmt/core.h>
#include <unistd.h>

#include <catch2/catch.hpp>

namespace nmt::test {

Json ask_page(std::string page, std::string_view script) {
  page.insert(page.find("<title>"), "<script>const errors = []; onerror = (error) => errors.push(error);</script>");
  // As numbers, the answer passes through the dump of the page unchanged.
  page.insert(page.rfind("</body>"), fmt::format(R"(<script>
    const answer = (() => {{ {} }})();
    document.documentElement.textContent = new TextEncoder().encode(JSON.stringify({{answer, errors}})).join();
    </script>)",
                                                 script));

  const TempDir directory;
  Words command{"chromium",
                "--headless",
                "--disable-gpu",
                "--disable-quic",
                "--no-first-run",
                "--disable-background-networking",
                "--disable-component-update",
                "--disable-sync",
                "--window-size=1280,1000",
                "--user-data-dir=" + directory / "profile",
                "--dump-dom"};
  if (geteuid() == 0) command.emplace_back("--no-sandbox");
  const Outcome outcome = run(command + Words{"file://" + directory.write("page.html", page)});
  INFO(outcome.err);
  constexpr std::string_view kStart = "<html lang=\"en\">";
  const std::size_t start = outcome.out.find(kStart);
  REQUIRE(start != std::string::npos);
  const std::string numbers =
      outcome.out.substr(start + kStart.size(), outcome.out.find("</html>") - start - kStart.size());
  const Json result = Json::parse(Json::parse('[' + numbers + ']').get<std::vector<std::uint8_t>>());
  REQUIRE(result["errors"] == Json::array());
  return result["answer"];
}

}  // namespace nmt::test
