#include <nlohmann/json.hpp>

#include "analysis/ranking.h"
#include "render/death_text.h"
#include "render/jvm_report.h"
#include "render/process_text.h"
#include "render/report.h"
#include "render/rss_view.h"

namespace nmt::render {
namespace {

Json libraries_json(const analysis::Profile& profile) {
  Json libraries = Json::object();
  for (const analysis::LibraryShare& share : analysis::app_by_library(profile)) {
    libraries[std::string{share.name.empty() ? "unknown" : share.name}] = {{"bytes", share.bytes},
                                                                           {"bytes_at_peak", share.bytes_at_peak},
                                                                           {"malloc_count", share.blocks},
                                                                           {"allocations", share.allocations}};
  }
  return libraries;
}

Json faults_json(const analysis::Profile& profile) {
  Json faults = Json::array();
  for (const analysis::Fault& fault : profile.faults) {
    const analysis::Site* site = profile.find(fault.allocated_by);
    faults.push_back({{"kind", record::kFaultNames[static_cast<std::size_t>(fault.kind)]},
                      {"summary", fault.summary},
                      {"size", fault.size},
                      {"frames", stack_json(site != nullptr ? profile.frames(*site) : analysis::Stack{})},
                      {"found_by", stack_json(profile.stacks.frames(fault.found_by))},
                      {"freed_by", stack_json(profile.stacks.frames(fault.freed_by))}});
  }
  return faults;
}

}  // namespace

Json report_json(const analysis::Profile& profile) {
  Json categories = Json::object();
  for (const analysis::Category& category : profile.categories) categories[category.name] = usage_json(category.usage);
  Json faults = faults_json(profile);
  const std::optional<analysis::JvmBudget> budget = analysis::jvm_budget(profile);
  return {{"process", process_json(profile.process)},
          {"blind_spots", all_blind_spots(profile)},
          {"categories", std::move(categories)},
          {"total", usage_json(profile.total)},
          {"libraries", libraries_json(profile)},
          {"faults", std::move(faults)},
          {"jvm", budget ? jvm_json(*budget) : Json()},
          {"rss", rss_json(analysis::account_for_rss(profile))},
          {"death", death_json(analysis::death_of(profile))}};
}

}  // namespace nmt::render
