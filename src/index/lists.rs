//! Managers and their lists: aligning entries to their kinds' scopes, and linking them to nodes.

use super::{Dependency, Index, node::ListingManagers};
use crate::model::{Entry, EntryFlags, HUB, Manager, ManagerState, ObjectId, builtin};

pub struct ManagerRecord {
    pub recorded: Manager,
    /// Only if alignment changed anything.
    aligned: Option<Box<[Entry]>>,
    /// The resourceVersion at which it was last read.
    pub version: Box<str>,
}

impl ManagerRecord {
    pub fn state(&self) -> &ManagerState {
        &self.recorded.state
    }

    /// Aligned, sorted and without duplicates.
    pub fn entries(&self) -> &[Entry] {
        self.aligned.as_deref().unwrap_or(&self.recorded.entries)
    }

    /// Whether its entries name objects of a cluster that is read.
    pub fn is_checked(&self) -> bool {
        self.state().target.as_ref().is_some_and(|target| *target != *HUB)
    }
}

impl Index {
    pub fn manager(&self, id: &ObjectId) -> Option<&ManagerRecord> {
        self.managers.get(id)
    }

    pub fn managers(&self) -> impl Iterator<Item = (&ObjectId, &ManagerRecord)> {
        self.managers.iter()
    }

    /// The managers of this kind and name in every namespace. `named` has none itself.
    pub fn managers_named(&self, named: &ObjectId) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.managers_by_name.get(named)
    }

    /// The managers that list an object, in order.
    pub fn listers(&self, id: &ObjectId) -> impl Iterator<Item = (&ObjectId, EntryFlags)> + use<'_> {
        self.node(id).into_iter().flat_map(|node| node.listers.iter())
    }

    /// The HelmRelease that owns a release.
    pub fn release_owner(&self, release: &ObjectId) -> Option<&ObjectId> {
        self.release_owners.get(release).next()
    }

    pub(super) fn set_manager(&mut self, id: &ObjectId, manager: Option<Manager>) {
        if self.managers.get(id).map(|record| &record.recorded) != manager.as_ref() {
            self.replace_manager(id, manager);
        }
    }

    /// Aligns a manager's entries again, after something that alignment reads has changed.
    pub(super) fn realign(&mut self, id: &ObjectId) {
        let recorded = self.managers.get(id).map(|record| record.recorded.clone());
        self.replace_manager(id, recorded);
    }

    /// Realigns the Flux lists whose entry `parsed` may now mean another object.
    pub(super) fn realign_lossy(&mut self, parsed: &ObjectId, changed: &ObjectId) {
        let spellings = [parsed, changed].into_iter().chain(self.misread.get(parsed));
        let listers = spellings.flat_map(|id| self.listers(id));
        let lossy = listers.filter(|(_, flags)| flags.contains(EntryFlags::LOSSY_NAME));
        let managers: Vec<_> = lossy.map(|(manager, _)| manager.clone()).collect();
        managers.iter().for_each(|manager| self.realign(manager));
    }

    fn replace_manager(&mut self, id: &ObjectId, manager: Option<Manager>) {
        let old = self.managers.remove(id);
        let new =
            manager.map(|recorded| ManagerRecord { aligned: self.align(&recorded), recorded, version: Box::default() });
        let same_state = old.as_ref().map(ManagerRecord::state) == new.as_ref().map(ManagerRecord::state);
        let (before, after) = (linked_entries(old.as_ref()), linked_entries(new.as_ref()));
        for entry in before.iter().filter(|entry| after.binary_search_by(|e| e.id.cmp(&entry.id)).is_err()) {
            self.node_or_new(&entry.id).1.listers.set(id, None);
            self.enqueue(&entry.id);
        }
        let mut spare = ListingManagers::default();
        for entry in after.iter().filter(|entry| !same_state || before.binary_search(entry).is_err()) {
            let listers = &mut self.node_or_new(&entry.id).1.listers;
            listers.set(id, Some(entry.flags));
            listers.share(&mut spare);
            self.enqueue(&entry.id);
        }
        if !same_state {
            self.link_state(id, old.as_ref().map(ManagerRecord::state), new.as_ref().map(ManagerRecord::state));
        }
        if let Some(mut record) = new {
            for entry in record.recorded.entries.iter_mut().chain(record.aligned.iter_mut().flatten()) {
                if let Some((shared, _)) = self.nodes.get(entry.id.at()).and_then(|n| n.get_key_value(&entry.id)) {
                    entry.id = shared.clone();
                }
            }
            self.managers.insert(id.clone(), record);
        }
        self.dirty.subjects.insert(id.clone());
    }

    fn link_state(&mut self, id: &ObjectId, old: Option<&ManagerState>, new: Option<&ManagerState>) {
        let named = id.in_namespace("");
        self.managers_by_name.set(named.clone(), id.clone(), new.is_some());
        self.notify(Dependency::Named(named));
        self.notify(Dependency::Object(id.clone()));
        for (state, linked) in [(old, false), (new, true)] {
            for release in state.iter().flat_map(|state| &state.releases) {
                for key in self.release_changed(release) {
                    self.release_owners.set(key, id.clone(), linked);
                }
            }
        }
        let namespace = |state: Option<&ManagerState>| state.and_then(|state| state.controller_namespace.clone());
        self.move_to_installation(id.cluster(), namespace(old), namespace(new));
    }

    fn align(&self, manager: &Manager) -> Option<Box<[Entry]>> {
        // Of a cluster that isn't read, only the built-in kinds are known.
        let catalog = manager.state.target.as_ref().map_or(builtin::catalog(), |target| self.catalog(target));
        let mut aligned = Vec::with_capacity(manager.entries.len());
        for of_one_kind in manager.entries.chunk_by(|a, b| a.id.kind() == b.id.kind()) {
            let namespaced = catalog.is_namespaced(of_one_kind[0].id.kind());
            for Entry { id, flags } in of_one_kind {
                let id = match (namespaced, id.namespace().is_empty()) {
                    (Some(true), true) => id.in_namespace(&manager.state.default_namespace),
                    (Some(false), false) => id.in_namespace(""),
                    _ => id.clone(),
                };
                let lossy = flags.contains(EntryFlags::LOSSY_NAME) && manager.state.target.is_some();
                let mut meant: Vec<_> = if lossy { self.misread.get(&id).cloned().collect() } else { Vec::new() };
                if !meant.is_empty() && self.facts(&id).is_some() {
                    meant.push(id.clone());
                }
                let as_parsed = meant.is_empty().then_some(id);
                aligned.extend(meant.into_iter().chain(as_parsed).map(|id| Entry { id, flags: *flags }));
            }
        }
        // Of two entries for one object the one with fewer flags stays: a rendered one outranks a prunable one.
        aligned.sort();
        aligned.dedup_by(|a, b| a.id == b.id);
        (*aligned != *manager.entries).then(|| aligned.into())
    }
}

fn linked_entries(record: Option<&ManagerRecord>) -> &[Entry] {
    record.filter(|record| record.is_checked()).map_or(&[], ManagerRecord::entries)
}
