#include "hedgerow/model/binner.h"

#include <algorithm>
#include <array>
#include <bit>
#include <mutex>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/io/csv/words.h"

namespace hedgerow {
namespace {

// Replaces each key with the count of the edges below it. Searching several keys in step, with no
// branch, hides the latency of each.
template <size_t Width>
void search(std::span<const int64_t> edges, int64_t* keys) {
  std::array<const int64_t*, Width> at;
  at.fill(edges.data());
  for (size_t step = edges.size() / 2; step > 0; step /= 2) {
#pragma GCC unroll 8
    for (size_t i = 0; i < Width; ++i) at[i] += (at[i][step - 1] < keys[i] ? 1 : 0) * step;
  }
  for (size_t i = 0; i < Width; ++i) keys[i] = at[i] - edges.data();
}

void search_all(std::span<const int64_t> edges, std::span<int64_t> keys) {
  size_t i = 0;
  for (; i + 8 <= keys.size(); i += 8) search<8>(edges, &keys[i]);
  for (; i < keys.size(); ++i) search<1>(edges, &keys[i]);
}

}  // namespace

Binner::Binner(std::span<const Feature> features)
    : features_(features), layout_(features), lookups_(features.size()) {
  for (size_t f = 0; f < features.size(); ++f) {
    const std::vector<int64_t>& edges = features[f].edges;
    Lookup& lookup = lookups_[f];
    for (const std::string& level : features[f].levels) lookup.levels.intern(level);
    lookup.edges = {missing_integer};
    lookup.edges.insert(lookup.edges.end(), edges.begin(), edges.end());
    lookup.edges.resize(std::bit_ceil(edges.size() + 2), INT64_MAX);

    if (edges.empty() || edges.back() == INT64_MAX) continue;
    const uint64_t span =
        static_cast<uint64_t>(edges.back()) - static_cast<uint64_t>(edges.front());
    if (span > 32 * edges.size()) continue;
    lookup.least_key = edges.front();
    for (size_t e = 0; e < edges.size(); ++e)
      lookup.by_key.resize(edges[e] - edges.front() + 1, e + 1);
    lookup.by_key.push_back(edges.size() + 1);
  }
}

Binner::CodeBins Binner::map_codes(const Table& table, Unseen& unseen, Context& context) const {
  CodeBins codes(features_.size());
  std::vector<size_t> columns;
  for (size_t f = 0; f < features_.size(); ++f) {
    if (!features_[f].categorical) continue;
    columns.push_back(f);
    codes[f].resize(table.batches.size());
  }
  if (!columns.empty()) unseen.resize(columns.back() + 1);
  std::mutex unseen_mutex;
  const std::vector<DictionaryRun> runs = dictionary_runs(table, columns);
  context.parallel_for(runs.size(), [&](size_t r) {
    const DictionaryRun& run = runs[r];
    const auto bins = std::make_shared<std::vector<uint32_t>>(run.dictionary->size(), missing_bin);
    std::vector<size_t> unknown;
    for (size_t code = 0; code < bins->size(); ++code) {
      const std::string_view level = (*run.dictionary)[code];
      if (const auto index = lookups_[run.column].levels.find(level)) {
        (*bins)[code] = 1 + std::min(*index, features_[run.column].common_levels);
      } else if (csv::missing_word(level) < csv::Missing::usually) {
        unknown.push_back(code);
      }
    }
    for (size_t b = run.first_batch; b < run.end_batch; ++b) codes[run.column][b] = bins;
    if (unknown.empty()) return;
    const std::vector<int64_t> counts = run.count_codes(table);
    const std::scoped_lock lock(unseen_mutex);
    for (const size_t code : unknown) {
      if (counts[code] > 0) unseen[run.column].add((*run.dictionary)[code], counts[code]);
    }
  });
  return codes;
}

void Binner::find_bins(size_t feature, const Column& column, const std::vector<uint32_t>* code_bins,
                       size_t first, std::span<int64_t> bins) const {
  const Lookup& lookup = lookups_[feature];
  if (features_[feature].categorical) {
    column.read(first, bins);
    for (int64_t& code : bins) code = is_missing(code) ? missing_bin : (*code_bins)[code];
    return;
  }
  read_keys(column, features_[feature].domain, first, bins);
  if (lookup.by_key.empty()) {
    search_all(lookup.edges, bins);
    return;
  }
  const int64_t least = lookup.least_key;
  const int64_t greatest = least + std::ssize(lookup.by_key) - 1;
  for (int64_t& key : bins) {
    const uint32_t bin = lookup.by_key[std::min(std::max(key, least), greatest) - least];
    key = is_missing(key) ? missing_bin : bin;
  }
}

void Binner::pack(const Table& table, const CodeBins& codes, size_t batch, size_t first,
                  size_t count, PackedView out) const {
  constexpr size_t run = 1024;
  std::array<int64_t, run> scratch;
  for (size_t done = 0; done < count; done += run) {
    const auto bins = std::span(scratch).first(std::min(run, count - done));
    for (size_t w = 0; w < layout_.words; ++w) std::fill_n(out.word(w) + done, bins.size(), 0);
    for (size_t f = 0; f < features_.size(); ++f) {
      const auto* code_bins = codes[f].empty() ? nullptr : codes[f][batch].get();
      find_bins(f, table.batches[batch].columns[f], code_bins, first + done, bins);
      const BitField field = layout_.fields[f];
      uint64_t* words = out.word(field.word) + done;
      for (size_t i = 0; i < bins.size(); ++i)
        words[i] |= static_cast<uint64_t>(bins[i]) << field.shift;
    }
  }
}

std::string Binner::describe(const Unseen& unseen) const {
  std::string text;
  for (size_t f = 0; f < unseen.size(); ++f) {
    std::vector<std::string> names;
    int64_t rows = 0;
    for (Level& level : unseen[f].sorted()) {
      names.push_back(std::move(level.text));
      rows += level.count;
    }
    if (rows == 0) continue;
    text += fmt::format("{}{} of {} ({})", text.empty() ? "" : "; ", count_of(rows, "row"),
                        quote(term_name(features_[f].term)), quote_list(names, 3));
  }
  return text.empty() ? text : "levels unseen in training were scored as missing: " + text;
}

}  // namespace hedgerow
