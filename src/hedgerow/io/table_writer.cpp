#include "hedgerow/io/table_writer.h"

#include <filesystem>
#include <utility>

#include "hedgerow/core/text.h"
#include "hedgerow/io/csv/csv_writer.h"
#include "hedgerow/io/parquet_writer.h"

namespace hedgerow {
namespace {

class CsvWriter : public TableWriter {
 public:
  explicit CsvWriter(const std::string& path) : file_(path) {}
  void write(const Table& table, Context& context) override {
    write_csv(table, std::exchange(first_, false), file_, context);
  }
  void finish() override { file_.commit(); }

 private:
  OutputFile file_;
  bool first_ = true;
};

}  // namespace

std::unique_ptr<TableWriter> open_writer(const std::string& path) {
  if (lower_case(std::filesystem::path(path).extension().string()) == ".parquet")
    return parquet_writer(path);
  return std::make_unique<CsvWriter>(path);
}

}  // namespace hedgerow
