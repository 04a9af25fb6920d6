//! A request to delete one object.

use crate::model::{Marks, Observation, Propagation, Settings};

#[derive(Clone)]
pub struct Attempt {
    /// As the API server holds it now, which may be newer than the index.
    pub object: Observation,
    /// It is annotated with its own UID.
    pub is_allowed: bool,
    /// It is a volume whose claim has gone.
    pub is_released: bool,
    pub requested_propagation: Option<Propagation>,
    pub user: String,
    pub groups: Vec<String>,
}

impl Attempt {
    /// Whether it goes through whatever else the cluster holds.
    pub fn needs_no_ruling(&self, settings: &Settings) -> bool {
        let is_exempt = |name: &String| settings.guard.exempt.iter().any(|pattern| pattern.matches(name));
        self.is_allowed
            || self.is_released
            || self.object.facts.is(Marks::DELETING)
            || self.groups.iter().chain([&self.user]).any(is_exempt)
    }

    /// As the API server decides it: by the request, then by the object's finalizers, then by its kind.
    pub fn propagation(&self) -> Propagation {
        let has = |finalizer: &str| self.object.facts.stamps.finalizers.iter().any(|name| **name == *finalizer);
        let kind = self.object.id.kind();
        match self.requested_propagation {
            Some(requested) => requested,
            None if has("orphan") => Propagation::Orphan,
            None if has("foregroundDeletion") => Propagation::Foreground,
            None if kind.is("batch", "Job") || kind.is("", "ReplicationController") => Propagation::Orphan,
            None => Propagation::Background,
        }
    }

    /// Its name, if the user is one.
    pub(super) fn service_account(&self) -> Option<&str> {
        let (_namespace, name) = self.user.strip_prefix("system:serviceaccount:")?.split_once(':')?;
        Some(name)
    }
}
