#include <algorithm>
#include <array>

#include "analysis/target.h"
#include "base/sizes.h"
#include "cli/commands.h"
#include "cli/heap_output/fit.h"
#include "cli/jvm_arguments.h"
#include "process/error.h"

namespace nmt::cli {
namespace {

namespace fit = heap::fit;
using heap::readable;

constexpr std::size_t kLargestContainer = std::size_t{1} << 46;
constexpr std::size_t kMostCpusOrThreads = 1'000'000;
constexpr std::array kNeedCategories{fit::Category::heap, fit::Category::direct, fit::Category::metaspace,
                                     fit::Category::code, fit::Category::gc,     fit::Category::internal,
                                     fit::Category::app};

// Also as Kubernetes writes it: 512Mi.
std::size_t memory_size(std::string_view option, const std::string& text) {
  const auto size = parse_size(text.ends_with('i') ? text + 'b' : text);
  if (!size || *size > kLargestContainer)
    fail("{} {}: expected a size up to 64t, such as 512m, 1.5g or 2Gi", option, text);
  return *size;
}

std::optional<std::size_t> count_argument(const Arguments& arguments, std::string_view name) {
  const auto count = arguments.number(name);
  if (count && (*count == 0 || *count > kMostCpusOrThreads))
    fail("{} {}: expected 1 to {}", name, *count, kMostCpusOrThreads);
  return count;
}

void take_needs_from_record(const std::string& target, fit::Deployment& deployment) {
  const analysis::Profile profile = analysis::open_profile(target);
  if (profile.category(fit::Category::heap).usage.peak_bytes == 0) {
    fail("--record {}: it shows no Java heap, so it is not the record of a JVM", target);
  }
  for (std::size_t index = 0; index < profile.categories.size(); ++index) {
    const auto category = static_cast<fit::Category>(index);
    // A heap is committed far beyond what the program needs. Stacks are counted below.
    if (category == fit::Category::heap || category == fit::Category::thread || category == fit::Category::tracker)
      continue;
    const bool is_users = category > fit::Category::tracker;
    deployment.needs[is_users ? fit::Category::app : category] += profile.categories[index].usage.peak_bytes;
  }
  std::size_t threads = 0;
  for (const analysis::Site& site : profile.sites) {
    if (site.source == record::Source::thread_stack) threads += site.count;
  }
  if (threads != 0) deployment.threads = threads;
}

void take_stated_need(const std::string& text, fit::Deployment& deployment) {
  const std::size_t equals = text.find('=');
  const auto name = [](fit::Category category) { return fit::name_of(category); };
  const auto* const category = std::ranges::find(kNeedCategories, text.substr(0, equals), name);
  if (equals == std::string::npos || category == kNeedCategories.end()) {
    fail("--need {}: expected CATEGORY=SIZE, for heap, direct, metaspace, code, gc, internal or app", text);
  }
  deployment.needs[*category] = memory_size("--need", text.substr(equals + 1));
}

fit::Deployment deployment_from(const Arguments& arguments) {
  const std::string& container = arguments.text("--container");
  fit::Deployment deployment{.container = memory_size("--container", container),
                             .cpus = count_argument(arguments, "--cpus")};
  if (deployment.container < heap::kMiB) {
    fail("--container {}: that is only {}; give a unit, as in 512m", container, readable(deployment.container));
  }
  if (const auto target = arguments.find("--record")) take_needs_from_record(*target, deployment);
  if (const auto threads = count_argument(arguments, "--threads")) deployment.threads = threads;
  for (const std::string& need : arguments.all("--need")) take_stated_need(need, deployment);
  return deployment;
}

int run_heap_fit(const Arguments& arguments) {
  FitAnswer answer{.deployment = deployment_from(arguments)};
  const std::vector<std::string> words = given_jvm_flags(arguments);
  const heap::JvmFlags flags = heap::parse_jvm_flags(words);
  answer.footprint = fit::footprint_of(flags, answer.deployment);
  answer.verdict = fit::judge(answer.footprint, answer.deployment);
  if (!answer.verdict.fits) answer.suggestion = fit::suggest_flags(words, answer.deployment);
  answer.ignored = flags.unknown;
  arguments.json() ? print_fit_json(answer) : print_fit_text(answer);
  return answer.verdict.fits ? kOk : kFinding;
}

}  // namespace

Command heap_fit_command() {
  return {
      .name = "fit",
      .summary = "check a JVM's flags against a container's memory limit",
      .description =
          "Adds up the most that each category can take under the flags, says what breaks first, and suggests flags "
          "that fit. It works for every HotSpot collector.\n"
          "Exit status: 0 it fits, 1 it does not, 2 bad usage.",
      .parameters =
          {{.name = "--container", .value = "SIZE", .help = "the memory limit, such as 2g or 512Mi", .required = true},
           {.name = "--cpus", .value = "N", .help = "the CPUs that the JVM will see (default 4)"},
           {.name = "--threads", .value = "N", .help = "the most threads that the program runs (default 50)"},
           {.name = "--need",
            .value = "CATEGORY=SIZE",
            .help = "what the program needs in a category",
            .repeatable = true},
           {.name = "--record",
            .value = "TARGET",
            .help = "take needs and threads from a tracked JVM, or its record",
            .completion = Completion::target}},
      .rest = "FLAGS...",
      .examples = {{"nmt heap fit --container 2g -- -XX:MaxRAMPercentage=75", "see whether a heap of 75% is safe"},
                   {"nmt heap fit --container 1g --record app.nmt -- -Xmx600m", "the same, with measured figures"}},
      .run = run_heap_fit,
  };
}

}  // namespace nmt::cli
