// hazards/write_hazards.h: finds the puts that a delete hides, or would hide on a real cluster.
//
// Whether a marker hides a put is asked of storage::Visibility. The rest only finds the markers
// worth asking about, and for most writes there is none.
#pragma once

#include <chrono>
#include <cstdint>
#include <span>

#include "hazards/hazard_log.h"
#include "region/writer.h"

namespace hblite::hazards {

// For one atomic write. Make it before the write waits for anything.
class WriteWatch final : public region::WriteObserver {
 public:
  WriteWatch(HazardLog& log, region::Services& services)
      : log_(log), services_(services), arrived_(services.options.clock->Monotonic()) {}

  void Written(region::Region& region, std::span<const Mutation* const> mutations,
               const region::Edit& edit, std::int64_t now) const override;

 private:
  HazardLog& log_;
  region::Services& services_;
  const std::chrono::nanoseconds arrived_;
};

}  // namespace hblite::hazards
