// A change to a view as plain data, mirroring the REST spec.
#pragma once

#include "kernel/metadata/updates.h"
#include "kernel/metadata/views/view_metadata.h"

namespace nunatak {

namespace update {
struct AddViewVersion {  // It takes the id of an equal one that the view has, or else a new id.
  ViewVersion version;   // Its schema_id may be kLastAdded.
};
struct SetCurrentViewVersion {
  int id = kLastAdded;
};
}  // namespace update

using ViewUpdate =
    std::variant<update::AssignUuid, update::UpgradeFormatVersion, update::SetLocation,
                 update::AddSchema, update::SetProperties, update::RemoveProperties,
                 update::AddViewVersion, update::SetCurrentViewVersion>;
using ViewUpdates = std::vector<ViewUpdate>;

// Pure. Throws kInvalidArgument if the result would not be a sound view.
ViewMetadata apply_view_updates(const ViewMetadata& base, const ViewUpdates& updates,
                                int64_t now_ms);

// What turns `base` into `next`, but for versions of `next` that are not current.
ViewUpdates updates_between(const ViewMetadata& base, const ViewMetadata& next);

}  // namespace nunatak
