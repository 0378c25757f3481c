// Arguments that the commands about sites share.
#pragma once

#include "analysis/profile.h"
#include "cli/command.h"
#include "render/sites.h"

namespace nmt::cli {

Parameter top_parameter();
Parameter frames_parameter();

// From --top and --frames. Text has a default for each; JSON lists everything unless asked.
render::Extent extent_from(const Arguments& arguments);

// Fails, with a suggestion, for a name that the profile does not have.
record::Category category_named(const analysis::Profile& profile, std::string_view name);

}  // namespace nmt::cli
