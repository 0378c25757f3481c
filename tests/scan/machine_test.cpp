// What the kernel has to say about a process: its RSS, its death, and its namespaces.
#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <fstream>

#include "analysis/death.h"
#include "analysis/rss.h"
#include "analysis/target.h"
#include "base/kernel_text.h"
#include "base/system.h"
#include "process/files.h"
#include "scan/scanned.h"

namespace nmt::test {
namespace {

namespace fs = std::filesystem;
using Cause = analysis::Death::Cause;

// The process must be idle.
Json balanced_rss(const std::string& pid) {
  const Json rss = ask({"report", pid})["rss"];
  INFO(rss.dump());
  std::int64_t sum = rss["unexplained_bytes"];
  for (const Json& part : rss["parts"]) sum += part.get<std::int64_t>();
  CHECK(sum == rss["bytes"]);
  CHECK(static_cast<double>(sum) == Approx(std::stod(proc_field(pid + "/smaps_rollup", "Rss:")) * 1024).epsilon(0.02));
  return rss;
}

double mebibytes(const Json& bytes) { return bytes.get<double>() / kMiB; }

// A real group of 48 MiB with no swap. It takes root.
class MemoryLimit {
 public:
  MemoryLimit() {
    const std::string membership = process::read_file("/proc/self/cgroup", kMiB);
    const CgroupPath own = memory_cgroup_path(membership).value_or(CgroupPath{});
    // Under version 2, a group that has processes cannot limit a group inside it.
    path_ = fmt::format("/sys/fs/cgroup{}/nmt-test-{}", own.is_v2 ? "" : fmt::format("/memory{}", own.path), getpid());
    fs::create_directory(path_);
    for (const char* file : {"/memory.limit_in_bytes", "/memory.memsw.limit_in_bytes", "/memory.max"}) {
      std::ofstream{path_ + file} << 48 * kMiB;
    }
    std::ofstream{path_ + "/memory.swap.max"} << 0;
  }
  ~MemoryLimit() { rmdir(path_.c_str()); }
  MemoryLimit(const MemoryLimit&) = delete;
  MemoryLimit& operator=(const MemoryLimit&) = delete;

  Words around(const Words& command) const {
    return Words{"sh", "-c", R"(echo $$ > "$0"/cgroup.procs && exec "$@")", path_} + command;
  }

