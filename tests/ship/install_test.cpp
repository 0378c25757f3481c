#include <filesystem>

#include "ship/copies.h"

namespace nmt::test {
namespace {

namespace fs = std::filesystem;

Words files_under(const std::string& folder) {
  Words files = lines_of(output_of({"find", folder, "!", "-type", "d", "-printf", "%P\\n"}));
  std::ranges::sort(files);
  return files;
}

// The clone has the files as they are now, so that the checkout's objects fit it and need not be compiled again.
void clone_with_objects(const std::string& origin, const std::string& clone) {
  const Words git{"git", "--git-dir", origin, "--work-tree", NMT_SOURCE_DIR};
  output_of({"git", "init", "--bare", origin});
  output_of(git + Words{"add", "--all"});
  output_of(git + Words{"-c", "user.name=test", "-c", "user.email=test@localhost", "commit", "-m", "Now"});
  output_of({"git", "clone", "file://" + origin, clone});
  fs::create_directory(clone + "/build");
  output_of({"env", "-C", NMT_BUILD_DIR, "cp", "-r", "generated", "obj", clone + "/build"});
  output_of({"find", clone + "/build", "-name", "*.o", "-exec", "touch", "{}", "+"});
}

}  // namespace

TEST_CASE("a clone installs a copy that works without it, and uninstalls only that", "[install]") {
  const TempDir work;
  const std::string clone = work / "clone";
  clone_with_objects(work / "origin.git", clone);

  fs::create_directories(work / "staged root/opt/bin");
  work.write("staged root/opt/bin/other", "");
  const Words staged{"DESTDIR=" + work / "staged root", "PREFIX=/opt"};
  CHECK_THAT(make_in(clone, Words{"install"} + staged), !Catch::Contains("CXX"));
  CHECK_THAT(files_under(work / "staged root/opt"),
             Catch::Contains(Words{"bin/nmt", "lib/libnmt.so", "include/nmt/nmt.h", "share/man/man1/nmt.1",
                                   "share/doc/nmt/LICENSE", "share/doc/nmt/NOTICES.md"}));
  make_in(clone, Words{"uninstall"} + staged);
  CHECK(files_under(work / "staged root") == Words{"opt/bin/other"});

  make_in(clone, {"install", "PREFIX=" + work / "prefix"});
  fs::remove_all(clone);
  check_main_job(work / "prefix");
}

TEST_CASE("the Debian package installs, works, and purges cleanly", "[install]") {
  CHECK(output_of({"dpkg-deb", "--field", NMT_DEB, "Package"}) == "nmt\n");
  CHECK(contains(output_of({"dpkg-deb", "--field", NMT_DEB, "Depends"}), "libdw1"));

  // The libraries that it depends on are the machine's, of which a root of its own knows nothing.
  const TempDir root;
  const Words dpkg{"dpkg", "--root", root.path(), "--log", "/dev/null", "--force-not-root,depends,bad-path"};
  output_of(dpkg + Words{"--install", NMT_DEB});
  CHECK(fs::exists(root / "usr/share/doc/nmt/copyright"));
  check_main_job(root / "usr");
  output_of(dpkg + Words{"--purge", "nmt"});
  CHECK_FALSE(fs::exists(root / "usr"));
}

TEST_CASE("the tarball works wherever it is unpacked", "[install]") {
  const TempDir work;
  check_main_job(unpack_tarball(work / "my tools"));
}

TEST_CASE("the tarball names no folder of the machine that built it", "[install]") {
  const TempDir work;
  const std::string prefix = unpack_tarball(work.path());
  const fs::path libstdcxx = lines_of(output_of({"g++", "-print-file-name=libstdc++.a"})).at(0);
  const Words folders{"-e", source_path(""), "-e", fs::canonical(libstdcxx).parent_path(), "-e", "/home/"};
  CHECK(run(Words{"grep", "-rlF"} + folders + Words{prefix + "/bin", prefix + "/lib", prefix + "/libexec"}).status ==
        1);
  for (const char* file : {"/bin/nmt", "/lib/libnmt.so", "/libexec/nmt/nmt-serve"}) {
    CHECK_THAT(output_of({"readelf", "--dynamic", prefix + file}), !Catch::Contains("PATH)"));
  }
}

TEST_CASE("an older compiler stops the build with the release that it needs", "[install]") {
  const TempDir work;
  const Outcome outcome = run({"make", "-C", NMT_SOURCE_DIR, "CXX=g++-12", "BUILD=" + work.path()}, {"MAKEFLAGS="});
  CHECK(outcome.status == 2);
  CHECK_THAT(outcome.err, Catch::Contains("needs GCC 16") && Catch::Contains("g++-12"));
  CHECK_FALSE(contains(outcome.out, "CXX"));
}

TEST_CASE("pkg-config and CMake find the header, the library and the command", "[install]") {
  const TempDir work;
  const std::string prefix = unpack_tarball(work / "prefix");
  const std::string project = source_path("tests/data/ship/project");

  const std::string script = R"(cc "$0/tagged.c" -o "$1" $(pkg-config --cflags --libs "nmt >= $2")
                                "$1"
                                LD_PRELOAD=$(pkg-config --variable=preload nmt) "$1")";
  const Outcome tagged = run({"sh", "-ec", script, project, work / "tagged", NMT_VERSION},
                             {"PKG_CONFIG_PATH=" + prefix + "/lib/pkgconfig"});
  CHECK(tagged.err.empty());
  CHECK(tagged.out == "alone\ntracked\n");

  output_of({"cmake", "-S", project, "-B", work / "cmake", "-DCMAKE_PREFIX_PATH=" + prefix});
  output_of({"cmake", "--build", work / "cmake"}, {"MAKEFLAGS="});
  CHECK_THAT(output_of({"ctest", "--test-dir", work / "cmake"}), Catch::Contains("100% tests passed out of 2"));
}

}  // namespace nmt::test
