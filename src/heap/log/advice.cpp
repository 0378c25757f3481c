#include "heap/log/advice.h"

#include <fmt/core.h>

#include "base/sizes.h"
#include "heap/flags/flag_words.h"
#include "heap/log/growth.h"

namespace nmt::heap::log {
namespace {

bool is_alike(const Diagnosis& one, const Diagnosis& other) {
  return one.trigger == other.trigger && one.remedy == other.remedy;
}

std::vector<Finding> group_findings(const std::vector<Diagnosis>& diagnoses) {
  std::vector<Finding> findings;
  for (const Diagnosis& diagnosis : diagnoses) {
    auto finding =
        std::ranges::find_if(findings, [&](const Finding& each) { return is_alike(each.longest, diagnosis); });
    if (finding == findings.end()) finding = findings.insert(finding, {diagnosis});
    if (diagnosis.full->pause > finding->pauses.longest) finding->longest = diagnosis;
    finding->pauses.add(diagnosis.full->pause);
  }
  std::ranges::stable_sort(findings, std::greater{}, [](const Finding& each) { return each.pauses.seconds; });
  return findings;
}

// One set of sizes for all findings, so that their flags can be used together.
struct Plan {
  std::size_t young = 0;
  std::size_t survivor_ratio = 0;
  std::size_t heap = 0;
  bool raises_max_heap = false;
  std::size_t metaspace = 0;
};

Plan make_plan(const GcLog& log, const Summary& summary, const std::vector<Finding>& findings) {
  const auto calls_for = [&](Remedy remedy) {
    return std::ranges::any_of(findings, [&](const Finding& each) { return each.longest.remedy == remedy; });
  };
  const Geometry& now = summary.geometry;
  Plan plan{.young = now.young()};
  if (calls_for(Remedy::larger_young)) {
    // Survivors are promoted early once they pass half of their space.
    const std::size_t survivor = std::max(now.survivor, summary.usual_survivors * 5 / 2);
    const std::size_t eden = std::max({2 * now.eden, 4 * summary.usual_pretenured, 2 * survivor});
    plan.survivor_ratio = std::min<std::size_t>(eden / std::max<std::size_t>(survivor, 1), 8);
    plan.young = round_up(eden + 2 * eden / std::max<std::size_t>(plan.survivor_ratio, 1), kMiB);
  }
  const bool old_is_short = calls_for(Remedy::larger_heap) || calls_for(Remedy::larger_initial_heap);
  const std::size_t old = std::max(now.old, old_is_short ? 3 * summary.most_live : 0);
  // Unless a flag fixes its size, young takes a third of a larger heap.
  const bool young_is_fixed = calls_for(Remedy::larger_young) || (log.flags && log.flags->max_young);
  plan.heap = round_up(old + (young_is_fixed ? plan.young : std::max(plan.young, old / 2)), 2 * kMiB);
  plan.raises_max_heap = calls_for(Remedy::larger_heap) || calls_for(Remedy::larger_young);
  if (!plan.raises_max_heap) plan.heap = std::min(plan.heap, std::max(log.max_heap, summary.largest_heap));

  const JvmFlags flags = log.flags.value_or(JvmFlags{});
  const std::size_t limit = calls_for(Remedy::more_metaspace) ? flags.max_metaspace.value_or(0) : 0;
  plan.metaspace = round_up(2 * std::max({summary.most_metaspace, flags.metaspace_threshold, limit}), 16 * kMiB);
  return plan;
}

class Adviser {
 public:
  Adviser(const GcLog& log, const Summary& summary, const Plan& plan)
      : log_(log), summary_(summary), plan_(plan), flags_(log.flags.value_or(JvmFlags{})) {}

