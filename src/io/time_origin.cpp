#include "io/time_origin.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include "hitweave/kernel/stream_place.hpp"

namespace hitweave::io {
namespace {

std::int64_t origin_for(std::span<const std::int64_t> stamps) {
  constexpr std::size_t kFirstStamps = 1025;
  constexpr std::int64_t kSecond = 1'000'000'000;
  const auto some = stamps.first(std::min(stamps.size(), kFirstStamps));
  std::vector<std::int64_t> sorted(some.begin(), some.end());
  std::ranges::sort(sorted);
  const std::int64_t median = sorted[sorted.size() / 2];
  if (std::abs(static_cast<double>(median)) <= compute::kLongestTimeNs / 2) return 0;
  const std::int64_t seconds = median / kSecond + (median % kSecond > kSecond / 2 ? 1 : 0);
  return std::min(seconds, INT64_MAX / kSecond) * kSecond;
}

}  // namespace

std::shared_ptr<const Column> TimeOrigin::converted(const ColumnView& stamps) {
  if (stamps.type != Type::int64) {
    if (stamps.size == 0) return nullptr;
    if (ns() != 0) throw InputError("this stream began with stamps in 64-bit integers, and must go on with them");
    origin_ = 0;
    return nullptr;
  }
  const std::span whole(static_cast<const std::int64_t*>(stamps.data), stamps.size);
  if (!origin_ && !whole.empty()) origin_ = origin_for(whole);
  auto times = std::make_shared<Column>("time_ns", Type::float64, memory_);
  times->resize(whole.size());
  std::ranges::transform(whole, times->values<double>().begin(), [origin = ns()](std::int64_t stamp) {
    std::int64_t since = 0;
    return __builtin_sub_overflow(stamp, origin, &since) ? HUGE_VAL : static_cast<double>(since);
  });
  return times;
}

}  // namespace hitweave::io
