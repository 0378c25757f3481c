#include <catch2/catch.hpp>
#include <random>

#include "analysis/diff.h"
#include "analysis/made_record.h"
#include "analysis/ranking.h"
#include "analysis/target.h"
#include "process/error.h"

namespace nmt::test {

using Catch::Contains;
using namespace record;

TEST_CASE("a file that is no record is refused with the cause", "[damage]") {
  CHECK_THROWS_WITH(read_bytes(""), Contains("is empty"));
  CHECK_THROWS_WITH(read_bytes("root:x:0:0\n"), Contains("not a record"));
  CHECK_THROWS_WITH(analysis::open_profile("/"), Contains("a directory"));
  CHECK_THROWS_WITH(analysis::open_profile("/dev/zero"), Contains("a device"));
  CHECK_THROWS_WITH(analysis::open_profile("/nowhere/a.nmt"), Contains("No such file"));
}

TEST_CASE("a record of a later version is refused by its number", "[damage]") {
  MadeRecord made;
  made.header().version = 2;
  CHECK_THROWS_WITH(made.read(), Contains("version 2") && Contains("newer"));
}

TEST_CASE("a record that is cut anywhere is refused as truncated", "[damage]") {
  const std::string whole = rich_record().bytes();
  for (std::size_t size = 1; size < whole.size(); size += size < 64 ? 1 : 61) {
    CHECK_THROWS_WITH(read_bytes(whole.substr(0, size)), Contains("truncated"));
  }
}

TEST_CASE("a record whose body was overwritten is refused as damaged", "[damage]") {
  std::string bytes = rich_record().bytes();
  std::fill(bytes.begin() + sizeof(Header), bytes.end(), GENERATE('\0', '\xff', 'x'));
  CHECK_THROWS_WITH(read_bytes(bytes), Contains("damaged"));
}

TEST_CASE("a stack that calls itself is damage, not a hang", "[damage]") {
  MadeRecord made;
  const Ref<Node> node = made.stack({make_frame(ModuleId::none, 1)});
  made.at(node).caller = node;
  made.site(node, {{1, 1}});
  CHECK_THROWS_WITH(made.read(), Contains("a stack is broken"));
}

TEST_CASE("any change to a record gives an error or a profile that can be used", "[damage]") {
  const std::string whole = rich_record().bytes();
  std::vector<std::size_t> telling_words;
  for (std::size_t at = 0; at < whole.size(); at += 4) {
    if (whole.compare(at, 4, "\0\0\0\0", 4) != 0) telling_words.insert(telling_words.end(), {at, at + 4});
  }
  std::mt19937 random{20240607};
  int refused = 0;
  constexpr int kRounds = 5000;
  for (int round = 0; round < kRounds; ++round) {
    std::string bytes = whole + std::string(4, '\0');
    for (auto changes = random() % 3 + 1; changes > 0; --changes) {
      const std::array<std::uint64_t, 5> values{0, ~0U, random(), random() % 70, random() % whole.size() / 32 * 32};
      std::memcpy(&bytes[telling_words[random() % telling_words.size()]], &values[random() % values.size()], 4);
    }
    try {
      const analysis::Profile profile = read_bytes(bytes);
      std::int64_t sum = 0;
      for (const analysis::Site* site : analysis::rank_sites(profile, analysis::Order::bytes)) {
        REQUIRE(profile.frames(*site).size() < 100);
        sum += site->bytes;
      }
      REQUIRE(sum == profile.total.bytes());
      REQUIRE(analysis::diff_of(profile, profile).sites.empty());
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > kRounds / 10);
  CHECK(refused < kRounds);
}

}  // namespace nmt::test
