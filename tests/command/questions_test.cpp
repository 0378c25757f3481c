#include <signal.h>

#include "command/session.h"

namespace nmt::test {

TEST_CASE("ls, report and sites answer for a running process, and after kill -9", "[questions]") {
  Background holder{bare_preload("holder keep 5 order 2 map 3 ask 0")};
  const std::string pid = std::to_string(holder.pid());
  const std::string state = GENERATE("running", "killed");
  if (state == "killed") {
    kill(holder.pid(), SIGKILL);
    holder.finish();
  }

  const Json processes = json_of("nmt ls --json")["processes"];
  const auto listed =
      std::find_if(processes.begin(), processes.end(), [&](auto& p) { return p["pid"] == holder.pid(); });
  REQUIRE(listed != processes.end());
  CHECK((*listed)["state"] == state);
  CHECK((*listed)["command"] == "holder keep 5 order 2 map 3 ask 0");
  CHECK((*listed)["record"] == default_record(holder.pid()));
  CHECK_THAT(shell("nmt ls").out, Contains(pid + "  " + state));

  const Json report = json_of("nmt report --json " + pid);
  CHECK(report["process"]["state"] == state);
  CHECK(report["categories"]["app"]["committed_bytes"] == 3 * 65536);
  CHECK(report["categories"]["app"]["limit_bytes"].is_null());
  std::int64_t sum = 0;
  for (const auto& category : report["categories"].items()) {
    if (category.key() != "tracker") sum += category.value()["bytes"].get<std::int64_t>();
  }
  CHECK(report["total"]["bytes"] == sum);

  const Json sites = json_of("nmt sites --json " + pid);
  CHECK(sites["sites"][0]["frames"][0]["function"] == "map_pages");
  CHECK(site_with(sites, "keep_blocks")["bytes"] == 5000);
  CHECK(site_with(sites, "keep_blocks")["count"] == 5);
}

TEST_CASE("a thread's stack counts as far as it is touched now, in a process that allocates no more", "[questions]") {
  Background holder{bare_preload("holder ask 0")};
  holder.ask("stack 900");
  const Json thread = json_of(fmt::format("nmt report {} --json", holder.pid()))["categories"]["thread"];
  CHECK(thread["committed_bytes"] >= 900 << 10);
  CHECK(thread["committed_bytes"] < thread["reserved_bytes"]);
  CHECK(thread["peak_bytes"] == thread["bytes"]);
}

TEST_CASE("a stack starts at the caller of operator new, with inlined frames and lines", "[questions]") {
  const Workspace here;
  here.shell("nmt run -o r -- holder order 2");
  const Json frames = site_with(here.json("nmt sites r --json"), "shop::new_order()")["frames"];
  CHECK(frames[0]["inlined"] == true);
  CHECK(frames[0]["module"] == "holder");
  CHECK(frames[1]["function"] == "shop::take_orders(int)");
  const std::vector<std::string> source =
      lines_of(shell("cat " NMT_SOURCE_DIR "/tests/programs/command/holder.cpp").out);
  CHECK_THAT(source.at(frames[0]["line"].get<int>() - 1), Contains("return new Order"));
  CHECK_THAT(source.at(frames[1]["line"].get<int>() - 1), Contains("sink = new_order()"));
}

TEST_CASE("sites sorts by bytes, peak or allocations, and filters", "[questions]") {
  const Workspace here;
  here.shell(
      "nmt run -o r --category shop='function:shop::*' -- holder spike 9 keep 500 churn 5000 order 1 descend 900");
  const auto first = [&](const std::string& options) { return here.json("nmt sites r --json " + options)["sites"][0]; };
  CHECK(first("")["frames"][0]["function"] == "keep_blocks");
  CHECK(first("--sort allocations")["allocations"] == 5000);
  CHECK(first("--sort allocations")["allocated_bytes"] == 50000);
  CHECK(first("--sort peak")["bytes_at_peak"] == 9 << 20);
  CHECK(first("--category shop")["bytes"] == 300);
  CHECK(here.json("nmt sites r --json --top 2")["sites"].size() == 2);
  CHECK_THAT(here.shell("nmt sites r --at-peak").out, Contains("9.0 MiB at the peak") && !Contains("keep_blocks"));
  CHECK_THAT(here.shell("nmt sites r --top 1").out, Contains("keep_blocks") && !Contains("_start"));
  CHECK_THAT(here.shell("nmt sites r --top 1 --frames 0").out, Contains("_start"));
  CHECK_THAT(here.shell("nmt sites r --category shpo").err, Contains("did you mean shop?"));

  const Json deep = site_with(here.json("nmt sites r --json"), "descend")["frames"];
  CHECK(deep.size() > 256);
  CHECK(deep.back()["truncated"] == true);
}

TEST_CASE("summary level has no frames, and still splits app by library", "[questions]") {
  const Workspace here;
  here.shell("nmt run -o r --level summary -- holder keep 5");
  CHECK(here.json("nmt report r --json")["libraries"]["holder"]["bytes"] == 5000);
  for (const Json& site : here.json("nmt sites r --json")["sites"]) CHECK(site["frames"].empty());
  CHECK_THAT(here.shell("nmt sites r").out, Contains("--level detail"));
}

TEST_CASE("diff gives signed changes between a snapshot and now", "[questions]") {
  const Workspace here;
  Background holder{bare_preload("holder keep 10 ask 0")};
  const std::string pid = std::to_string(holder.pid());
  REQUIRE(here.shell("nmt snapshot " + pid + " -o old").status == 0);
  holder.ask("drop 4");
  holder.ask("order 7");
  const Json diff = here.json("nmt diff old --json " + pid);
  CHECK(diff["categories"]["app"]["bytes"] == 2100 - 4000);
  CHECK(diff["sites"].size() == 2);
  CHECK(site_with(diff, "shop::new_order()")["count"] == 7);
  CHECK(site_with(diff, "keep_blocks")["bytes"] == -4000);
  CHECK_THAT(here.shell("nmt diff old " + pid).out, Contains("+7 blocks") && Contains("-3.9 KiB"));
  CHECK(here.shell("nmt diff --max-growth 1899 " + pid + " old").status == 1);
  CHECK(here.shell("nmt diff --max-growth 1900 " + pid + " old").status == 0);

  holder.finish();
  const Json kept = here.json("nmt report old --json");
  CHECK(kept["process"]["state"] == "running");
  CHECK(here.shell("nmt limit old app=1m").status == 2);
}

TEST_CASE("a snapshot says what its source says, and replaces only a record", "[questions]") {
  const Workspace here;
  here.shell("nmt run -o r -- holder spike 3 keep 10 map 2 churn 9; nmt snapshot r -o s; echo mine > notes");
  for (const std::string question : {"report", "sites"}) {
    CHECK(here.json("nmt " + question + " r --json") == here.json("nmt " + question + " s --json"));
  }
  CHECK(here.shell("nmt snapshot r -o s").status == 0);
  CHECK(here.shell("nmt snapshot r -o notes; echo $?; cat notes").out == "2\nmine\n");
}

TEST_CASE("diff matches the sites of two runs", "[questions]") {
  const Workspace here;
  here.shell("nmt run -o a -- holder keep 10 order 1; nmt run -o b -- holder order 1 keep 13");
  const Json sites = here.json("nmt diff a b --json")["sites"];
  REQUIRE(sites.size() == 1);
  CHECK(sites[0]["bytes"] == 3000);
}

TEST_CASE("a kept record has its names after a rebuild, and a bare one has none rather than wrong ones",
          "[questions]") {
  const Workspace here;
  here.shell("cp $(which holder) app; nmt run -o kept -- ./app keep 1; (" + bare_preload("./app keep 1", "-o bare") +
             "); cp $(which signals) app");
  CHECK(site_with(here.json("nmt sites kept --json"), "keep_blocks")["frames"][0]["line"] > 0);
  const Json bare = here.json("nmt sites bare --category app --json");
  CHECK(bare["sites"][0]["frames"][0]["function"].is_null());
  CHECK_THAT(bare["blind_spots"].dump(), Contains("/app has changed"));
  CHECK_THAT(here.shell("mkdir saved; cp $(which holder) saved/app; NMT_SYMBOL_PATH=saved nmt sites bare").out,
             Contains("keep_blocks"));
}

TEST_CASE("a running program keeps its names when its file is replaced", "[questions]") {
  const Workspace here;
  here.shell("cp $(which holder) app");
  Background holder{bare_preload(here.path("app") + " keep 1 ask 0")};
  here.shell("rm app; cp $(which signals) app");
  CHECK_THAT(shell(fmt::format("nmt sites {}", holder.pid())).out, Contains("keep_blocks"));
}

TEST_CASE("limit changes a ceiling in a running process", "[questions]") {
  Background holder{bare_preload("holder keep 100 ask 0")};
  const auto limit = [&](const std::string& words) {
    return shell(fmt::format("nmt limit {} {}", holder.pid(), words));
  };
  CHECK_THAT(limit("app=50k").out, Contains("ceiling 50.0 KiB fail (was none)"));
  CHECK(holder.ask("keep 1") == "refused");
  const Json app = json_of(fmt::format("nmt report {} --json", holder.pid()))["categories"]["app"];
  CHECK(app["limit_bytes"] == 50 << 10);
  CHECK(app["refusals"] == 1);
  CHECK(app["peak_bytes"] >= 100000);

  CHECK_THAT(limit("app=none totl=1g").err, Contains("did you mean total?"));
  CHECK(holder.ask("keep 1") == "refused");
  CHECK(limit("app=none total=1g:warn").status == 0);
  CHECK(holder.ask("keep 1") == "done");
}

TEST_CASE("a host's odd bytes stay text", "[questions]") {
  const Workspace here;
  const Outcome run = here.shell(R"sh(nmt run -o r -- holder "$(printf '\033[2J\377')" 0)sh");
  CHECK_THAT(run.err + here.shell("nmt report r; nmt sites r").out, !Contains("\033") && !Contains("\377"));
  CHECK(here.json("nmt report r --json")["process"]["arguments"][1] == "\033[2J\xef\xbf\xbd");
}

}  // namespace nmt::test
