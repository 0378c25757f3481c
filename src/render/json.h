// The JSON that several commands share. Whoever builds a Json value includes <nlohmann/json.hpp> as well.
#pragma once

#include <cstdio>
#include <nlohmann/json_fwd.hpp>
#include <string>
#include <unordered_map>

#include "analysis/profile.h"

namespace nmt::render {

using Json = nlohmann::ordered_json;

// On one line. Bytes that are not UTF-8 become U+FFFD.
std::string json_text(const Json& value);
// To standard output, with a newline.
void print_json(const Json& document);
void print_json_error(std::string_view reason);

Json stack_json(const analysis::Stack& stack);
// A SITE without its frames: category, bytes and count.
Json site_figures_json(const analysis::Profile& profile, const analysis::Site& site);
Json site_json(const analysis::Profile& profile, const analysis::Site& site);
Json process_json(const analysis::Process& process);
Json usage_json(const analysis::Usage& usage);

// Prints an object whose last member is a list of SITEs, of any length: a site at a time, and each frame encoded once.
class SiteListPrinter {
 public:
  SiteListPrinter(const Json& other_members, std::string_view list_name, std::FILE* stream = stdout);
  // `figures` is an object with everything but "frames".
  void add(const Json& figures, const analysis::Stack& stack);
  void finish();
  // With more members after the list: those that are known only then.
  void finish(const Json& last_members);

 private:
  void open_member(const Json& object, std::string_view name);

  std::FILE* stream_;
  std::string pending_;
  std::string_view separator_ = "\n";
  std::unordered_map<const analysis::Frame*, std::string> encoded_;
};

}  // namespace nmt::render
