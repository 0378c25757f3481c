#include "symbols/symbolizer.h"

#include <dlfcn.h>
#include <sys/stat.h>

#include <catch2/catch.hpp>

#include "support/product.h"

namespace nmt::symbols {
namespace {

const std::string kBuildId = "\x11\x22\x33\x44\x55\x66\x77\x88";

// A build of tests/data/symbols/places.cpp, and the address of the call that its place() tells of.
class Places {
 public:
  explicit Places(const std::string& flags = "") {
    build("-DVARIANT=1 -Wl,--build-id=0x1122334455667788 " + flags);
    void* const library = dlopen(binary.path.c_str(), RTLD_NOW);
    REQUIRE(library != nullptr);
    void* const place = reinterpret_cast<void* (*)()>(dlsym(library, "place"))();
    Dl_info info{};
    dladdr(place, &info);
    address = static_cast<char*>(place) - static_cast<char*>(info.dli_fbase) - 1;
    dlclose(library);
  }

  void build(const std::string& flags) const {
    shell("g++ -O2 -g -shared -fPIC " + flags + " " + test::source_path("tests/data/symbols/places.cpp") +
          " -o lib.so");
  }
  void shell(const std::string& script) const {
    const test::Outcome outcome = test::run({"sh", "-ec", "cd " + directory.path() + "; " + script});
    INFO(outcome.err);
    REQUIRE(outcome.status == 0);
  }

  test::TempDir directory;
  Binary binary{directory / "lib.so", kBuildId};
  std::uint64_t address = 0;
};

}  // namespace

TEST_CASE("an address gives its inlined functions, files and lines, however the debug data is kept", "[symbolizer]") {
  const auto row = GENERATE(table<std::string, std::string>({
      {"", ""},
      {"-gdwarf-4 -gz", ""},
      {"-gsplit-dwarf", ""},
      {"", "objcopy --remove-section .debug_aranges lib.so"},
      {"", "objcopy --only-keep-debug lib.so lib.dbg; objcopy --strip-all --add-gnu-debuglink=lib.dbg lib.so"},
  }));
  CAPTURE(std::get<0>(row), std::get<1>(row));
  const Places places{std::get<0>(row)};
  places.shell(std::get<1>(row));
  const std::vector<Location> found = Symbolizer{}.locate(places.binary, places.address);
  REQUIRE(found.size() == 3);
  CHECK(found[0].function == "outer::(anonymous namespace)::Finder::innermost");
  CHECK(found[1].function == "outer::middle(int)");
  CHECK(found[2].function == "outer::holder(long)");
  CHECK(std::vector{found[0].line, found[1].line, found[2].line} == std::vector{10U, 16U, 20U});
  for (const Location& location : found) CHECK_THAT(location.file, Catch::EndsWith("places.cpp"));
}

TEST_CASE("a stripped library names what it exports, and nothing by its neighbour's name", "[symbolizer]") {
  const Places exported{"-s"};
  const std::vector<Location> found = Symbolizer{}.locate(exported.binary, exported.address);
  REQUIRE(found.size() == 1);
  CHECK(found[0].function == "outer::holder(long)");
  CHECK(found[0].line == 0);

  const test::TempDir other;
  const Places hidden{"-s -Wl,--version-script=" + other.write("map", "{ global: place; local: *; };")};
  CHECK(Symbolizer{}.locate(hidden.binary, hidden.address).empty());
}

TEST_CASE("a rebuilt or missing binary gives no names, and says which it is", "[symbolizer]") {
  const Places places;
  places.build("-DVARIANT=2");
  CHECK(Symbolizer{}.locate(places.binary, places.address).empty());
  CHECK(Symbolizer{}.availability(places.binary) == Availability::changed);
  places.shell("rm lib.so; mkfifo lib.so");
  CHECK(Symbolizer{}.availability(places.binary) == Availability::missing);
}

TEST_CASE("without a build id, a file is known by its size and time", "[symbolizer]") {
  const Places places{"-Wl,--build-id=none"};
  struct stat status{};
  REQUIRE(stat(places.binary.path.c_str(), &status) == 0);
  const Binary binary{places.binary.path, "", static_cast<std::uint64_t>(status.st_size), status.st_mtime};
  CHECK(Symbolizer{}.locate(binary, places.address).size() == 3);
  places.shell("touch -d yesterday lib.so");
  CHECK(Symbolizer{}.availability(binary) == Availability::changed);
}

TEST_CASE("paths are looked up under a container's root", "[symbolizer]") {
  const Places places;
  CHECK(Symbolizer{places.directory.path()}.locate({"/lib.so", kBuildId}, places.address).size() == 3);
}

}  // namespace nmt::symbols
