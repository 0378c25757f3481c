#include "support/product.h"

#include <cstdlib>
#include <filesystem>
#include <stdexcept>

#include "process/files.h"

namespace nmt::test {

TempDir::TempDir() : path_(std::filesystem::temp_directory_path() / "nmt-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw std::runtime_error("cannot make " + path_);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

std::string TempDir::write(const std::string& name, std::string_view content) const {
  process::write_file(*this / name, content);
  return *this / name;
}

}  // namespace nmt::test
