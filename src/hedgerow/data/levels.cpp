#include "hedgerow/data/levels.h"

#include <algorithm>
#include <cstring>
#include <mutex>
#include <unordered_map>

namespace hedgerow {

void LevelCounts::add(std::string_view text, int64_t count) {
  const uint32_t code = levels_.intern(text);
  if (code == counts_.size()) counts_.push_back(0);
  counts_[code] += count;
}

std::vector<Level> LevelCounts::sorted() const {
  std::vector<Level> levels;
  levels.reserve(size());
  for (size_t code = 0; code < size(); ++code) {
    levels.push_back({std::string(levels_.dictionary()[code]), counts_[code]});
  }
  std::ranges::sort(levels, [](const Level& a, const Level& b) {
    return a.count != b.count ? a.count > b.count : a.text < b.text;
  });
  return levels;
}

std::string LevelCounts::to_bytes() const {
  std::string bytes;
  for (size_t code = 0; code < size(); ++code) {
    const std::string_view text = levels_.dictionary()[code];
    const int64_t head[] = {counts_[code], std::ssize(text)};
    bytes.append(reinterpret_cast<const char*>(head), sizeof(head)).append(text);
  }
  return bytes;
}

void LevelCounts::add_bytes(std::string_view bytes) {
  int64_t head[2];
  constexpr size_t head_size = sizeof(head);
  for (; bytes.size() >= head_size; bytes = bytes.substr(head_size + head[1])) {
    std::memcpy(head, bytes.data(), head_size);
    add(bytes.substr(head_size, head[1]), head[0]);
  }
}

std::vector<int64_t> DictionaryRun::count_codes(const Table& table) const {
  std::vector<int64_t> counts(dictionary->size());
  for (size_t b = first_batch; b < end_batch; ++b) {
    for_each_run<int64_t>(table.batches[b].columns[column],
                          [&](size_t /*first*/, std::span<int64_t> codes) {
                            for (const int64_t code : codes) {
                              if (!is_missing(code)) ++counts[code];
                            }
                          });
  }
  return counts;
}

std::vector<DictionaryRun> dictionary_runs(const Table& table, std::span<const size_t> columns) {
  std::vector<DictionaryRun> runs;
  for (const size_t column : columns) {
    size_t rows = 0;
    for (size_t b = 0; b < table.batches.size(); ++b) {
      const Dictionary* dictionary = table.batches[b].columns[column].dictionary.get();
      if (dictionary == nullptr) continue;
      const bool continues = !runs.empty() && runs.back().column == column &&
                             runs.back().end_batch == b && runs.back().dictionary == dictionary &&
                             rows < 64 * dictionary->size();
      if (!continues) {
        runs.push_back({column, b, b, dictionary});
        rows = 0;
      }
      ++runs.back().end_batch;
      rows += table.batches[b].rows;
    }
  }
  return runs;
}

void count_levels(const Table& table, std::span<const size_t> columns,
                  std::span<LevelCounts> counts, Context& context) {
  std::unordered_map<size_t, size_t> position_of;
  for (size_t i = 0; i < columns.size(); ++i) position_of[columns[i]] = i;
  std::vector<std::mutex> locks(columns.size());
  std::vector<DictionaryRun> runs = dictionary_runs(table, columns);
  // Threads that run side by side then mostly hold different locks.
  std::ranges::stable_sort(runs, {}, &DictionaryRun::first_batch);
  context.parallel_for(runs.size(), [&](size_t r) {
    const std::vector<int64_t> by_code = runs[r].count_codes(table);
    const size_t position = position_of.at(runs[r].column);
    const std::scoped_lock lock(locks[position]);
    for (size_t code = 0; code < by_code.size(); ++code) {
      if (by_code[code] > 0) counts[position].add((*runs[r].dictionary)[code], by_code[code]);
    }
  });
}

}  // namespace hedgerow
