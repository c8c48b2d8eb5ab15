#include "hedgerow/io/open.h"

#include <utility>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/io/csv/csv_source.h"
#include "hedgerow/io/listing.h"
#include "hedgerow/io/parquet_source.h"

namespace hedgerow {
namespace {

enum class Format { csv, parquet };

Format format_of(const File& file) {
  return file.extension() == "parquet" || file.starts_with("PAR1") ? Format::parquet : Format::csv;
}

}  // namespace

std::shared_ptr<Source> open_source(const std::string& location, const ReadOptions& options) {
  std::vector<File> files = list_files(location);
  const Format format = format_of(files.front());
  for (const File& file : files) {
    if (format_of(file) != format) {
      fail(ErrorKind::data, "{} and {} are of different formats; choose files with a glob",
           quote(files.front().name()), quote(file.name()));
    }
  }
  if (format == Format::parquet) return open_parquet(std::move(files), quote(location));
  return open_csv(std::move(files), options, quote(location));
}

}  // namespace hedgerow
