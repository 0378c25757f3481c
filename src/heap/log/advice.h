// From the diagnoses of single collections to what the reader should do.
#pragma once

#include <string>
#include <vector>

#include "heap/log/diagnosis.h"

namespace nmt::heap::log {

struct Advice {
  std::string text;
  std::vector<std::string> flags;  // the one that matters most comes first; none if no flag helps
};

// All the full collections with one trigger and one remedy.
struct Finding {
  Diagnosis longest;
  Pauses pauses;
  Advice advice;
};

struct Explanation {
  Summary summary;
  std::vector<Diagnosis> diagnoses;
  std::vector<Finding> findings;   // those that cost the most time first; their flags can be used together
  std::vector<std::string> notes;  // what else the log shows, and what it cannot

  const Advice& advice_for(const Diagnosis& diagnosis) const;
};

// The result points into the log.
Explanation explain(const GcLog& log);

}  // namespace nmt::heap::log
