// Sources over data that is already in memory. They borrow it wherever they can.
#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "hedgerow/io/source.h"
#include "hedgerow/table/sparse_rows.h"

namespace hedgerow {

// Dense columns of equal length. Without names they are x0, x1, ...
std::shared_ptr<Source> columns_source(const std::vector<Column>& columns,
                                       std::vector<std::string> names = {});

// A matrix in compressed sparse column form, with ascending rows in each column.
struct CscMatrix {
  uint64_t rows = 0;
  std::span<const int64_t> column_starts;
  std::span<const int64_t> row_indices;
  Column values;
};

std::shared_ptr<Source> sparse_source(const CscMatrix& matrix);

// A sparse matrix with more than `most_columns` columns.
std::shared_ptr<Source> vast_source(SparseRows rows, uint64_t width);

std::shared_ptr<Source> table_source(Table table, std::vector<ColumnGroup> groups,
                                     std::vector<std::string> identifiers = {});

}  // namespace hedgerow
