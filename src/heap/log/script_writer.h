#pragma once

#include <string>

#include "heap/log/model.h"

namespace nmt::heap::log {

// The model as a workload script, with objects that are small beside this eden.
std::string write_script(const Model& model, const Geometry& geometry, bool is_parallel);

}  // namespace nmt::heap::log
