#include "hedgerow/io/read_options.h"

namespace hedgerow {

std::vector<Option> ReadOptions::options() {
  return {
      {.name = "format",
       .target = &format,
       .help = "The input's format, if neither its name nor its first bytes show it",
       .choices = {"csv", "parquet", "arrow", "hdf5", "libsvm"}},
      {"columns", &columns, "The only columns to read"},
      {"where", &where, "Comparisons that a row must all pass, such as year>=2020 or origin==JFK"},
      {"dataset", &dataset, "HDF5: the datasets or groups that make up the table"},
      {"delimiter", &delimiter, "CSV: the character between cells, or 'tab'"},
      {"header", &header, "CSV: whether the first row names the columns"},
      {"skip_rows", &skip_rows, "CSV: the number of lines above the table", 0, 1e6},
      {"total_row", &total_row, "CSV: whether the last row holds totals, and is to be left out"},
      {"encoding", &encoding, "CSV: the text encoding, if not UTF-8, such as cp1252 or utf-16"},
      {.name = "decimal",
       .target = &decimal,
       .help = "CSV: the decimal mark",
       .choices = {".", ","}},
      {.name = "date_order",
       .target = &date_order,
       .help = "CSV: whether 01/02/2024 has the day (dmy) or the month (mdy) first",
       .choices = {"dmy", "mdy"}},
      {"missing", &missing, "CSV: the words that mean missing, in place of the usual ones"},
      {"text", &text, "CSV: columns to keep as text, whatever they look like"},
  };
}

}  // namespace hedgerow
