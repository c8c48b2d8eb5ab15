#pragma once

#include <arrow/io/interfaces.h>
#include <arrow/result.h>

#include <string>

#include "hedgerow/core/error.h"
#include "hedgerow/core/output_file.h"

namespace hedgerow {

// An OutputFile that Arrow's writers can write to. Closing it does not commit it.
class ArrowOutput : public arrow::io::OutputStream {
 public:
  explicit ArrowOutput(const std::string& path) : file_(path) {}

  void commit() { file_.commit(); }

  arrow::Status Write(const void* data, int64_t size) override {
    try {
      file_.write({static_cast<const char*>(data), static_cast<size_t>(size)});
    } catch (const Error& error) {
      return arrow::Status::IOError(error.what());
    }
    position_ += size;
    return arrow::Status::OK();
  }
  arrow::Result<int64_t> Tell() const override { return position_; }
  arrow::Status Close() override {
    closed_ = true;
    return arrow::Status::OK();
  }
  bool closed() const override { return closed_; }

 private:
  OutputFile file_;
  int64_t position_ = 0;
  bool closed_ = false;
};

}  // namespace hedgerow
