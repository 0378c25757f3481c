// A JVM's categories beside the flags that bound them, and their sum beside its container's limit.
#pragma once

#include "analysis/jvm_budget.h"
#include "render/json.h"
#include "render/terminal.h"

namespace nmt::render {

void print_jvm_budget(const Terminal& terminal, const analysis::JvmBudget& budget);
void print_jvm_warnings(const Terminal& terminal, const analysis::JvmBudget& budget);

Json jvm_json(const analysis::JvmBudget& budget);

}  // namespace nmt::render
