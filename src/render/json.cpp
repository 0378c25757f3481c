#include "render/json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "options/options.h"

namespace nmt::render {
namespace {

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

template <class T>
Json value_or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

Json frame_json(const analysis::Frame& frame) {
  Json json{{"function", text_or_null(frame.function)},
            {"module", text_or_null(frame.module)},
            {"file", text_or_null(frame.file)},
            {"line", frame.line == 0 ? Json() : Json(frame.line)}};
  if (frame.function.empty()) json["address"] = fmt::format("{:#x}", record::value_of(frame.raw));
  if (frame.inlined) json["inlined"] = true;
  if (frame.is_cut()) json["truncated"] = true;
  return json;
}

}  // namespace

std::string json_text(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

void print_json(const Json& document) { std::puts(json_text(document).c_str()); }

void print_json_error(std::string_view reason) { print_json({{"error", reason}}); }

Json stack_json(const analysis::Stack& stack) {
  Json frames = Json::array();
  for (const analysis::Frame* frame : stack) frames.push_back(frame_json(*frame));
  return frames;
}

Json site_figures_json(const analysis::Profile& profile, const analysis::Site& site) {
  Json json = Json::object();
  json["category"] = profile.category_of(site).name;
  json["bytes"] = site.bytes;
  json["count"] = site.count;
  return json;
}

Json site_json(const analysis::Profile& profile, const analysis::Site& site) {
  Json json = site_figures_json(profile, site);
  json["frames"] = stack_json(profile.frames(site));
  return json;
}

Json process_json(const analysis::Process& process) {
  return {{"pid", process.pid},
          {"command", process.command()},
          {"state", name_of(process.state)},
          {"arguments", process.arguments},
          {"parent_pid", process.parent_pid},
          {"exit_code", value_or_null(process.exit_code)},
          {"signal", value_or_null(process.signal)},
          {"level", process.level == record::Level::detail ? "detail" : "summary"},
          {"started_unix_ms", process.started_unix_ms},
          {"age_ms", process.age_ms}};
}

Json usage_json(const analysis::Usage& usage) {
  const record::Ceiling ceiling = usage.ceiling;
  return {{"bytes", usage.bytes()},
          {"peak_bytes", usage.peak_bytes},
          {"malloc_bytes", usage.malloc_bytes},
          {"malloc_count", usage.malloc_count},
          {"allocations", usage.allocations},
          {"reserved_bytes", usage.reserved_bytes},
          {"committed_bytes", usage.committed_bytes},
          {"limit_bytes", ceiling.is_set() ? Json(std::uint64_t{ceiling.bytes}) : Json()},
          {"limit_action", ceiling.is_set() ? Json(options::kActionNames[static_cast<int>(ceiling.action)]) : Json()},
          {"refusals", usage.refusals}};
}

SiteListPrinter::SiteListPrinter(const Json& other_members, std::string_view list_name, std::FILE* stream)
    : stream_(stream) {
  open_member(other_members, list_name);
}

// Writes the object up to the first element of one more member, a list.
void SiteListPrinter::open_member(const Json& object, std::string_view name) {
  pending_ += object.empty() ? "{" : json_text(object);
  if (!object.empty()) pending_.back() = ',';
  pending_.append("\"").append(name).append("\":[");
}

void SiteListPrinter::add(const Json& figures, const analysis::Stack& stack) {
  pending_ += std::exchange(separator_, ",\n");
  open_member(figures, "frames");
  for (const analysis::Frame* frame : stack) {
    std::string& text = encoded_[frame];
    if (text.empty()) text = json_text(frame_json(*frame)) + ',';
    pending_ += text;
  }
  if (!stack.empty()) pending_.pop_back();
  pending_ += "]}";
  if (pending_.size() < 64 << 10) return;
  std::fwrite(pending_.data(), 1, pending_.size(), stream_);
  pending_.clear();
}

void SiteListPrinter::finish() { finish(Json::object()); }

void SiteListPrinter::finish(const Json& last_members) {
  pending_.append(last_members.empty() ? "]" : "],").append(json_text(last_members), 1).push_back('\n');
  std::fwrite(pending_.data(), 1, pending_.size(), stream_);
}

}  // namespace nmt::render
