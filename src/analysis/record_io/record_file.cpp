#include "analysis/record_io/record_file.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "process/error.h"
#include "record/location.h"

namespace nmt::analysis {

using record::Header;

void RecordFile::Unmap::operator()(std::byte* bytes) const { munmap(bytes, size); }

RecordFile::RecordFile(std::string path, Access access) : path_(std::move(path)), bytes_(nullptr, Unmap{0}) {
  struct stat status{};
  if (stat(path_.c_str(), &status) != 0) fail_with_errno("cannot read {}", path_);
  if (!S_ISREG(status.st_mode)) {
    fail("{} is {}, not a record", path_, S_ISDIR(status.st_mode) ? "a directory" : "a pipe or a device");
  }
  const bool writes = access == Access::write;
  descriptor_ = process::open_file(path_, (writes ? O_RDWR : O_RDONLY) | O_NONBLOCK);
  if (!descriptor_ && errno == EACCES)
    fail("cannot open {}: a record is private to its user, uid {}", path_, status.st_uid);
  if (!descriptor_ || fstat(descriptor_.get(), &status) != 0) fail_with_errno("cannot open {}", path_);

  const std::size_t size = std::min<std::size_t>(status.st_size, UINT32_MAX);
  check_start(size);
  void* const bytes = mmap(nullptr, size, PROT_READ | (writes ? PROT_WRITE : 0), MAP_SHARED, descriptor_.get(), 0);
  if (bytes == MAP_FAILED) fail_with_errno("cannot map {}", path_);
  bytes_ = {static_cast<std::byte*>(bytes), Unmap{size}};

  const std::size_t used = shared::load(view().header().used_bytes);
  require(used >= sizeof(Header), "its size is less than its header's");
  if (used > size) fail("{} is truncated: it has {} of its {} bytes", path_, size, used);
  check_chunks();
}

void RecordFile::check_start(std::size_t file_bytes) const {
  struct {
    std::array<char, 8> magic;
    std::uint32_t version;
  } start{};
  const ssize_t count = pread(descriptor_.get(), &start, sizeof start, 0);
  if (count < 0) fail_with_errno("cannot read {}", path_);
  if (count == 0) fail("{} is empty, so it is not a record", path_);
  if (!std::equal(start.magic.begin(), start.magic.begin() + std::min<ssize_t>(count, 8), record::kMagic.begin())) {
    fail("{} is not a record of nmt; `nmt run -o FILE` and `nmt snapshot` make those", path_);
  }
  if (count == sizeof start && start.version != record::kVersion) {
    fail("{} has format version {}, and this nmt reads version {}; use the nmt that wrote it{}", path_, start.version,
         record::kVersion, start.version > record::kVersion ? ", or a newer one" : "");
  }
  if (file_bytes < sizeof(Header)) fail("{} is truncated: its {} bytes end inside the header", path_, file_bytes);
}

void RecordFile::check_chunks() const {
  const record::View record = view();
  const std::size_t used = record.used_bytes();
  for (std::size_t offset = sizeof(Header); offset < used;) {
    const record::Chunk* chunk = record.find(record::Ref<record::Chunk>{static_cast<std::uint32_t>(offset)});
    require(chunk != nullptr && chunk->bytes >= sizeof(record::Chunk) && chunk->bytes % sizeof(record::Chunk) == 0 &&
                chunk->bytes <= used - offset && chunk->kind >= record::Kind::text,
            "its chain of chunks is broken");
    offset += chunk->bytes;
  }
}

bool RecordFile::is_held() const { return record::is_held(descriptor_.get()); }

void RecordFile::refuse(const char* damage) const { fail("{} is a damaged record: {}", path_, damage); }

std::string RecordFile::text(record::Text text) const {
  constexpr std::size_t kMostUsesOfText = 16;
  const std::string_view characters = view().text(text);
  copied_text_ += characters.size();
  require(characters.size() == text.size, "a text lies outside it");
  require(copied_text_ <= kMostUsesOfText * view().used_bytes(), "its texts overlap");
  return std::string{characters};
}

Occupant occupant_of(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return Occupant::nothing;
  if (!S_ISREG(status.st_mode)) return Occupant::other;
  const process::Descriptor file = process::open_file(path, O_RDONLY | O_NONBLOCK);
  if (!file || !record::read_process(file.get())) return Occupant::other;
  return record::is_held(file.get()) ? Occupant::live_record : Occupant::record;
}

}  // namespace nmt::analysis
