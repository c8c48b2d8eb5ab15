#include "hedgerow/io/output.h"

#include <arrow/filesystem/filesystem.h>
#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include <optional>

#include "hedgerow/core/hash.h"
#include "hedgerow/core/output_file.h"
#include "hedgerow/io/arrow/status.h"
#include "hedgerow/io/codec.h"
#include "hedgerow/io/location.h"

namespace hedgerow {

// Remote output goes under a hidden name and is moved, since Arrow's streams publish whatever they
// have been given when they are destroyed.
class Output::Target : public arrow::io::OutputStream {
 public:
  explicit Target(Location location)
      : location_(std::move(location)), name_(quote(location_.name_of(location_.path))) {
    if (location_.is_local()) {
      local_.emplace(location_.path);
      return;
    }
    const std::string folder = location_.path.substr(0, location_.path.rfind('/') + 1);
    hidden_ = folder + unfinished_prefix + random_name();
    remote_ = check(location_.system->OpenOutputStream(hidden_), name_);
  }

  ~Target() override {
    if (hidden_.empty()) return;
    remote_->Abort().Warn();
    std::ignore = location_.system->DeleteFile(hidden_);
  }

  void commit() {
    if (local_) {
      local_->commit();
      return;
    }
    check(remote_->Close(), name_);
    check(location_.system->Move(hidden_, location_.path), name_);
    hidden_.clear();
  }

  arrow::Status Write(const void* data, int64_t size) override {
    position_ += size;
    hasher.add({static_cast<const std::byte*>(data), static_cast<size_t>(size)});
    if (remote_) return remote_->Write(data, size);
    try {
      local_->write({static_cast<const char*>(data), static_cast<size_t>(size)});
      return arrow::Status::OK();
    } catch (const Error& error) {
      return as_status(error);
    }
  }

  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override { return arrow::Status::OK(); }
  bool closed() const override { return false; }

  Hasher hasher;

 private:
  Location location_;
  std::string name_;
  std::optional<OutputFile> local_;
  std::string hidden_;
  std::shared_ptr<arrow::io::OutputStream> remote_;
  int64_t position_ = 0;
};

Output::Output(const Location& location) {
  name_ = quote(location.name_of(location.path));
  stream_ = target_ = std::make_shared<Target>(location);
  if (const auto codec = codec_for(location.path)) {
    codec_ = codec;
    stream_ = check(arrow::io::CompressedOutputStream::Make(codec.get(), target_), name_);
  }
}

Output::~Output() = default;

void Output::write(std::string_view bytes) { check(stream_->Write(bytes), name_); }

void Output::commit() {
  check(stream_->Close(), name_);
  target_->commit();
}

std::string Output::checksum() const { return target_->hasher.name(); }

}  // namespace hedgerow
