#include "track/tracked.h"

namespace nmt::test {

TEST_CASE("a rule matches static, cloned and C++ functions by the names that people write", "[categories]") {
  const auto [glob, bytes] = GENERATE(table<std::string, std::int64_t>({{"function:parse_header", 1},
                                                                        {"function:parse_*", 1 + 2 + 4 + 4096},
                                                                        {"function:take", 1 + 2 + 4 + 8 + 16},
                                                                        {"function:store::Cache::insert", 4 + 16},
                                                                        {"function:*::insert(int)*", 4 + 16},
                                                                        {"function:store::make<*>", 512},
                                                                        {"function:parse", 0},
                                                                        {"library:libz.so*", 0}}));
  const std::string options = GENERATE(both_levels()) + "--category mine=" + glob;
  CAPTURE(options);
  CHECK(usage_of(run_to_success(track_program({"kinds", "rules"}), options).profile, "mine").bytes() == 2 * bytes);
}

TEST_CASE("the innermost match wins, whatever the order of the rules", "[categories]") {
  const std::string outer = "--category outer=function:parse_request ";
  const std::string inner = "--category direct=function:store::* ";
  const std::string options = GENERATE(both_levels()) + (GENERATE(true, false) ? outer + inner : inner + outer);
  const Profile profile = run_to_success(track_program({"kinds", "rules"}), options).profile;
  CHECK(usage_of(profile, "outer").bytes() == 2 * (1 + 2 + 4096));
  CHECK(usage_of(profile, "direct").bytes() == 2 * (4 + 16 + 512));
}

TEST_CASE("what libc and the loader keep is internal, and what they hand out is the program's", "[categories]") {
  const Words command = track_program({"kinds", "runtime", ""});
  const Profile profile = run_to_success(command).profile;
  for (const auto& [function, category] :
       {std::pair{"open_file", "internal"}, std::pair{"load_library", "internal"}, std::pair{"get_from_libc", "app"}}) {
    for (const analysis::Site& site : sites_of(profile, function)) {
      CAPTURE(functions_of(profile, site.stack));
      if (site.bytes != 0) CHECK(profile.category_of(site).name == category);
    }
    CHECK(sum_of(profile, function).bytes > 0);
  }
  const Profile summary = run_to_success(command, "--level summary").profile;
  for (const char* category : {"app", "internal"}) {
    CHECK(usage_of(summary, category).bytes() == usage_of(profile, category).bytes());
  }
}

TEST_CASE("a rule and a scope both beat a built-in category", "[categories]") {
  const std::string level = GENERATE(both_levels());
  const Profile plain = run_to_success(track_program({"kinds", "runtime", ""})).profile;
  const Profile profile =
      run_to_success(track_program({"kinds", "runtime", "scoped"}), level + "--category ruled=function:open_file")
          .profile;
  CHECK(usage_of(profile, "ruled").bytes() == sum_of(plain, "open_file").bytes);
  CHECK(usage_of(profile, "scoped").bytes() ==
        sum_of(plain, "load_library").bytes + sum_of(plain, "get_from_libc").bytes);
}

TEST_CASE("scopes nest, end with an exception, hold for one thread, and give way to a rule", "[categories][api]") {
  const std::string options = GENERATE(both_levels()) + "--category ruled=function:parse_header";
  const Profile profile = run_to_success(track_program({"kinds", "scopes"}), options).profile;
  for (const auto& [category, bytes] : {std::pair{"first", 2}, std::pair{"second", 1}, std::pair{"outer", 2 + 8},
                                        std::pair{"direct", 4}, std::pair{"ruled", 16}, std::pair{"other", 32}}) {
    CAPTURE(category);
    CHECK(usage_of(profile, category).bytes() == bytes);
  }
}

TEST_CASE("bad names and the 65th category give no category", "[categories][api]") {
  const Ended ended = run_to_success(track_program({"kinds", "names"}));
  CHECK(std::stoul(ended.out) == 64 - record::kBuiltInCategories.size());
}

TEST_CASE("the header builds as old C and C++, needs no library, and works with and without the preload",
          "[api][native]") {
  const Words compiler = GENERATE(Words{"gcc", "-std=c89"}, Words{"gcc", "-fno-pie", "-no-pie"},
                                  Words{"g++", "-xc++", "-std=c++11", "-fvisibility=hidden"});
  CAPTURE(compiler);
  const TempDir folder;
  const std::string source = folder.write("tagged.c", R"(
      #include <nmt/nmt.h>
      #include <stdlib.h>
      int main(void) {
        nmt_category outer = nmt_set_category(nmt_category_named("cache"));
        void* block = malloc(1234);
        nmt_set_category(outer);
        return block && malloc(1) ? 10 + nmt_is_active() : 1;
      })");
  const Outcome built = run(compiler + Words{"-Wall", "-Wextra", "-pedantic", "-Werror", "-I", source_path("include"),
                                             source, "-o", folder / "tagged"});
  INFO(built.err);
  REQUIRE(built.err.empty());
  CHECK(run({folder / "tagged"}).status == 10);
  const Ended tracked = run_tracked({folder / "tagged"});
  CHECK(tracked.status == 11);
  CHECK(usage_of(tracked.profile, "cache").bytes() == 1234);
}

}  // namespace nmt::test
