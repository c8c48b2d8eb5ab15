#include "hedgerow/core/simd.h"
#include "hedgerow/io/csv/chunker.h"
#include "hedgerow/io/csv/numbers.h"
#include "hedgerow/io/csv/times.h"
#include "hedgerow/io/listing.h"
#include "support.h"

namespace hedgerow::test {
namespace {

using Grid = std::vector<std::vector<std::string>>;

Grid read_in_blocks(const std::string& path, size_t block_size) {
  csv::Chunker chunker(list_files(path).files[0].open_text(), ',', 0);
  csv::Tokenizer tokens;
  Buffer<char> buffer;
  Grid grid;
  for (std::span<char> block; !(block = chunker.next(block_size, buffer)).empty();) {
    EXPECT_FALSE(tokens.tokenize(block, ','));
    for (const csv::Row& row : tokens.rows()) {
      grid.emplace_back();
      for (size_t c = 0; c < row.width; ++c) grid.back().emplace_back(tokens.text(row, c));
    }
  }
  return grid;
}

// Quotes the cell if it must, and sometimes if it need not.
std::string written(const std::string& cell, std::mt19937& random) {
  const bool plain = cell.find_first_of(",\r\n ") == std::string::npos && !cell.starts_with('"');
  if (plain && random() % 2 == 0) return cell;
  std::string text = "\"";
  for (const char letter : cell) text.append(letter == '"' ? 2 : 1, letter);
  return text + '"';
}

TEST(Csv, AnyCellsSurviveAnyBlockSize) {
  const TemporaryFolder folder;
  std::mt19937 random(1);
  for (int trial = 0; trial < 150; ++trial) {
    limit_simd(instruction_sets[trial % 3]);
    const char* line_ends[] = {"\n", "\r\n", "\r"};
    const std::string line_end = line_ends[random() % 3];
    Grid grid(1 + random() % 40, std::vector<std::string>(2 + random() % 3));
    std::string text;
    for (auto& row : grid) {
      for (std::string& cell : row) {
        for (size_t size = random() % 6; size > 0; --size) cell += "ab\",\n\r "[random() % 7];
        text += written(cell, random) + (&cell == &row.back() ? line_end : ",");
      }
    }
    if (random() % 2 == 0) text.resize(text.size() - line_end.size());
    const std::string path = folder.write("table.csv", text);
    for (const size_t block_size : {1, 7, 64, 100'000})
      EXPECT_EQ(read_in_blocks(path, block_size), grid) << text;
  }
}

TEST(Csv, NumbersAsPeopleWriteThem) {
  const auto value = [](std::string_view text, char decimal) {
    return csv::parse_number(text, decimal).value_or(csv::Number{-999}).real;
  };
  for (const char* text :
       {"1234.5", "+1,234.5", "1 234.50", "1'234.5", "$1,234.5", "1.2345e3", "123450%"}) {
    EXPECT_EQ(value(text, '.'), 1234.5) << text;
  }
  for (const char* text : {"-1234,5", "\u22121.234,5", "(1\u00a0234,5)", "-1.234,50 €"})
    EXPECT_EQ(value(text, ','), -1234.5) << text;
  EXPECT_EQ(value("12,34,567", '.'), 1234567);
  for (const char* text :
       {"", "-", "1,23", "1,2345", "0,123", "1.2.3", "12a", "--1", "e5", "$", "1 2", "nan"}) {
    EXPECT_EQ(value(text, '.'), -999) << text;
  }
}

TEST(Csv, TimesAsPeopleWriteThem) {
  constexpr int64_t midnight = 1'706'745'600;  // 1 February 2024
  for (const char* text : {"2024-02-01", "2024/2/1", "01/02/2024", "1.2.2024", "1-Feb-24",
                           "February 1, 2024", "1 feb 2024"}) {
    EXPECT_EQ(csv::parse_time(text, true), csv::Time{midnight}) << text;
  }
  EXPECT_EQ(csv::parse_time("2/1/24", false), csv::Time{midnight});
  for (const char* text :
       {"2024-02-01T13:05:00.25Z", "2024-02-01 1:05:00.250 PM", "2024-02-01 14:35:00.25+01:30"}) {
    EXPECT_EQ(csv::parse_time(text, true), (csv::Time{midnight + 47'100, 250'000'000, true}))
        << text;
  }
  for (const char* text :
       {"2023-02-29", "1.2.10", "10 11 2024", "2024-02-01 25:00", "2024-02-01x", "555-12-3456"}) {
    EXPECT_EQ(csv::parse_time(text, true), std::nullopt) << text;
  }
}

TEST(Listing, IsInNaturalOrderWithoutHiddenFiles) {
  const TemporaryFolder folder;
  for (const char* name :
       {"part-10", "part-2", "_SUCCESS", ".part-2.crc", "b=1/part-0", "_temporary/x"})
    folder.write(name, "");
  std::vector<std::string> names;
  for (const File& file : list_files(folder.path()).files)
    names.push_back(file.name().substr(folder.path().string().size() + 1));
  EXPECT_THAT(names, testing::ElementsAre("b=1/part-0", "part-2", "part-10"));
}

}  // namespace
}  // namespace hedgerow::test
