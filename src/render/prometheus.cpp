#include "render/prometheus.h"

#include <fmt/core.h>

#include <algorithm>

#include "analysis/growth/suspects.h"
#include "render/text.h"

namespace nmt::render {
namespace {

std::string metric_label(std::string_view name, std::string_view value) {
  std::string text = fmt::format("{}=\"", name);
  for (const char character : printable(value)) {
    if (character == '"' || character == '\\') text += '\\';
    text += character;
  }
  return text + '"';
}

}  // namespace

template <class Number>
void Metrics::add_sample(const Family& family, std::string_view labels, Number value) {
  samples_[family] += labels.empty() ? fmt::format("{} {}\n", family.name, value)
                                     : fmt::format("{}{{{}}} {}\n", family.name, labels, value);
}

void Metrics::add_usage(const std::string& labels, const analysis::Usage& usage) {
  add_sample({"nmt_bytes", "Bytes held: malloc blocks, and committed mappings and stacks."}, labels, usage.bytes());
  add_sample({"nmt_peak_bytes", "The most bytes ever held."}, labels, usage.peak_bytes);
  add_sample({"nmt_malloc_bytes", "Bytes in live malloc blocks."}, labels, usage.malloc_bytes);
  add_sample({"nmt_malloc_blocks", "Live malloc blocks."}, labels, usage.malloc_count);
  add_sample({"nmt_reserved_bytes", "Address space of mappings and stacks."}, labels, usage.reserved_bytes);
  add_sample({"nmt_committed_bytes", "Committed bytes of mappings and stacks."}, labels, usage.committed_bytes);
  add_sample({"nmt_allocations_total", "Allocations since the start."}, labels, usage.allocations);
  add_sample({"nmt_refusals_total", "Allocations that a ceiling refused."}, labels, usage.refusals);
  if (usage.ceiling.is_set()) {
    add_sample({"nmt_limit_bytes", "The category's ceiling."}, labels, std::uint64_t{usage.ceiling.bytes});
  }
}

void Metrics::add(const analysis::Profile& profile) {
  const analysis::Process& process = profile.process;
  // Arguments stay out: they can hold secrets, and metrics travel far.
  const std::string who = metric_label("pid", std::to_string(profile.live_pid.value_or(process.pid))) + ',' +
                          metric_label("program", process.program());
  if (!processes_.insert(who).second) return;

  add_sample({"nmt_running", "1 if the process is running."}, who, process.state == analysis::State::running ? 1 : 0);
  add_sample({"nmt_start_time_seconds", "When the process started, in Unix time."}, who,
             process.started_unix_ms / 1000);
  add_sample({"nmt_blind_spots", "Things that could not be seen or kept; `nmt report` names them."}, who,
             profile.blind_spots.size());
  add_sample({"nmt_damage_total", "Reports of damaged blocks and bad frees."}, who,
             std::ranges::count_if(profile.faults, &analysis::Fault::is_damage));
  if (profile.total.ceiling.is_set()) {
    add_sample({"nmt_total_limit_bytes", "The ceiling on all categories but tracker."}, who,
               std::uint64_t{profile.total.ceiling.bytes});
  }

  const analysis::GrowthReport growth = analysis::find_growth(profile);
  for (std::size_t index = 0; index < profile.categories.size(); ++index) {
    const std::string labels = who + ',' + metric_label("category", profile.categories[index].name);
    add_usage(labels, profile.categories[index].usage);
    if (!growth.cannot_tell.empty()) continue;
    add_sample({"nmt_growth_bytes_per_second", "Sustained growth, as `nmt why` finds it."}, labels,
               growth.bytes_per_second(static_cast<record::Category>(index)));
  }
}

void Metrics::count_unreadable(std::size_t records) {
  add_sample({"nmt_unreadable_records", "Records that are damaged or of another version."}, "", records);
}

std::string Metrics::text() const {
  std::string text;
  for (const auto& [family, samples] : samples_) {
    text += fmt::format("# HELP {0} {1}\n# TYPE {0} {2}\n{3}", family.name, family.help,
                        family.name.ends_with("_total") ? "counter" : "gauge", samples);
  }
  return text;
}

}  // namespace nmt::render
