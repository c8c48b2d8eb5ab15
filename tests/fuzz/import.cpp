// What imports must also score, explain and export, or refuse to in good order.
#include <cmath>

#include "hedgerow/hedgerow.h"
#include "target.h"

void fuzz(std::string_view bytes) {
  using namespace hedgerow;
  Context context(1);
  const Model model = import_bytes(bytes, "the input", "label", context);
  if (model.inputs.size() > 100) return;

  const Column values = Column::from_reals(std::vector<double>{-1, 0, 1, 0.5, NAN, 1e300});
  const Dataset data = from_columns(std::vector(model.inputs.size(), values));
  Predictor(model).predict(data, context);
  Explainer(model).contributions(data, context);
  report_html(model, std::nullopt);
  for (const std::string& format : export_formats()) export_bytes(model, format, context);
}
