// What killed a process.
#pragma once

#include <string>

#include "analysis/death.h"
#include "render/json.h"
#include "render/terminal.h"

namespace nmt::render {

// The cause in one short sentence. Death::evidence says how it is known.
std::string cause_text(const analysis::Death& death);

// The cause and the evidence, if the process was killed.
void print_death(const Terminal& terminal, const analysis::Profile& profile);

// Null if the process was not killed.
Json death_json(const std::optional<analysis::Death>& death);

}  // namespace nmt::render
