#include "analysis/death.h"

#include <fmt/core.h>

#include <array>
#include <csignal>
#include <ctime>

#include "analysis/memory_limit.h"
#include "base/kernel_text.h"
#include "base/sizes.h"
#include "process/files.h"

namespace nmt::analysis {
namespace {

using Cause = Death::Cause;

constexpr std::array<std::string_view, 3> kCauseNames{"oom-kill", "signal", "unknown"};
constexpr std::string_view kFirstPidNamespace = "pid:[4026531836]";

std::optional<std::int64_t> number_fact(const Profile& profile, std::string_view key) {
  return leading_number(profile.fact(key).value_or(""));
}

std::string wall_clock_text(std::int64_t unix_ms) {
  const std::time_t seconds = unix_ms / 1000;
  std::tm local{};
  std::array<char, 64> text{};
  if (localtime_r(&seconds, &local) != nullptr) std::strftime(text.data(), text.size(), "%F %T %Z", &local);
  return text.data();
}

// The log's clock is not steered as CLOCK_MONOTONIC is, and may be off by 500 parts in a million.
std::int64_t last_seen_in_log_time(const Process& process) {
  const std::int64_t last_seen = process.started_monotonic_ms + process.age_ms;
  return last_seen - 2000 - last_seen / 2000;
}

bool log_knows_its_pid(const Profile& profile) { return profile.fact("pid_namespace") == kFirstPidNamespace; }

std::optional<Death> death_in_log(const Profile& profile, const process::KernelLog& log) {
  constexpr std::int64_t kTooSoonForPidReuseMs = 60'000;
  constexpr std::size_t kNameSize = 15;
  const Process& process = profile.process;
  for (const process::OomKill& kill : log.kills) {
    if (kill.pid != process.pid || kill.monotonic_ms < last_seen_in_log_time(process)) continue;
    const std::int64_t age_ms = kill.monotonic_ms - process.started_monotonic_ms;
    if (age_ms > process.age_ms + kTooSoonForPidReuseMs && kill.name != process.program().substr(0, kNameSize))
      continue;
    const std::int64_t unix_ms = process.started_unix_ms + age_ms;
    return Death{Cause::oom_kill, SIGKILL,
                 fmt::format("The kernel's log names it at {}, with {} resident, when {} ran out of memory.",
                             wall_clock_text(unix_ms), size_text(kill.resident_bytes).view(),
                             kill.by_cgroup ? "its cgroup" : "the machine"),
                 unix_ms, kill.resident_bytes};
  }
  return std::nullopt;
}

bool log_rules_out_oom(const Profile& profile, const process::KernelLog& log) {
  const std::int64_t last_seen = last_seen_in_log_time(profile.process);
  if (log.begins_monotonic_ms > std::max<std::int64_t>(last_seen, 0)) return false;
  return log_knows_its_pid(profile) || log.kills.empty() || log.kills.back().monotonic_ms < last_seen;
}

std::optional<Death> kept_death(const Profile& profile) {
  const auto* name = std::ranges::find(kCauseNames, profile.fact("death.cause").value_or(""));
  if (name == kCauseNames.end()) return std::nullopt;
  const auto cause = static_cast<Cause>(name - kCauseNames.begin());
  return Death{cause, cause == Cause::oom_kill ? SIGKILL : profile.process.signal,
               std::string{profile.fact("death.evidence").value_or("")}, number_fact(profile, "death.unix_ms"),
               number_fact(profile, "death.resident_bytes")};
}

Witnesses ask_machine(const Profile& profile) {
  if (!ran_in_this_boot(profile)) return {};
  return {process::read_kernel_log(), process::read_memory_cgroup(profile.fact("cgroup").value_or(""))};
}

}  // namespace

std::string_view name_of(Cause cause) { return kCauseNames[static_cast<std::size_t>(cause)]; }

Death judge_death(const Profile& profile, const Witnesses& witnesses) {
  const std::optional<int> signal = profile.process.signal;
  const auto not_shown_to_be_oom = [&](std::string evidence) {
    if (!signal) evidence += " Only its parent saw the signal; `nmt run` would have kept it.";
    return Death{signal ? Cause::signal : Cause::unknown, signal, std::move(evidence)};
  };
  if (signal && *signal != SIGKILL) return {Cause::signal, signal};
  if (witnesses.log) {
    const auto named = log_knows_its_pid(profile) ? death_in_log(profile, *witnesses.log) : std::nullopt;
    if (named) return *named;
    if (log_rules_out_oom(profile, *witnesses.log))
      return not_shown_to_be_oom("The kernel's log has no OOM kill of it.");
  }
  const std::optional<std::int64_t> kills_before = number_fact(profile, "oom_kills");
  if (!witnesses.cgroup || !witnesses.cgroup->oom_kills || !kills_before) {
    return not_shown_to_be_oom("Neither the kernel's log nor its cgroup is at hand to show or rule out an OOM kill.");
  }
  const process::MemoryCgroup& cgroup = *witnesses.cgroup;
  const std::int64_t kills = static_cast<std::int64_t>(*cgroup.oom_kills) - *kills_before;
  if (kills <= 0) return not_shown_to_be_oom("Its cgroup has counted no OOM kill since it started.");
  const std::string counted =
      fmt::format("Its cgroup has counted {} OOM kill{} since it started", kills, kills == 1 ? "" : "s");
  // The counter names nobody, but the killer takes the largest process, and one that holds half the limit is that.
  const std::int64_t held = profile.total.bytes() + profile.category(record::Category::tracker).usage.bytes();
  if (!cgroup.limit_bytes || held < *cgroup.limit_bytes / 2) {
    return not_shown_to_be_oom(counted + ", but nothing shows that it was the victim.");
  }
  return {Cause::oom_kill, SIGKILL,
          fmt::format("{}, and it held {} of the limit of {}.", counted, size_text(held).view(),
                      size_text(*cgroup.limit_bytes).view())};
}

std::optional<Death> death_of(const Profile& profile) {
  if (profile.process.state != State::killed) return std::nullopt;
  if (std::optional<Death> kept = kept_death(profile)) return kept;
  return judge_death(profile, ask_machine(profile));
}

void keep_death(Profile& profile) {
  const std::optional<Death> death = death_of(profile);
  if (!death || death->cause == Cause::unknown) return;
  profile.facts["death.cause"] = name_of(death->cause);
  profile.facts["death.evidence"] = death->evidence;
  if (death->unix_ms) profile.facts["death.unix_ms"] = std::to_string(*death->unix_ms);
  if (death->resident_bytes) profile.facts["death.resident_bytes"] = std::to_string(*death->resident_bytes);
}

}  // namespace nmt::analysis
