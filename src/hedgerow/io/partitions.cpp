#include "hedgerow/io/partitions.h"

#include <arrow/util/uri.h>

#include <algorithm>
#include <filesystem>
#include <optional>

#include "hedgerow/core/error.h"
#include "hedgerow/core/text.h"
#include "hedgerow/io/csv/numbers.h"
#include "hedgerow/io/csv/times.h"
#include "hedgerow/io/extended_source.h"

namespace hedgerow {
namespace {

using Texts = std::vector<std::optional<std::string>>;

template <class T, class Parse>
std::optional<std::vector<T>> parse_all(const Texts& texts, T missing, Parse parse) {
  std::vector<T> values(texts.size(), missing);
  for (size_t i = 0; i < texts.size(); ++i) {
    if (texts[i] && !parse(*texts[i], values[i])) return std::nullopt;
  }
  return values;
}

Column untyped(const Texts& texts) {
  Interner levels;
  std::vector<int64_t> codes;
  for (const auto& text : texts) codes.push_back(text ? levels.intern(*text) : missing_integer);
  return Column::from_codes(codes, std::make_shared<Dictionary>(std::move(levels).dictionary()));
}

// Numbers or dates if every value is one, as Spark has it; otherwise text.
Column typed(const Texts& texts) {
  const auto number = [](const std::string& text, auto& value) {
    return !csv::is_code(text) && csv::parse_plain(text, value);
  };
  const auto date = [](const std::string& text, int64_t& days) {
    const auto time = csv::parse_time(text, true);
    days = time.value_or(csv::Time()).seconds / 86'400;
    return time && text.size() == 10 && text[4] == '-';
  };
  if (const auto values = parse_all(texts, missing_integer, number))
    return Column::from_integers(*values);
  if (const auto values = parse_all<double>(texts, NAN, number)) return Column::from_reals(*values);
  if (const auto values = parse_all(texts, missing_integer, date))
    return Column::from_integers(*values, Type::date);
  return untyped(texts);
}

}  // namespace

Partitions::Partitions(const Listing& listing) {
  Interner keys;
  std::vector<Texts> texts;
  for (const File& file : listing.files) {
    const size_t index = files_.intern(file.name());
    const std::filesystem::path found =
        file.name().substr(std::min(listing.root.size(), file.name().size()));
    for (const auto& folder : found.parent_path()) {
      const std::string name = folder;
      const size_t equals = name.find('=');
      if (equals == std::string::npos || equals == 0) continue;
      const size_t key = keys.intern(arrow::util::UriUnescape(name.substr(0, equals)));
      texts.resize(keys.dictionary().size(), Texts(listing.files.size()));
      const std::string value = arrow::util::UriUnescape(name.substr(equals + 1));
      if (!is_utf8(value) || !is_utf8(keys.dictionary()[key]))
        fail(ErrorKind::data, "the name {} is not UTF-8", quote(file.name()));
      if (value != "__HIVE_DEFAULT_PARTITION__") texts[key][index] = value;
    }
  }
  for (size_t key = 0; key < texts.size(); ++key) {
    texts_.push_back(untyped(texts[key]));
    keys_.push_back(
        {std::string(keys.dictionary()[key]), values_.emplace_back(typed(texts[key])).type});
  }
}

Column Partitions::value(const Column& by_file, const std::string& file, size_t rows) const {
  Column column = by_file.slice(files_.find(file).value_or(0), rows);
  column.stride = 0;
  return column;
}

bool Partitions::admits(const File& file, std::span<const Condition> conditions) const {
  return std::ranges::all_of(conditions, [&](const Condition& condition) {
    const size_t key = std::ranges::find(keys_, condition.column(), &Field::name) - keys_.begin();
    return key == keys_.size() || condition.test(value(values_[key], file.name(), 1))[0];
  });
}

std::shared_ptr<const Source> Partitions::add_to(std::shared_ptr<const Source> source) const {
  Extension extension;
  std::vector<size_t> added;
  for (size_t key = 0; key < keys_.size(); ++key) {
    if (std::ranges::count(source->names(), keys_[key].name) > 0) continue;
    extension.fields.push_back(keys_[key]);
    added.push_back(key);
  }
  if (added.empty()) return source;
  const auto from = [&](const std::vector<Column>& by_key) {
    return [*this, by_key, added](size_t field, const std::string& file, uint64_t /*position*/,
                                  size_t rows) { return value(by_key[added[field]], file, rows); };
  };
  extension.values = from(values_);
  extension.texts = from(texts_);
  return extend(std::move(source), std::move(extension));
}

}  // namespace hedgerow
