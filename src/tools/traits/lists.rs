//! What a tool's lists mean, and which of its marks keep an object.

use crate::{
    model::{Gap, Kind, ObjectId, Reason, Stamps},
    tools::claim::{Listing, Stamped},
};

pub trait ListRules {
    /// Whether an object is a hook to managers of this kind.
    fn is_hook(&self, kind: &Kind, stamps: &Stamps) -> bool;

    /// Whether a hook that claims a deleted manager of this kind is an orphan.
    fn leaves_hooks_behind(&self, _kind: &Kind) -> bool {
        true
    }

    /// Whether a hook that claims no manager is surely wanted by none.
    fn is_stray_hook(&self, _object: &Stamped) -> bool {
        false
    }

    /// Whether an entry makes its object a member. `stamps` are those of the live object.
    fn is_member(&self, _entry: &Listing, _stamps: Option<&Stamps>) -> bool {
        true
    }

    /// Whether a member's entry says that the manager applies it, and so competes with `all` the others that do.
    fn contests(&self, _entry: &Listing, _stamps: Option<&Stamps>, _all: &[Listing]) -> bool {
        true
    }

    /// Whether a manager's list leaves out such an object, so that its absence there means nothing.
    fn omits(&self, _object: &Stamped, _manager: &ObjectId) -> Result<bool, Gap> {
        Ok(false)
    }

    /// Why an object that was left behind is meant to stay, going by this tool's marks.
    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason>;

    /// Whether an entry that awaits pruning will be spared.
    fn survives_pruning(&self, _object: &Stamped, _entry: &Listing) -> bool {
        false
    }
}
