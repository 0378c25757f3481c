// `nmt heap explain`, on logs that were recorded or are made as the test runs.
#pragma once

#include <string>

#include "support/answers.h"

namespace nmt::test {

inline std::string recorded_log(const std::string& name) { return source_path("tests/data/gc-logs/" + name); }
inline std::string workload(const std::string& name) {
  return source_path("tests/data/heap/workloads/" + name + ".heap");
}

inline Json explain(const std::string& path, const Words& options = {}) {
  return ask(Words{"heap", "explain", path} + options);
}

inline Json explain_text(std::string_view log) {
  const TempDir directory;
  return explain(directory.write("gc.log", log));
}

// One field of each full collection.
inline Words of_full(const Json& answer, const char* field) {
  Words values;
  for (const Json& collection : answer.at("collections")) {
    if (collection.at("kind") == "full") values.push_back(collection.at(field));
  }
  return values;
}

// What two logs of the same run must agree on.
inline Json essence(const Json& answer) {
  Json collections = answer.at("collections");
  for (Json& collection : collections) collection.erase("line");
  return {{"collections", collections}, {"findings", answer.at("findings")}, {"events", answer.at("events")}};
}

}  // namespace nmt::test