  Advice advise(Remedy remedy) const {
    switch (remedy) {
      case Remedy::none: return {"No flag of the heap's addresses this."};
      case Remedy::ignore_system_gc: return on_system_gc();
      case Remedy::slower_rmi_timer:
        return {"The calls come once an hour, which is RMI's timer. Make it a week.",
                {"-Dsun.rmi.dgc.server.gcInterval=604800000", "-Dsun.rmi.dgc.client.gcInterval=604800000"}};
      case Remedy::more_direct_memory:
        return {
            "Little else was allocated between the calls, so direct buffers at their limit are the likely caller. "
            "Raise the limit or reuse the buffers. Set -XX:+DisableExplicitGC only if the program makes the calls "
            "itself: with buffers it ends in an OutOfMemoryError.",
            {size_flag("-XX:MaxDirectMemorySize=",
                       round_up(2 * flags_.max_direct_memory.value_or(std::max(log_.max_heap, summary_.largest_heap)),
                                kMiB))}};
      case Remedy::higher_metaspace_threshold: return on_metaspace_threshold();
      case Remedy::more_metaspace:
        return {
            "Raise the limit. If metaspace fills again, class loaders leak; if the error names the compressed "
            "class space, raise -XX:CompressedClassSpaceSize.",
            {max_metaspace_flag()}};
      case Remedy::more_perm_gen:
        return {"Give it more room from the start. If it fills again, class loaders or interned strings leak.",
                {size_flag("-XX:MaxPermSize=", plan_.metaspace), size_flag("-XX:PermSize=", plan_.metaspace)}};
      case Remedy::more_code_cache: return {"Give compiled code more room.", {"-XX:ReservedCodeCacheSize=512m"}};
      case Remedy::larger_heap:
        return {fmt::format("Live data, up to {}, takes most of old, so each collection frees little. Make old three "
                            "times that, or keep less.",
                            readable(summary_.most_live)),
                {size_flag("-Xmx", plan_.heap), size_flag("-Xms", plan_.heap)}};
      case Remedy::larger_initial_heap:
        return {"The heap was still below the size that it needs. Start it at that size.", with_heap({})};
      case Remedy::earlier_cycle:
        return {"Most of old was garbage. Open the concurrent cycle earlier, while there is room to finish it.",
                {fmt::format("-XX:CMSInitiatingOccupancyFraction={}", earlier_cycle_percent(log_, summary_).value()),
                 "-XX:+UseCMSInitiatingOccupancyOnly"}};
      case Remedy::larger_young:
        return {
            "Much of old was garbage: objects reach it and die there. A larger young generation, with room in its "
            "survivor spaces, lets more of them die young.",
            with_heap({size_flag("-Xmn", plan_.young), fmt::format("-XX:SurvivorRatio={}", plan_.survivor_ratio)})};
      case Remedy::no_pretenuring:
        return {"The pretenured objects die soon, and only a full collection frees them. Let them start in eden.",
                {"-XX:PretenureSizeThreshold=0"}};
    }
    return {};
  }

 private:
  Advice on_system_gc() const {
    if (log_.collector == CollectorKind::cms) {
      return {"Remove the calls, or have each start a concurrent cycle.", {"-XX:+ExplicitGCInvokesConcurrent"}};
    }
    return {
        "Remove the calls, or have the JVM ignore them. If they come from direct buffers, raise "
        "-XX:MaxDirectMemorySize instead: ignoring those ends in an OutOfMemoryError.",
        {"-XX:+DisableExplicitGC"}};
  }

  Advice on_metaspace_threshold() const {
    Advice advice{"Set the threshold above what the classes need. If these collections return, class loaders leak.",
                  {size_flag("-XX:MetaspaceSize=", plan_.metaspace)}};
    if (flags_.max_metaspace.value_or(plan_.metaspace) < plan_.metaspace) advice.flags.push_back(max_metaspace_flag());
    return advice;
  }

  std::string max_metaspace_flag() const { return size_flag("-XX:MaxMetaspaceSize=", plan_.metaspace); }

  std::vector<std::string> with_heap(std::vector<std::string> flags) const {
    flags.push_back(size_flag("-Xms", plan_.heap));
    if (plan_.raises_max_heap) flags.push_back(size_flag("-Xmx", plan_.heap));
    return flags;
  }

  const GcLog& log_;
  const Summary& summary_;
  Plan plan_;
  JvmFlags flags_;
};

std::vector<std::string> notes_on(const GcLog& log) {
  std::vector<std::string> notes;
  if (!log.error.empty()) notes.push_back(fmt::format("The program reported {}", log.error));
  if (auto growth = note_on_growth(log)) notes.push_back(std::move(*growth));
  if (log.entries.empty()) notes.emplace_back("The JVM started, but the log holds no complete collection.");
  if (!log.entries.empty() &&
      std::ranges::none_of(log.entries, [](const Entry& entry) { return entry.old.has_value(); })) {
    notes.push_back(
        fmt::format("The log does not show the generations, so causes are inferred from the heap's total. "
                    "For exact ones, log with {}.",
                    log.format == Format::jdk8 ? "-XX:+PrintGCDetails" : "-Xlog:gc*"));
  }
  if (log.unfinished != 0) {
    notes.push_back(
        fmt::format("Collections that break off before their end are not counted: {}, the first at line {}.",
                    log.unfinished, log.first_unfinished_line));
  }
  if (log.starts > 1) notes.push_back(fmt::format("The log holds {} runs of the JVM, counted together.", log.starts));
  return notes;
}

}  // namespace

const Advice& Explanation::advice_for(const Diagnosis& diagnosis) const {
  return std::ranges::find_if(findings, [&](const Finding& each) { return is_alike(each.longest, diagnosis); })->advice;
}

Explanation explain(const GcLog& log) {
  Explanation result{.summary = summarize(log)};
  result.diagnoses = diagnose(log, result.summary);
  result.findings = group_findings(result.diagnoses);
  const Adviser adviser{log, result.summary, make_plan(log, result.summary, result.findings)};
  for (Finding& finding : result.findings) finding.advice = adviser.advise(finding.longest.remedy);
  result.notes = notes_on(log);
  return result;
}

}  // namespace nmt::heap::log
