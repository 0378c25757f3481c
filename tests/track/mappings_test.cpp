#include <sstream>

#include "track/tracked.h"

namespace nmt::test {

TEST_CASE("random overlays, unmaps, moves and protections match a shadow of every page", "[mappings]") {
  const std::string seed = GENERATE("1", "2", "3");
  Stepped host{track_program({"pages", "model", seed}), seed == "3" ? "--level summary" : ""};
  for (int stop = 0; stop < 10; ++stop) {
    std::istringstream shadow{host.run_to("pages")};
    const Profile profile = host.profile();
    for (const char* owner : {"owner1", "owner2", "owner3"}) {
      std::int64_t reserved = 0;
      std::int64_t committed = 0;
      REQUIRE(shadow >> reserved >> committed);
      CHECK(usage_of(profile, owner).reserved_bytes == reserved);
      CHECK(usage_of(profile, owner).committed_bytes == committed);
    }
  }
}

TEST_CASE("each part of a mapping stays with the stack that mapped it", "[mappings]") {
  const Profile profile =
      run_to_success(steps("reserve a 1m; commit a 100k 0; cut a 8k 16k; overlay a 8k 96k; map b 1; map c 8k; "
                           "remap c 5m; map d 1m; unmap d"))
          .profile;
  CHECK(sum_of(profile, "do_reserve").reserved_bytes == (1024 - 8 - 8) * kKiB);
  CHECK(sum_of(profile, "do_reserve").bytes == (100 - 8 - 4) * kKiB);
  CHECK(sum_of(profile, "do_overlay").bytes == 8 * kKiB);
  CHECK(sum_of(profile, "do_remap").bytes == 5 * kMiB);
  const analysis::Site mapped = sum_of(profile, "do_map");
  CHECK(mapped.bytes == 4 * kKiB);
  CHECK(mapped.count == 1);
  CHECK(mapped.allocations == 3);
}

TEST_CASE("a reservation keeps its category when it is committed or moved from elsewhere", "[mappings]") {
  const Profile profile =
      run_to_success(steps("in pool; reserve a 1m; map b 4k; in ?; overlay a 8k 0; commit a 16k 8k; remap b 32k"))
          .profile;
  CHECK(usage_of(profile, "pool").committed_bytes == (8 + 16 + 32) * kKiB);
}

TEST_CASE("a file's pages are committed only where the kernel cannot drop them", "[mappings]") {
  const Profile profile = run_to_success(track_program({"pages", "files"})).profile;
  for (const std::string category : {"read", "copied", "memfd", "shared"}) {
    CAPTURE(category);
    CHECK(usage_of(profile, category).reserved_bytes == kMiB);
    CHECK(usage_of(profile, category).committed_bytes == (category == "read" ? 0 : kMiB));
  }
}

TEST_CASE("a thread's stack is reserved whole and committed as far as it is used, until the join", "[mappings]") {
  Stepped host{track_program({"pages", "stacks"}), GENERATE(both_levels())};
  const analysis::Usage running = usage_of(host.profile_at("running"), "thread");
  CHECK(running.reserved_bytes == 3 * 4 * kMiB);
  CHECK(running.committed_bytes >= 3 * 512 * kKiB);
  // A huge page can make more of it resident.
  CHECK(running.committed_bytes < 3 * 3 * kMiB);
  CHECK(usage_of(host.profile_at("one_left"), "thread").reserved_bytes == 4 * kMiB);
  REQUIRE(host.finish().status == 0);
  const analysis::Usage ended = usage_of(host.profile(), "thread");
  CHECK(ended.reserved_bytes + ended.committed_bytes == 0);
  CHECK(ended.peak_bytes >= 512 * kKiB);
}

TEST_CASE("a thread's stack belongs to the stack that made it, also through C11's functions", "[mappings]") {
  CHECK(sum_of(Stepped{track_program({"pages", "stacks"})}.profile_at("running"), "start_digger").reserved_bytes ==
        12 * kMiB);
  Stepped host{track_program({"pages", "c11"})};
  CHECK(sum_of(host.profile_at("started"), "start_c11_thread").reserved_bytes >= kMiB);
  REQUIRE(host.finish().status == 0);
  CHECK(usage_of(host.profile(), "thread").reserved_bytes == 0);
}

}  // namespace nmt::test
