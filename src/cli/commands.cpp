#include "cli/commands.h"

#include <unistd.h>

#include <chrono>
#include <filesystem>

#include "cli/reports.h"
#include "hedgerow/core/output_file.h"
#include "hedgerow/core/text.h"
#include "hedgerow/hedgerow.h"

namespace hedgerow::cli {
namespace {

void refuse_to_overwrite(const std::string& output, const std::string& input) {
  std::error_code error;
  if (std::filesystem::is_regular_file(output, error) &&
      std::filesystem::equivalent(output, input, error)) {
    fail(ErrorKind::usage, "{} is an input; write to another file", quote(output));
  }
}

Dataset open_data(const Arguments& arguments, Context& context) {
  return read(list_files(arguments.data), arguments.read_options, context);
}

// A bar and rows cannot share a terminal.
Observer observer_for_output(const Arguments& arguments, Terminal& terminal) {
  Observer observer = terminal.observer();
  if (arguments.output == "-" && isatty(STDOUT_FILENO) != 0) observer.progress = nullptr;
  return observer;
}

}  // namespace

void run_train(const Arguments& arguments, Terminal& terminal) {
  const auto start = std::chrono::steady_clock::now();
  refuse_to_overwrite(arguments.model, arguments.data);
  refuse_to_overwrite(arguments.model, arguments.parameters.valid);
  const TrainingSetup setup{.observer = terminal.observer()};
  const Dataset data = [&] {
    Context context(arguments.parameters.threads, setup.observer);
    return open_data(arguments, context);
  }();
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
  Context context(arguments.parameters.threads, terminal.observer());
  const Dataset data = open_data(arguments, context);
  terminal.print(report(Predictor(model).evaluate(data, context, arguments.parameters.weight),
                        arguments.json));
}

void run_predict(const Arguments& arguments, Terminal& terminal) {
  refuse_to_overwrite(arguments.output, arguments.data);
  refuse_to_overwrite(arguments.output, arguments.model);
  const Model model = load_model(arguments.model);
  Context context(arguments.parameters.threads, observer_for_output(arguments, terminal));
  const Predictor predictor(model);
  write(*predictor.predictions(open_data(arguments, context), arguments.keep), arguments.output,
        context);
  terminal.clear_progress();
}

void run_convert(const Arguments& arguments, Terminal& terminal) {
  refuse_to_overwrite(arguments.output, arguments.data);
  Context context(arguments.parameters.threads, observer_for_output(arguments, terminal));
  const Dataset data = open_data(arguments, context);
  if (arguments.formula.empty()) {
    write(data.source(), arguments.output, context);
  } else {
    Encoder encoder = fit_encoder(data, arguments.formula, arguments.encoder_options, context);
    write(encoded(std::move(encoder), data).source(), arguments.output, context);
  }
  terminal.clear_progress();
}

void run_prepare(const Arguments& arguments, Terminal& terminal) {
  Context context(arguments.parameters.threads, terminal.observer(), arguments.parameters.memory);
  const Store store(arguments.parameters.store);
  terminal.print(report(store.prepare(open_data(arguments, context), arguments.formula,
                                      arguments.prepare_options, context),
                        arguments.json));
}

void run_store(const Arguments& arguments, Terminal& terminal) {
  const Store store(arguments.parameters.store);
  if (arguments.store_action == "prune") {
    terminal.print(report(store.prune(arguments.older_than_days), arguments.json));
    return;
  }
  Context context(0, terminal.observer());
  const bool verifies = arguments.store_action == "verify";
  const std::vector<Store::Status> entries = store.list(verifies, context);
  terminal.print(report(entries, arguments.json));
  const auto damaged = std::ranges::count_if(
      entries, [](const Store::Status& entry) { return !entry.problem.empty(); });
  if (verifies && damaged > 0)
    fail(ErrorKind::data, "{} of the entries {} damaged; prune removes them", damaged,
         damaged == 1 ? "is" : "are");
}

void run_inspect(const Arguments& arguments, Terminal& terminal) {
  if (is_model_file(arguments.data)) {
    terminal.print(report(load_model(arguments.data), arguments.json));
    return;
  }
  Context context(arguments.parameters.threads, terminal.observer());
  const Dataset data = open_data(arguments, context);
  terminal.print(report(summarise(data, context), arguments.json));
}

}  // namespace hedgerow::cli
