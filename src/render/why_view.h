// What `nmt why` prints.
#pragma once

#include "analysis/growth/diagnosis.h"
#include "render/terminal.h"

namespace nmt::render {

struct WhyLayout {
  std::size_t most_suspects;
  bool whole_stacks;
};

void print_why(const Terminal& terminal, const analysis::Profile& profile, const analysis::Diagnosis& diagnosis,
               const WhyLayout& layout);
void print_why_json(const analysis::Profile& profile, const analysis::Diagnosis& diagnosis);

}  // namespace nmt::render
