#include "client/cli/tensor/Compare.h"

#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cstring>

namespace kiln::cli {
namespace {

double meanFiniteMagnitude(const Tensor &tensor) {
  double mean = 0, count = 0;
  for (size_t i = 0; i < tensor.size(); ++i) {
    double magnitude = std::abs(tensor.type().element.load(tensor.at(i)));
    if (std::isfinite(magnitude))
      mean += (magnitude - mean) / ++count;
  }
  return mean;
}

bool isClose(double found, double expected, double relative, double absolute) {
  if (!std::isfinite(expected) || !std::isfinite(found))
    return found == expected || (std::isnan(found) && std::isnan(expected));
  return std::abs(found - expected) <= absolute + relative * std::abs(expected);
}

std::string indexOf(size_t position, const std::vector<int64_t> &shape) {
  std::vector<size_t> index(shape.size());
  for (size_t axis = shape.size(); axis-- > 0; position /= shape[axis])
    index[axis] = position % shape[axis];
  return absl::StrCat("[", absl::StrJoin(index, ", "), "]");
}

} // namespace

std::optional<std::string> describeMismatch(const Tensor &found,
                                            const Tensor &expected,
                                            const Tolerance &tolerance) {
  if (!found.type().accepts(expected.type()))
    return absl::StrCat("expected ", expected.type().name(), ", found ",
                        found.type().name());
  ElementType element = expected.type().element;
  double relative =
      tolerance.relative.value_or(element.bytes == 2 ? 1e-2 : 1e-4);
  double absolute = tolerance.absolute.value_or(
      element.isInexact() ? relative * meanFiniteMagnitude(expected) : 0);
  auto agrees = [&](size_t i) {
    if (!element.isInexact())
      return std::memcmp(found.at(i), expected.at(i), element.bytes) == 0;
    std::complex<double> got = element.load(found.at(i));
    std::complex<double> want = element.load(expected.at(i));
    return isClose(got.real(), want.real(), relative, absolute) &&
           isClose(got.imag(), want.imag(), relative, absolute);
  };

  size_t wrong = 0, first = 0;
  for (size_t i = 0; i < found.size(); ++i)
    if (!agrees(i) && wrong++ == 0)
      first = i;
  if (wrong == 0)
    return std::nullopt;
  return absl::StrCat(wrong, " of ", found.size(), " elements differ; at ",
                      indexOf(first, found.type().shape), " expected ",
                      element.format(expected.at(first)), ", found ",
                      element.format(found.at(first)));
}

} // namespace kiln::cli
