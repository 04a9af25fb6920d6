//! What a tool's lists mean, and which of its marks keep an object.

use crate::{
    model::{Gap, Kind, ObjectId, Reason, Stamps},
    tools::claim::{Listing, Stamped},
};

pub trait ListRules {
    /// Whether an object is a hook to managers of this kind.
    fn is_hook(&self, kind: &Kind, stamps: &Stamps) -> bool;

    /// Whether an entry makes its object a member. `stamps` are those of the live object.
    fn is_member(&self, _entry: &Listing, _stamps: Option<&Stamps>) -> bool {
        true
    }

    /// Whether a manager's list leaves out such an object, so that its absence there means nothing.
    fn omits(&self, _object: &Stamped, _manager: &ObjectId) -> Result<bool, Gap> {
        Ok(false)
    }

    /// Why an object that was left behind is meant to stay, going by this tool's marks.
    fn keep_mark(&self, stamps: &Stamps) -> Option<Reason>;
}
