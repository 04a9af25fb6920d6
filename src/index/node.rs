//! One identity in the index: an object that is live, listed, or both.

use crate::model::{EntryFlags, Facts, ObjectId};

#[derive(Default)]
pub struct Node {
    pub facts: Option<Facts>,
    pub listers: Listers,
    pub cohort: Option<super::cohorts::CohortId>,
    /// The list in progress hasn't reached it yet.
    pub unseen: bool,
    /// It waits to be judged again.
    pub queued: bool,
}

/// The managers that list an object, sorted. Nearly always one, which takes no allocation.
#[derive(Default)]
pub enum Listers {
    #[default]
    None,
    One(ObjectId, EntryFlags),
    #[expect(clippy::box_collection, reason = "keeps every node 16 bytes smaller")]
    Many(Box<Vec<(ObjectId, EntryFlags)>>),
}

impl Listers {
    pub fn iter(&self) -> impl Iterator<Item = (&ObjectId, EntryFlags)> {
        let (one, many) = match self {
            Self::None => (None, &[][..]),
            Self::One(manager, flags) => (Some((manager, *flags)), &[][..]),
            Self::Many(many) => (None, &many[..]),
        };
        one.into_iter().chain(many.iter().map(|(manager, flags)| (manager, *flags)))
    }

    /// Adds or changes a manager's entry, or with `None` removes it.
    pub fn set(&mut self, manager: &ObjectId, flags: Option<EntryFlags>) {
        let mut all = match std::mem::take(self) {
            Self::None => Vec::new(),
            Self::One(manager, flags) => vec![(manager, flags)],
            Self::Many(many) => *many,
        };
        match (all.binary_search_by(|(known, _)| known.cmp(manager)), flags) {
            (Ok(position), Some(flags)) => all[position].1 = flags,
            (Ok(position), None) => drop(all.remove(position)),
            (Err(position), Some(flags)) => all.insert(position, (manager.clone(), flags)),
            (Err(_), None) => {}
        }
        *self = match &all[..] {
            [] => Self::None,
            [(manager, flags)] => Self::One(manager.clone(), *flags),
            _ => Self::Many(Box::new(all)),
        };
    }
}