 private:
  std::string path_;
};

// Last seen 100 s after boot, with 900 MiB.
analysis::Profile victim() {
  analysis::Profile profile;
  profile.process = {.pid = 4242,
                     .arguments = {"/usr/bin/server"},
                     .state = analysis::State::killed,
                     .started_unix_ms = 1'700'000'000'000,
                     .started_monotonic_ms = 40'000,
                     .age_ms = 60'000};
  profile.categories.resize(record::index_of(record::Category::tracker) + 1);
  profile.total.malloc_bytes = 900 * kMiB;
  profile.facts = {{"oom_kills", "2"}, {"pid_namespace", "pid:[4026531836]"}};
  return profile;
}

// The files of a pod's group and its container's, under version 2.
process::MemoryCgroup version_2_group(int oom_kills) {
  const TempDir mount;
  fs::create_directories(mount / "pod/app");
  mount.write("pod/memory.max", "1073741824\n");
  mount.write("pod/memory.current", "524288000\n");
  mount.write("pod/memory.stat", "anon 419430400\nfile 104857600\ninactive_file 73400320\nactive_file 31457280\n");
  mount.write("pod/app/memory.max", "max\n");
  mount.write("pod/app/memory.current", "4096\n");
  mount.write("pod/app/memory.events",
              fmt::format("low 0\nhigh 0\nmax 31\noom 9\noom_kill {}\noom_group_kill 0\n", oom_kills));
  const std::string mounts = fmt::format("35 24 0:30 / {} rw,relatime shared:9 - cgroup2 cgroup2 rw\n", mount.path());
  return process::read_memory_cgroup("0::/pod/app\n", mounts).value_or(process::MemoryCgroup{});
}

process::KernelLog log_with_kill(int priority, int pid, int second) {
  return process::parse_kernel_log(fmt::format(
      "5,0,0,-;Linux version 6.1.0\n{},812,{}000000,-;Memory cgroup out of memory: Killed process {} (server) "
      "total-vm:2097152kB, anon-rss:1000000kB, file-rss:2000kB, shmem-rss:400kB, UID:0 pgtables:2100kB\n",
      priority, second, pid));
}

}  // namespace

TEST_CASE("RSS counts what is touched, each kind in its row", "[rss]") {
  const Scanned host{{kSubject, "resident"},
                     "--category touched=function:take_touched --category untouched=function:take_untouched "
                     "--category quarter=function:take_quarter_touched --category mapped=function:take_*_mapping "
                     "--category scattered=function:take_scattered"};
  const Json rss = balanced_rss(host.id());
  const Json& parts = rss["parts"];
  INFO(rss.dump());
  // Where huge pages are on, each end of what was touched can bring in 2 MiB.
  const bool has_huge_pages =
      contains(process::read_file("/sys/kernel/mm/transparent_hugepage/enabled", 99), "[always]");
  const auto about = [&](double size) { return Approx(size).margin(has_huge_pages ? 8 : 0.2); };
  CHECK(mebibytes(parts["touched"]) == about(16));
  CHECK(mebibytes(parts["untouched"]) == about(0));
  CHECK(mebibytes(parts["quarter"]) == about(8));
  CHECK(mebibytes(parts["mapped"]) == about(4));
  CHECK(parts["scattered"] == 1024 * 2000);
  CHECK(mebibytes(parts["allocator"]) > 12);
  CHECK(mebibytes(parts["stacks"]) == about(3));
  CHECK(mebibytes(rss["unexplained_bytes"]) == about(6));
  CHECK_THAT(run_nmt({"report", host.id()}).out, Contains("unexplained") && Contains("bare system calls"));
}

TEST_CASE("what was mapped after the record was read is not called unexplained", "[rss]") {
  const Scanned host{
      Words{"perl", "-e", R"($| = 1; my %h = map { $_ => [$_] } 1..50000; print "ready $$\n"; <STDIN>)"}};
  analysis::Profile early = analysis::open_profile(host.id());
  early.spans.clear();
  const analysis::RssAccount account = analysis::account_for_rss(early);
  CHECK(account.unexplained_bytes < account.bytes.value_or(0) / 50);
}

TEST_CASE("under 2% of a real program's RSS is unexplained", "[rss]") {
  const Words command = GENERATE(
      Words{"sh", "-c", "echo ready $$; read line"},
      Words{"python3", "-c", "import os; d = [str(i) * 9 for i in range(99999)]; print('ready', os.getpid()); input()"},
      Words{"perl", "-e", R"($| = 1; my %h = map { $_ => [$_] } 1..50000; print "ready $$\n"; <STDIN>)"},
      Words{"node", "-e", "held = Buffer.alloc(3e7, 1); console.log('ready ' + process.pid); process.stdin.resume()"},
      java_with_buffers());
  const Scanned host{Words{"env", "PYTHONUNBUFFERED=1"} + command};
  const Json rss = ask({"report", host.id()})["rss"];
  INFO(command.front() << rss.dump());
  CHECK(mebibytes(rss["unexplained_bytes"]) < 0.02 * mebibytes(rss["bytes"]));
  if (command.front() == "java") {
    CHECK(mebibytes(rss["parts"]["heap"]) == Approx(64).margin(2));
    CHECK(mebibytes(rss["parts"]["direct"]) == Approx(32).margin(1));
  }
}

TEST_CASE("the RSS of a process that has ended is unknown, not zero", "[rss]") {
  const TempDir folder;
  run({kPointers}, preloaded("-o " + folder / "record"));
  const Json rss = ask({"report", folder / "record"})["rss"];
  CHECK(rss["bytes"].is_null());
  CHECK(rss["note"].is_string());
}

TEST_CASE("a kill by the cgroup's OOM killer is named, also once the group is gone", "[death]") {
  const TempDir folder;
  const Words options{"-o", folder / "record"};
  {
    const MemoryLimit limit;
    const Outcome outcome = run(nmt_run(options, limit.around({kSubject, "hog"})));
    CHECK(outcome.status == 128 + SIGKILL);
    CHECK_THAT(outcome.err, Contains("OOM killer") && Contains("hog"));
  }
  CHECK(ask({"report", folder / "record"})["death"]["cause"] == "oom-kill");
  CHECK(Json::parse(run_nmt({"why", folder / "record", "--json"}).out)["death"]["cause"] == "oom-kill");
}

TEST_CASE("under the bare preload, an OOM kill is told from a kill -9 in the same group", "[death]") {
  const MemoryLimit limit;
  Scanned bystander{limit.around({kSubject, "waiting"})};
  Scanned hog{limit.around({kSubject, "hog"})};
  CHECK(hog.finish().status == 128 + SIGKILL);
  bystander.kill(SIGKILL);
  bystander.finish();

  const Json report = ask({"report", hog.id()});
  CHECK(report["death"]["cause"] == "oom-kill");
  CHECK(report["total"]["bytes"] > 32 * kMiB);
  CHECK(ask({"report", bystander.id()})["death"]["cause"] == "unknown");
}

TEST_CASE("under nmt run, a kill -9 is a signal", "[death]") {
  const TempDir folder;
  run(nmt_run({"-o", folder / "record"}, {"sh", "-c", "kill -9 $$"}));
  CHECK(ask({"report", folder / "record"})["death"]["cause"] == "signal");
}

TEST_CASE("a version 2 group has the limit of its parent, and counts no file cache", "[death]") {
  const process::MemoryCgroup group = version_2_group(3);
  CHECK(group.limit_bytes == 1024 * kMiB);
  CHECK(group.used_bytes == 400 * kMiB);
  CHECK(group.oom_kills == 3U);
}

TEST_CASE("a group's counter blames only a new kill, and only on a process that filled it", "[death]") {
  analysis::Profile profile = victim();
  CHECK(judge_death(profile, {.cgroup = version_2_group(3)}).cause == Cause::oom_kill);
  CHECK(judge_death(profile, {.cgroup = version_2_group(2)}).cause == Cause::unknown);
  CHECK(judge_death(profile, {}).cause == Cause::unknown);
  profile.process.signal = SIGSEGV;
  CHECK(judge_death(profile, {.cgroup = version_2_group(3)}).cause == Cause::signal);
  profile.process.signal.reset();
  profile.total.malloc_bytes = 10 * kMiB;
  CHECK(judge_death(profile, {.cgroup = version_2_group(3)}).cause == Cause::unknown);
}

TEST_CASE("the kernel's log gives the wall-clock time, and counts only for this very process", "[death]") {
  const analysis::Death death = judge_death(victim(), {log_with_kill(3, 4242, 101)});
  CHECK(death.cause == Cause::oom_kill);
  CHECK(death.unix_ms == 1'700'000'061'000);
  CHECK(death.resident_bytes == 1'002'400 * 1024);
  // Another pid; an earlier owner of this one; a line that a program wrote.
  for (const auto& log : {log_with_kill(3, 4243, 101), log_with_kill(3, 4242, 30), log_with_kill(11, 4242, 101)}) {
    CHECK(judge_death(victim(), {log}).cause == Cause::unknown);
  }
}

TEST_CASE("a process in its own pid and mount namespaces is found by its pid here, with names", "[container]") {
  // Its program and its record are on file systems that only it sees.
  const TempDir folder;
  const std::string script = fmt::format(
      "mount -t tmpfs none /dev/shm && mount -t tmpfs none {0} && cp {1} {0}/app && "
      "LD_PRELOAD={2} NMT_OPTIONS='{3}' exec {0}/app",
      folder.path(), kPointers, kLibrary, GENERATE(false, true) ? "-o " + folder / "record" : "");
  Process container{{"unshare", "--map-root-user", "--pid", "--fork", "--mount-proc", "sh", "-c", script}};
  REQUIRE(container.wait_until_ready() == "1");
  const std::string pid =
      std::to_string(std::stoi(proc_field(fmt::format("{0}/task/{0}/children", container.pid()), "")));

  CHECK(sum_at(ask({"sites", pid})["sites"], "keep_in_tls") == 1004);
  CHECK(sum_at(ask({"leaks", pid})["leaks"], "lose_plain") == 100);
  CHECK(ask({"verify", pid})["damaged"].empty());
  balanced_rss(pid);
  const auto pid_of = [](const Json& row) { return row["pid"].dump(); };
  CHECK(std::ranges::count(ask({"ls"})["processes"], pid, pid_of) == 1);
  CHECK(run_nmt({"limit", pid, "app=1g"}).status == 0);
  CHECK(ask({"report", pid})["categories"]["app"]["limit_bytes"] == 1024 * kMiB);

  const TempDir outside;
  CHECK(run_nmt({"snapshot", pid, "-o", outside / "kept"}).status == 0);
  CHECK(container.finish().status == 0);
  CHECK(sum_at(ask({"sites", outside / "kept"})["sites"], "keep_in_tls") == 1004);
}

}  // namespace nmt::test
