#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "analysis/target.h"
#include "cli/commands.h"
#include "process/error.h"
#include "process/files.h"
#include "record/location.h"
#include "render/folded.h"
#include "render/json.h"
#include "render/pprof.h"
#include "render/process_text.h"
#include "render/progress.h"
#include "render/prometheus.h"
#include "render/report_page.h"
#include "render/text.h"

namespace nmt::cli {
namespace {

std::string metrics_of(const analysis::Profile& profile, const analysis::Measure& /*all are there*/) {
  render::Metrics metrics;
  metrics.add(profile);
  return metrics.text();
}

template <auto Render>
void write_whole(const analysis::Profile& profile, const analysis::Measure& measure, const process::Sink& sink) {
  sink(Render(profile, measure));
}

struct Format {
  std::string_view name;
  std::vector<std::string_view> endings;
  void (*write)(const analysis::Profile&, const analysis::Measure&, const process::Sink&);
};

std::vector<Format> export_formats() {
  return {{"pprof", {".pb.gz", ".pprof"}, write_whole<render::pprof_profile>},
          {"folded", {".folded"}, render::write_folded_stacks},
          {"html", {".html", ".htm"}, write_whole<render::report_page>},
          {"prometheus", {".prom"}, write_whole<metrics_of>}};
}

Format choose_format(const std::optional<std::string>& name, std::string_view path) {
  const auto ends_path = [&](std::string_view ending) { return path.ends_with(ending); };
  for (const Format& format : export_formats()) {
    if (name ? format.name == *name : std::ranges::any_of(format.endings, ends_path)) return format;
  }
  fail("name a format: --format pprof, folded, html or prometheus");
}

void refuse_to_replace_a_record(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return;
  const process::Descriptor file = process::open_file(path, O_RDONLY);
  if (file && record::read_process(file.get())) fail("{} is a record; export to another file", path);
}

template <class Items>
std::vector<std::string_view> names_in(const Items& items) {
  std::vector<std::string_view> names(items.size());
  std::ranges::transform(items, names.begin(), [](const auto& item) { return item.name; });
  return names;
}

int run_export(const Arguments& arguments) {
  const std::string path = arguments.find("-o").value_or("-");
  const Format format = choose_format(arguments.find("--format"), path);
  if (path == "-" && arguments.json()) fail("--json reports on the file that was written; name one with -o");
  if (path == "-" && format.name == "pprof" && isatty(STDOUT_FILENO) != 0) fail("pprof is binary; name a file with -o");
  refuse_to_replace_a_record(path);
  const std::string value = arguments.find("--value").value_or("bytes");
  const analysis::Measure& measure = *std::ranges::find(analysis::kMeasures, value, &analysis::Measure::name);

  render::Progress progress{"reading the record"};
  const analysis::Profile profile = analysis::open_profile(arguments.text("TARGET"));
  progress.step(fmt::format("making the {} export", format.name));
  std::size_t size = 0;
  process::write_file_in_pieces(path, [&](const process::Sink& sink) {
    format.write(profile, measure, [&](std::string_view bytes) {
      progress.finish();
      sink(bytes);
      size += bytes.size();
    });
  });
  const std::vector<std::string> blind_spots = render::all_blind_spots(profile);
  if (arguments.json()) {
    render::print_json({{"file", path}, {"format", format.name}, {"bytes", size}, {"blind_spots", blind_spots}});
  } else {
    for (const std::string& spot : blind_spots) fmt::print(stderr, "nmt: blind spot: {}\n", render::printable(spot));
  }
  return kOk;
}

}  // namespace

Command export_command() {
  return {
      .name = "export",
      .summary = "write an HTML report, or the data for pprof, flame graphs or Prometheus",
      .description =
          "Writes one file that needs neither the process nor its binaries. Without --format, the file's name decides: "
          ".html, .pb.gz, .folded or .prom.",
      .parameters =
          {target_parameter(),
           {.name = "--format", .value = "FORMAT", .help = "what to write", .choices = names_in(export_formats())},
           {.name = "-o",
            .value = "FILE",
            .help = "where to write it (default: standard output)",
            .completion = Completion::file},
           {.name = "--value",
            .value = "VALUE",
            .help = "what stacks are weighed by (default: live bytes)",
            .choices = names_in(analysis::kMeasures)}},
      .examples = {{"nmt export 4242 -o report.html", "make a page to attach to an incident report"},
                   {"nmt export 4242 --format folded --value allocations", "get stacks for a flame graph of churn"}},
      .run = run_export,
  };
}

}  // namespace nmt::cli
