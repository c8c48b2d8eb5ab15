#pragma once

#include "hedgerow/io/table_writer.h"

namespace hedgerow {

std::unique_ptr<TableWriter> parquet_writer(const std::string& path);

}  // namespace hedgerow
