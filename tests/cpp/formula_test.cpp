#include "hedgerow/data/dataset.h"
#include "hedgerow/formula/resolve.h"
#include "support.h"

namespace hedgerow::test {
namespace {

using testing::HasSubstr;

std::string terms_of(const std::string& formula) {
  const Dataset data =
      from_columns(std::vector(5, Column::missing(0)), {"y", "a", "b", "c", "d e"});
  std::string text;
  for (const Term& term : resolve(parse_formula(formula), data.source()).terms)
    text += term_name(term) + ";";
  return text;
}

TEST(Formula, Operators) {
  EXPECT_EQ(terms_of("y ~ ."), "a;b;c;d e;");
  EXPECT_EQ(terms_of("y~.-b-`d e`"), "a;c;");
  EXPECT_EQ(terms_of("y ~ a * b * c"), "a;b;a:b;c;a:c;b:c;a:b:c;");
  EXPECT_EQ(terms_of("y ~ (a + b + c)^2 - c:a"), "a;b;c;a:b;b:c;");
  EXPECT_EQ(terms_of("y ~ -1 + log(a):factor(b)"), "log(a):factor(b);");
  EXPECT_EQ(terms_of("log(y) ~ . + offset(log(c))"), "a;b;d e;");
}

TEST(Formula, ErrorsPointAtTheCharacter) {
  EXPECT_THAT(error_of([] { terms_of("y ~ é + / b"); }),
              testing::EndsWith("\n  y ~ é + / b\n          ^"));
  EXPECT_THAT(error_of([] { terms_of("y ~ sqrt(a)"); }),
              HasSubstr("character 5: the functions are"));
  EXPECT_THAT(error_of([] { terms_of("y ~ (a + b"); }), HasSubstr("character 11: expected ')'"));
  EXPECT_THAT(error_of([] { terms_of("y"); }), HasSubstr("expected '~'"));
  EXPECT_THAT(error_of([] { terms_of("Y ~ . - z"); }),
              HasSubstr("no columns 'Y' (did you mean 'y'?), 'z'"));
}

TEST(Formula, RefusesWhatWouldExplode) {
  EXPECT_THAT(error_of([] { terms_of("y ~ " + std::string(10'000, '(')); }),
              HasSubstr("nest more than"));
  std::string crosses = "y ~ v0";
  for (int i = 1; i < 40; ++i) crosses += " * v" + std::to_string(i);
  EXPECT_THAT(error_of([&] { terms_of(crosses); }), HasSubstr("too many terms"));
}

}  // namespace
}  // namespace hedgerow::test
