//! What stored revisions hold. A tool says which it wants, and a source reads those.

use super::Index;
use crate::model::{Contents, ObjectId, Uid};

impl Index {
    /// `None` until it is read, and `Some(None)` if it doesn't decode.
    pub fn contents(&self, object: &ObjectId) -> Option<Option<&Contents>> {
        self.storage.contents.get(object).map(Option::as_ref)
    }

    /// Takes the content of an object, unless that has gone or been replaced since.
    pub fn set_contents(&mut self, object: &ObjectId, uid: &Uid, contents: Option<Contents>) {
        let is_same = self.facts(object).is_some_and(|facts| facts.uid.may_be(uid));
        let Some(stored) = self.revision_in(object).map(|revision| revision.manager.clone()) else { return };
        if is_same {
            self.forget_contents(object);
            self.link_hooks(object, contents.as_ref(), true);
            self.storage.contents.insert(object.clone(), contents);
            self.work.dirty.add_object(&stored);
            self.evidence.changes.stored.insert(stored);
        }
    }

    pub fn forget_contents(&mut self, object: &ObjectId) {
        self.storage.wanted.remove(object);
        if let Some(contents) = self.storage.contents.remove(object) {
            self.link_hooks(object, contents.as_ref(), false);
        }
    }

    /// Follows an object that went or was made anew.
    pub(super) fn outdate_contents(&mut self, object: &ObjectId) {
        if let Some(stored) = self.revision_in(object).map(|revision| revision.manager.clone()) {
            self.forget_contents(object);
            self.evidence.changes.stored.insert(stored);
        }
    }

    fn link_hooks(&mut self, object: &ObjectId, contents: Option<&Contents>, linked: bool) {
        for hook in contents.iter().flat_map(|contents| &contents.hooks) {
            self.storage.hooks.set(hook.clone(), object.clone(), linked);
            self.enqueue(hook);
        }
    }

    /// Whether a revision that was read names this object as a hook.
    pub fn is_stored_hook(&self, id: &ObjectId) -> bool {
        // A hook of a custom kind is filed under its release's namespace even if the kind turns out to have none.
        let is_namesake = |hook: &ObjectId| hook.at() == id.at() && hook.name() == id.name();
        self.storage.hooks.get(id).next().is_some()
            || id.namespace().is_empty() && self.storage.hooks.keys().any(is_namesake)
    }

    pub fn want_contents(&mut self, object: &ObjectId) {
        if !self.storage.contents.contains_key(object) {
            self.storage.wanted.insert(object.clone());
        }
    }

    /// The objects whose content is wanted and not read yet, each with its UID.
    pub fn wanted_contents(&self) -> impl Iterator<Item = (&ObjectId, &Uid)> {
        self.storage.wanted.iter().filter_map(|id| Some((id, &self.facts(id)?.uid)))
    }

    /// The objects whose content is wanted and not known, read or not.
    pub fn unknown_contents(&self) -> impl Iterator<Item = &ObjectId> {
        let undecodable = self.storage.contents.iter().filter(|(_, contents)| contents.is_none());
        self.storage.wanted.iter().chain(undecodable.map(|(id, _)| id))
    }

    /// Has one stored manager's revisions read, whatever the settings say.
    pub fn request_contents(&mut self, stored: &ObjectId) {
        self.evidence.changes.stored.insert(stored.clone());
        self.storage.requested.insert(stored.clone());
    }

    pub fn has_requests(&self) -> bool {
        !self.storage.requested.is_empty()
    }

    pub fn is_requested(&self, stored: &ObjectId) -> bool {
        self.storage.requested.contains(stored)
    }
}
