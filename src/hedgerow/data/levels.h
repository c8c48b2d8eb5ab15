// The distinct values of text columns, and how often each occurs.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "hedgerow/table/table.h"

namespace hedgerow {

struct Level {
  std::string text;
  int64_t count = 0;
};

class LevelCounts {
 public:
  void add(std::string_view text, int64_t count);
  size_t size() const { return counts_.size(); }

  // The commonest first, and equals in the order of their bytes.
  std::vector<Level> sorted() const;

  // For merging across processes.
  std::string to_bytes() const;
  void add_bytes(std::string_view bytes);

 private:
  Interner levels_;
  std::vector<int64_t> counts_;
};

// Consecutive batches whose values in one column are codes into the same dictionary.
struct DictionaryRun {
  size_t column = 0;
  size_t first_batch = 0;
  size_t end_batch = 0;
  const Dictionary* dictionary = nullptr;

  // How many of the rows hold each entry of the dictionary.
  std::vector<int64_t> count_codes(const Table& table) const;
};

// Work that is done once a run costs no more than the rows do, however large the dictionary.
std::vector<DictionaryRun> dictionary_runs(const Table& table, std::span<const size_t> columns);

// Adds the values of the text columns `columns` to the corresponding `counts`.
void count_levels(const Table& table, std::span<const size_t> columns,
                  std::span<LevelCounts> counts, Context& context);

}  // namespace hedgerow
