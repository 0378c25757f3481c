// What `nmt heap fit` prints.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "heap/fit/suggestion.h"
#include "heap/fit/verdict.h"

namespace nmt::cli {

struct FitAnswer {
  heap::fit::Deployment deployment;
  heap::fit::Footprint footprint;
  heap::fit::Verdict verdict;
  std::optional<heap::fit::Suggestion> suggestion;
  std::vector<std::string> ignored;
};

void print_fit_text(const FitAnswer& answer);
void print_fit_json(const FitAnswer& answer);

}  // namespace nmt::cli
