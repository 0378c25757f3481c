#include "support/answers.h"

namespace nmt::test {

Json ask(const Words& arguments) {
  Words with_json = arguments;
  with_json.insert(std::ranges::find(with_json, "--"), "--json");
  const Outcome outcome = run_nmt(with_json);
  if (outcome.status > 1) throw std::runtime_error("nmt " + arguments.at(0) + " failed: " + outcome.err + outcome.out);
  return Json::parse(outcome.out);
}

bool has_frame(const Json& frames, std::string_view function) {
  return std::any_of(frames.begin(), frames.end(), [&](const Json& frame) {
    return frame.at("function").is_string() && contains(frame.at("function").get_ref<const std::string&>(), function);
  });
}

std::int64_t sum_at(const Json& sites, std::string_view function, const char* field) {
  std::int64_t sum = 0;
  for (const Json& site : sites) {
    if (has_frame(site.at("frames"), function)) sum += site.at(field).get<std::int64_t>();
  }
  return sum;
}

}  // namespace nmt::test
