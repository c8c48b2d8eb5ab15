// exp and log from basic arithmetic alone, within two units in the last place. The C library's
// differ in the last bit between versions and processors, and these values end up in models.
#pragma once

namespace hedgerow::portable {

double exp(double x);
double log(double x);

// 1 / (1 + e^-x)
double sigmoid(double x);

// log(1 + e^x)
double softplus(double x);

}  // namespace hedgerow::portable
