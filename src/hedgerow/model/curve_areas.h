#pragma once

#include "hedgerow/model/metrics.h"

namespace hedgerow {

struct CurveAreas {
  double roc = 0;        // the chance that a positive row outscores a negative one; ties count half
  double precision = 0;  // at each positive row's score, on average
};

// Over all ranks' rows. No rank holds more than about its share of them.
CurveAreas curve_areas(const Outcomes& outcomes, Collective& collective);

}  // namespace hedgerow
