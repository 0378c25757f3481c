// The HTML report, in a real browser.
#include <catch2/catch.hpp>

#include "render/report_page.h"
#include "support/browser.h"
#include "views/simulated_life.h"

namespace nmt::test {
namespace {

analysis::Profile leaking_profile(const std::string& leaking_function) {
  analysis::Profile profile = simulate_life(20, {[](double now) { return 50'000 * now; }, [](double) { return 3e6; }});
  give_stack(profile, 0, {leaking_function, "serve", "main"});
  give_stack(profile, 1, {"load_routes", "main"});
  profile.sites[1].allocations = 9;
  return profile;
}

Json ask_report(const analysis::Profile& profile, std::string_view script) {
  return ask_page(render::report_page(profile, analysis::kMeasures.front()), script);
}

}  // namespace

TEST_CASE("the report shows the suspects, and its flame graph zooms and searches", "[page]") {
  const Json seen = ask_report(leaking_profile("parse_header"), R"(
    const box = (name) => [...byId("flame").children].find((div) => div.textContent.startsWith(name));
    const share = (name) => box(name) ? box(name).offsetWidth / byId("flame").offsetWidth : 0;
    const seen = {verdict: byId("verdict").innerText, suspects: byId("suspects").innerText,
                  areas: document.querySelectorAll("#history polygon").length, at_first: share("parse_header")};
    seen.marked = ["parse_header", "load_routes"].map((name) => box(name).classList.contains("grows"));
    seen.categories = byId("categories").innerText;
    box("serve").click();
    seen.zoomed = [share("parse_header"), share("load_routes")];
    dispatchEvent(new KeyboardEvent("keydown", {key: "Escape"}));
    seen.unzoomed = share("parse_header");
    byId("search").value = "ROUTES";
    byId("search").dispatchEvent(new Event("input"));
    seen.matches = [...document.querySelectorAll("#flame .match")].map((div) => div.textContent);
    seen.matched = byId("matches").textContent;
    [...byId("measures").children].find((button) => button.textContent === "Allocations").click();
    seen.by_allocations = share("parse_header");
    return seen;)");
  CHECK_THAT(seen["verdict"], Catch::Contains("1 suspect is growing: +48.8 KiB/s"));
  CHECK_THAT(seen["suspects"], Catch::Contains("parse_header") && !Catch::Contains("load_routes"));
  CHECK(seen["areas"] == 1);
  CHECK(seen["marked"] == Json{true, false});
  CHECK_THAT(seen["categories"], Catch::Contains("total\t3.8 MiB"));
  CHECK(seen["at_first"].get<double>() == Approx(0.25).margin(0.01));
  CHECK(seen["zoomed"] == Json{1, 0});
  CHECK(seen["unzoomed"] == seen["at_first"]);
  CHECK(seen["matches"] == Json{"load_routes"});
  CHECK(seen["matched"] == "Matched: 2.9 MiB, 75.0%");
  CHECK(seen["by_allocations"].get<double>() == Approx(0.1).margin(0.01));
}

TEST_CASE("a JVM's report sets its categories beside their flags", "[page]") {
  analysis::Profile profile = leaking_profile("Sessions.open");
  profile.facts = {{"jvm.version", "17"}, {"jvm.collector", "G1"}, {"jvm.MaxHeapSize", "268435456"}};
  CHECK_THAT(ask_report(profile, R"(return byId("jvm-section").innerText;)"),
             Catch::Contains("Java 17, G1 collector") && Catch::Contains("256.0 MiB"));
}

TEST_CASE("text from the host stays text in the report", "[page]") {
  const std::string markup = "</script><!--<script><img src=x onerror=document.body.remove``>\"'&amp;";
  analysis::Profile profile = leaking_profile("&amp;\xff");
  profile.process.arguments = {"/bin/a<b>", markup};
  profile.categories[0].name = markup;
  profile.blind_spots = {markup};
  const Json seen = ask_report(profile, R"(
    return {images: document.images.length, title: document.title, command: byId("command").textContent,
            blind: byId("blind").textContent, flame: byId("flame").textContent};)");
  CHECK(seen["images"] == 0);
  CHECK_THAT(seen["title"], Catch::Contains("a<b>"));
  CHECK(seen["command"] == "/bin/a<b> " + markup);
  CHECK(seen["blind"] == markup);
  CHECK_THAT(seen["flame"], Catch::Contains(markup) && Catch::Contains("&amp;\uFFFD"));
}

TEST_CASE("a report on a process that has done nothing yet still draws", "[page]") {
  const Json seen = ask_report(simulate_life(0, {}), "return document.body.innerText;");
  CHECK_THAT(seen, Catch::Contains("too little history") && !Catch::Contains("NaN") && !Catch::Contains("undefined"));
}

TEST_CASE("a huge record gives a small page that keeps the totals and says what it left out", "[page]") {
  analysis::Profile profile = leaking_profile("parse_header");
  for (std::uint64_t index = 1; index <= 100'000; ++index) {
    const record::Frame frame = record::make_frame(record::ModuleId::none, index);
    profile.sites.push_back({.stack = profile.stacks.add(frame, profile.sites[1].stack), .bytes = 10, .count = 1});
  }
  const std::string page = render::report_page(profile, analysis::kMeasures.front());
  CHECK(page.size() < 2'000'000);
  const Json seen = ask_page(page, R"(
    return {boxes: byId("flame").children.length, flame: byId("flame").textContent,
            note: byId("flame-note").textContent};)");
  CHECK(seen["boxes"] < 100);
  CHECK_THAT(seen["flame"], Catch::Contains("all (4.8 MiB") && Catch::Contains("parse_header"));
  CHECK_THAT(seen["note"], Catch::Contains("The 60,006 smallest boxes"));
}

}  // namespace nmt::test
