#include "hedgerow/boost/parameters.h"

namespace hedgerow {

std::vector<Option> Parameters::options() {
  return {
      {.name = "objective",
       .target = &objective,
       .help = "The loss: logistic for a label of two values, squared_error for other numbers",
       .choices = {"logistic", "squared_error"}},
      {"positive_class", &positive_class,
       "The class whose probability is predicted; by default the second in sorted order"},
      {"trees", &trees, "The number of boosting rounds", 0, 1e7},
      {"learning_rate", &learning_rate, "The share of each tree's Newton step that is taken", 1e-9,
       10},
      {"max_depth", &max_depth, "The depth limit. Alone, every node splits down to it", 1, 1e6},
      {"max_leaves", &max_leaves,
       "The leaf limit: the best splits are made first. 31 if neither limit is set", 2, 1e8},
      {"min_leaf_rows", &min_leaf_rows,
       "The fewest rows in a leaf, judged from its share of the parent's hessian", 1},
      {"min_leaf_hessian", &min_leaf_hessian, "The least sum of hessians in a leaf", 0},
      {"min_gain", &min_gain, "The gain that a split must exceed", 0},
      {"l1", &l1, "The L1 penalty on leaf values", 0, 1e50},
      {"l2", &l2, "The L2 penalty on leaf values", 0, 1e50},
      {"max_bins", &max_bins,
       "The most bins for a numeric feature, besides the one for missing values", 2, 65535},
      {"categorical", &categorical, "Numeric columns to treat as categories"},
      {.name = "categorical_splits",
       .target = &categorical_splits,
       .help = "one_hot: one level against the rest; set: any subset of levels; auto: whichever "
               "gains more",
       .choices = {"auto", "one_hot", "set"}},
      {"weight", &weight, "A column of row weights"},
      {"valid", &valid, "Validation rows: a fraction, a true/false column, or other data"},
      {"early_stopping", &early_stopping,
       "Stop after this many rounds without a better metric, and keep the best round. Holds out a "
       "tenth of the rows if valid is unset",
       1},
      {.name = "metric",
       .target = &metric,
       .help = "The validation metric; by default the objective's loss",
       .choices = {"auc", "log_loss", "rmse"}},
      {"seed", &seed, "Chooses which rows a validation fraction takes"},
      {"threads", &threads,
       "The number of threads, or 0 for all available. It never changes the model", 0},
      {"memory", &memory,
       "A budget such as 2GB, past which rows stream from disk; by default, all that the process "
       "may use. It never changes the model"},
      {"store", &store, "A folder or URL in which the run is kept"},
      {"run", &run,
       "A name under which to save checkpoints and a metric log, and from which to resume"},
      {"checkpoint_seconds", &checkpoint_seconds, "The time between a run's checkpoints", 0},
  };
}

}  // namespace hedgerow
