#include "render/pprof.h"

#define ZLIB_CONST
#include <zlib.h>

#include <algorithm>
#include <map>
#include <protozero/pbf_builder.hpp>
#include <ranges>

#include "analysis/call_tree.h"
#include "process/error.h"
#include "render/text.h"

namespace nmt::render {
namespace {

// Field numbers, from pprof's proto/profile.proto.
namespace field {
using Tag = protozero::pbf_tag_type;
enum class Profile : Tag {
  sample_type = 1,
  sample,
  mapping,
  location,
  function,
  string,
  time = 9,
  comment = 13,
  shown
};
enum class ValueType : Tag { type = 1, unit };
enum class Sample : Tag { locations = 1, values, label };
enum class Label : Tag { key = 1, text };
enum class Mapping : Tag { id = 1, file = 5, build_id, has_functions, has_files, has_lines, has_inlined };
enum class Location : Tag { id = 1, mapping, address, line };
enum class Line : Tag { function = 1, number };
enum class Function : Tag { id = 1, name, system_name, file };
}  // namespace field

template <class Fields>
using Message = protozero::pbf_builder<Fields>;

std::string gzipped(std::string_view bytes) {
  constexpr int kWithGzipHeader = MAX_WBITS + 16;
  z_stream stream{};
  if (deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, kWithGzipHeader, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY) != Z_OK) {
    fail("cannot start zlib");
  }
  std::string packed(deflateBound(&stream, bytes.size()), '\0');
  stream.next_in = reinterpret_cast<const Bytef*>(bytes.data());
  stream.avail_in = static_cast<uInt>(bytes.size());
  stream.next_out = reinterpret_cast<Bytef*>(packed.data());
  stream.avail_out = static_cast<uInt>(packed.size());
  const bool is_whole = deflate(&stream, Z_FINISH) == Z_STREAM_END && stream.total_in == bytes.size();
  packed.resize(stream.total_out);
  deflateEnd(&stream);
  if (!is_whole) fail("the profile is too large for pprof's format");
  return packed;
}

// Locations, functions and strings are written when first used; the format allows any order of fields.
class PprofWriter {
 public:
  explicit PprofWriter(const analysis::Profile& profile) : profile_(profile) { string_index(""); }

  std::string write(const analysis::Measure& shown) {
    // pprof's convention is to put the usual measure last.
    for (const analysis::Measure& measure : analysis::kMeasures | std::views::reverse) {
      Message<field::ValueType> type{root_, field::Profile::sample_type};
      type.add_int64(field::ValueType::type, string_index(measure.pprof_name));
      type.add_int64(field::ValueType::unit, string_index(measure.is_bytes ? "bytes" : "count"));
    }
    add_mappings();
    for (const analysis::Site& site : profile_.sites) add_sample(site);
    const auto unix_ms = static_cast<std::uint64_t>(profile_.process.started_unix_ms) + profile_.process.age_ms;
    root_.add_uint64(field::Profile::time, unix_ms * 1'000'000);
    root_.add_int64(field::Profile::shown, string_index(shown.pprof_name));
    for (const std::string& spot : profile_.blind_spots) root_.add_int64(field::Profile::comment, string_index(spot));
    for (const std::string& text : strings_) root_.add_string(field::Profile::string, text);
    return gzipped(bytes_);
  }

 private:
  std::int64_t string_index(std::string_view text) {
    const auto [entry, is_new] = string_indices_.try_emplace(std::string{text}, strings_.size());
    if (is_new) strings_.push_back(printable(text));
    return entry->second;
  }

  // The program comes first: pprof takes its title from there.
  void add_mappings() {
    const std::vector<analysis::Module>& modules = profile_.stacks.modules();
    for (const bool is_program : {true, false}) {
      for (std::size_t index = 0; index < modules.size(); ++index) {
        if (modules[index].is_program != is_program) continue;
        std::string build_id;
        for (const unsigned char byte : modules[index].binary.build_id) build_id += fmt::format("{:02x}", byte);
        Message<field::Mapping> mapping{root_, field::Profile::mapping};
        mapping.add_uint64(field::Mapping::id, index + 1);
        mapping.add_int64(field::Mapping::file, string_index(modules[index].binary.path));
        mapping.add_int64(field::Mapping::build_id, string_index(build_id));
        for (const auto known : {field::Mapping::has_functions, field::Mapping::has_files, field::Mapping::has_lines,
                                 field::Mapping::has_inlined}) {
          mapping.add_bool(known, true);
        }
      }
    }
  }

  void add_sample(const analysis::Site& site) {
    std::vector<std::uint64_t> locations;
    for (const analysis::Frame* frame : profile_.frames(site)) {
      std::uint64_t& known = location_ids_[frame];
      if (known == 0) known = add_location(*frame);
      locations.push_back(known);
    }
    if (locations.empty()) locations.push_back(add_location({.function = analysis::stackless_name(profile_, site)}));
    std::array<std::int64_t, analysis::kMeasures.size()> values{};
    std::ranges::transform(analysis::kMeasures, values.rbegin(), [&](const auto& measure) { return measure.of(site); });

    Message<field::Sample> sample{root_, field::Profile::sample};
    sample.add_packed_uint64(field::Sample::locations, locations.begin(), locations.end());
    sample.add_packed_int64(field::Sample::values, values.begin(), values.end());
    Message<field::Label> label{sample, field::Sample::label};
    label.add_int64(field::Label::key, string_index("category"));
    label.add_int64(field::Label::text, string_index(profile_.category_of(site).name));
  }

  std::uint64_t add_location(const analysis::Frame& frame) {
    const std::uint64_t function = function_id(frame);
    Message<field::Location> location{root_, field::Profile::location};
    location.add_uint64(field::Location::id, ++location_count_);
    if (profile_.stacks.module_of(frame.raw) != nullptr) {
      location.add_uint64(field::Location::mapping, static_cast<std::uint64_t>(record::module_of(frame.raw)));
      location.add_uint64(field::Location::address, record::value_of(frame.raw));
    }
    Message<field::Line> line{location, field::Location::line};
    line.add_uint64(field::Line::function, function);
    line.add_int64(field::Line::number, frame.line);
    return location_count_;
  }

  std::uint64_t function_id(const analysis::Frame& frame) {
    const std::int64_t name = string_index(frame.name());
    const std::int64_t file = string_index(frame.file);
    const auto [entry, is_new] = function_ids_.try_emplace({name, file}, function_ids_.size() + 1);
    if (is_new) {
      Message<field::Function> function{root_, field::Profile::function};
      function.add_uint64(field::Function::id, entry->second);
      function.add_int64(field::Function::name, name);
      function.add_int64(field::Function::system_name, name);
      function.add_int64(field::Function::file, file);
    }
    return entry->second;
  }

  const analysis::Profile& profile_;
  std::string bytes_;
  Message<field::Profile> root_{bytes_};
  std::vector<std::string> strings_;
  std::unordered_map<std::string, std::int64_t> string_indices_;
  std::unordered_map<const analysis::Frame*, std::uint64_t> location_ids_;
  std::map<std::pair<std::int64_t, std::int64_t>, std::uint64_t> function_ids_;
  std::uint64_t location_count_ = 0;
};

}  // namespace

std::string pprof_profile(const analysis::Profile& profile, const analysis::Measure& shown) {
  return PprofWriter{profile}.write(shown);
}

}  // namespace nmt::render
