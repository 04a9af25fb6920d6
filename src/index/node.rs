//! One identity in the index: an object that is live, listed, or both.

use triomphe::Arc;

use crate::model::{EntryFlags, Facts, ObjectId};

#[derive(Default)]
pub struct Node {
    pub facts: Option<Facts>,
    pub listers: ListingManagers,
    pub group: Option<super::groups::GroupId>,
    /// The list in progress hasn't reached it yet.
    pub unseen: bool,
    /// It waits to be judged again.
    pub queued: bool,
}

/// The managers that list an object, sorted. Nearly always one, and then its members share the allocation.
#[derive(Default)]
pub struct ListingManagers(Option<Arc<Vec<(ObjectId, EntryFlags)>>>);

impl ListingManagers {
    pub fn iter(&self) -> impl Iterator<Item = (&ObjectId, EntryFlags)> {
        self.0.iter().flat_map(|all| all.iter()).map(|(manager, flags)| (manager, *flags))
    }

    /// Adds or changes a manager's entry, or with `None` removes it.
    pub fn set(&mut self, manager: &ObjectId, flags: Option<EntryFlags>) {
        let all = Arc::make_mut(self.0.get_or_insert_default());
        match (all.binary_search_by(|(known, _)| known.cmp(manager)), flags) {
            (Ok(position), Some(flags)) => all[position].1 = flags,
            (Ok(position), None) => drop(all.remove(position)),
            (Err(position), Some(flags)) => all.insert(position, (manager.clone(), flags)),
            (Err(_), None) => {}
        }
        self.0.take_if(|all| all.is_empty());
    }

    /// Takes the allocation of `spare` if that holds the same, and otherwise becomes the next spare.
    pub fn share(&mut self, spare: &mut Self) {
        match &self.0 {
            Some(all) if all.len() > 1 => {}
            own if *own == spare.0 => self.0 = spare.0.clone(),
            own => spare.0 = own.clone(),
        }
    }
}
