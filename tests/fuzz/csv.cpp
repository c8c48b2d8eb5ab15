// The dialect guesser, and then the tokenizer and the typing with what it guessed.
#include "hedgerow/io/csv/typing.h"
#include "target.h"

void fuzz(std::string_view bytes) {
  using namespace hedgerow;
  std::string text = std::string(bytes) + '\n';
  const csv::Dialect dialect = csv::guess_dialect(text, {});
  text.erase(0, csv::skip_lines(text, dialect.first_data_line));

  text.reserve(text.size() + csv::text_padding);
  csv::Tokenizer tokens;
  tokens.whole_rows(text, dialect.delimiter);
  tokens.tokenize(text, dialect.delimiter);
  std::erase_if(tokens.rows(),
                [&](const csv::Row& row) { return row.width < dialect.names.size(); });
  std::vector<csv::Testimony> columns(dialect.names.size());
  std::vector<Column> blocks;
  for (size_t c = 0; c < columns.size(); ++c) {
    blocks.push_back(
        csv::read_cells(tokens, c, {false, dialect.trusts_points()}, columns[c].evidence));
  }
  const auto verdicts = csv::decide_types(columns, dialect, {}, std::vector<std::string>{"input"});
  for (size_t c = 0; c < columns.size(); ++c) csv::interpret(blocks[c], verdicts[c], {});
}
