// What libnmt.so asks of the system that it is copied into, and what it adds to a host's names.
#include <csignal>

#include "process/files.h"
#include "ship/copies.h"

namespace nmt::test {
namespace {

Words exports_of(const std::string& library) {
  return found_in(output_of({"nm", "--dynamic", "--defined-only", library}), R"( \w (\w+))");
}

}  // namespace

TEST_CASE("the library exports what its list names, and no name but its own, libc's and ASan's hook", "[library]") {
  const Words exports = exports_of(kLibrary);
  CHECK(exports == found_in(process::read_file(source_path("preload/exports.map")), R"((\w+);)"));

  const Words in_c23{"free_sized", "free_aligned_sized"};
  const Words in_libc = exports_of(lines_of(output_of({"cc", "-print-file-name=libc.so.6"})).at(0)) + in_c23;
  for (const std::string& name : exports) {
    CAPTURE(name);
    CHECK((name.starts_with("nmt_") || name == "__asan_default_options" || std::ranges::contains(in_libc, name)));
  }
}

TEST_CASE("the library loads nothing but glibc, and has no memory that is writable and executable", "[library]") {
  const std::string headers = output_of({"readelf", "--wide", "--dynamic", "--segments", kLibrary});
  CHECK(found_in(headers, R"(Shared library: \[(lib.*)\])") == Words{"libc.so.6", "libpthread.so.0"});
  CHECK_FALSE(contains(headers, "RWE"));
  CHECK_FALSE(contains(headers, "TEXTREL"));
}

// If this fails for a version that is not found, the function belongs in preload/old_glibc.cpp or mk/old_glibc.mk.
TEST_CASE("the tarball's library tracks a service in an image that has only an old glibc", "[library]") {
  const std::string version = GENERATE("2.12", "2.17", "2.28");
  CAPTURE(version);
  const std::string root = lines_of(output_of({source_path("tools/glibc-root"), version})).at(0);
  const TempDir work;
  unpack_tarball(work / "nmt");
  output_of({"cc", "--sysroot", root, "-B" + root + "/usr/lib64", "-L" + root + "/usr/lib64", "-O2", "-g", "-pthread",
             source_path("tests/programs/ship/customer.c"), "-ldl", "-o", work / "customer"});

  const Words in_image =
      Words{"bwrap", "--ro-bind", root + "/lib64", "/lib64", "--proc", "/proc", "--dev", "/dev"} +
      Words{"--bind",         work.path(), work.path(), "--setenv", "LD_PRELOAD", work / "nmt/lib/libnmt.so",
            work / "customer"};
  const Outcome served = run(in_image, {"NMT_OPTIONS=-o " + work / "record"});
  REQUIRE_THAT(served.err, Catch::Equals(""));
  CHECK(served.status == 0);
  CHECK(served.out == "served\n");
  check_customer_record(work / "record");

  const Outcome damaged = run(in_image + Words{"a name"});
  INFO(damaged.err);
  CHECK(damaged.status == 128 + SIGABRT);
  CHECK(damaged.err.starts_with("nmt: overflow"));
  CHECK(contains(damaged.err, "copy_name"));
}

}  // namespace nmt::test
