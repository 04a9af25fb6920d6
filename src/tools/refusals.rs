//! The updates that the API server refuses as invalid. A manager that is told to force deletes the object instead.

use super::{data::claims_under, is_data_kind, renderer_of};
use crate::{
    index::Index,
    model::{ObjectId, kinds},
};

/// Of the objects that hold data or may own some, whether some edit of it would be refused.
pub fn may_ever_be_refused(index: &Index, id: &ObjectId) -> bool {
    [&*kinds::VOLUME_CLAIM, &*kinds::VOLUME, &*kinds::STATEFUL_SET].contains(&id.kind()) || has_unknown_rules(index, id)
}

/// An operator's webhook or schema may refuse any edit. That is worth a doubt only where data is at stake.
fn has_unknown_rules(index: &Index, id: &ObjectId) -> bool {
    let is_an_operators = id.kind().group().contains('.') && renderer_of(id.kind()).is_none();
    is_an_operators && (is_data_kind(&index.settings, id.kind()) || !claims_under(index, id).is_empty())
}
