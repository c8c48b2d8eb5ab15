#include "cli/commands.h"

#include <chrono>
#include <filesystem>

#include "cli/reports.h"
#include "hedgerow/core/output_file.h"
#include "hedgerow/core/text.h"
#include "hedgerow/hedgerow.h"
#include "hedgerow/io/table_writer.h"

namespace hedgerow::cli {
namespace {

void refuse_to_overwrite(const std::string& output, const std::string& input) {
  std::error_code error;
  if (std::filesystem::is_regular_file(output, error) &&
      std::filesystem::equivalent(output, input, error)) {
    fail(ErrorKind::usage, "{} is an input; write to another file", quote(output));
  }
}

}  // namespace

void run_train(const Arguments& arguments, Terminal& terminal) {
  const auto start = std::chrono::steady_clock::now();
  refuse_to_overwrite(arguments.model, arguments.data);
  refuse_to_overwrite(arguments.model, arguments.parameters.valid);
  const Dataset data = read(arguments.data, arguments.read_options);
  const TrainingSetup setup{.observer = terminal.observer()};
  OutputFile file(arguments.model);  // a path that cannot be written fails now, not after the work
  const Model model = train(data, arguments.formula, arguments.parameters, setup);
  file.write(model_to_bytes(model));
  file.commit();
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  terminal.say(fmt::format("{} in {:.1f} s; wrote {}", describe_fit(model), elapsed.count(),
                           quote(arguments.model)));
}

void run_evaluate(const Arguments& arguments, Terminal& terminal) {
  const Model model = load_model(arguments.model);
  const Dataset data = read(arguments.data, arguments.read_options);
  Context context(arguments.parameters.threads, terminal.observer());
  terminal.print(report(Predictor(model).evaluate(data, context, arguments.parameters.weight),
                        arguments.json));
}

void run_predict(const Arguments& arguments, Terminal& terminal) {
  refuse_to_overwrite(arguments.output, arguments.data);
  refuse_to_overwrite(arguments.output, arguments.model);
  const Model model = load_model(arguments.model);
  const Dataset data = read(arguments.data, arguments.read_options);
  Context context(arguments.parameters.threads, terminal.observer());
  const auto writer = open_writer(arguments.output);
  Predictor(model).predict_tables(data, arguments.keep, context, [&](const Table& table) {
    if (arguments.output == "-") terminal.clear_progress();
    writer->write(table, context);
  });
  writer->finish();
  terminal.clear_progress();
}

void run_inspect(const Arguments& arguments, Terminal& terminal) {
  if (is_model_file(arguments.data)) {
    terminal.print(report(load_model(arguments.data), arguments.json));
    return;
  }
  const Dataset data = read(arguments.data, arguments.read_options);
  Context context(arguments.parameters.threads, terminal.observer());
  terminal.print(report(summarise(data, context), arguments.json));
}

}  // namespace hedgerow::cli
