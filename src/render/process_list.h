// The tracked processes of a machine.
#pragma once

#include <span>

#include "analysis/target.h"
#include "render/terminal.h"

namespace nmt::render {

void print_process_list(const Terminal& terminal, const analysis::Listing& listing);
void print_process_list_json(const analysis::Listing& listing);

}  // namespace nmt::render
