//! Managers and their lists: aligning entries to their kinds' scopes, and linking them to nodes.

use super::{Dependency, Index, ManagerRecord, node::ListingManagers};
use crate::model::{Entry, EntryFlags, Manager, ManagerState, ObjectId, Origin, builtin};

impl Index {
    pub fn manager(&self, id: &ObjectId) -> Option<&ManagerRecord> {
        self.lists.managers.get(id)
    }

    pub fn managers(&self) -> impl Iterator<Item = (&ObjectId, &ManagerRecord)> {
        self.lists.managers.iter()
    }

    /// The managers of this kind and name in every namespace. `named` has none itself.
    pub fn managers_named(&self, named: &ObjectId) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.lists.by_name.get(named)
    }

    /// The managers that list an object, in order.
    pub fn listers(&self, id: &ObjectId) -> impl Iterator<Item = (&ObjectId, EntryFlags)> + use<'_> {
        self.node(id).into_iter().flat_map(|node| node.listers.iter())
    }

    /// Whether several managers list an object.
    pub fn is_shared(&self, id: &ObjectId) -> bool {
        self.listers(id).nth(1).is_some()
    }

    /// `None` if the manager doesn't list the object.
    pub fn entry_flags(&self, manager: &ObjectId, id: &ObjectId) -> Option<EntryFlags> {
        self.node(id)?.listers.get(manager)
    }

    /// A deleted manager as it last was.
    pub fn departed(&self, id: &ObjectId) -> Option<&(ManagerState, Origin)> {
        self.lists.departed.get(id)
    }

    /// A manager as its own object describes it.
    pub fn observed_manager(&self, id: &ObjectId) -> Option<&Manager> {
        self.lists.observed.get(id).or_else(|| Some(&self.lists.managers.get(id)?.recorded))
    }

    pub(super) fn set_manager(&mut self, id: &ObjectId, manager: Option<Manager>) {
        if self.observed_manager(id) != manager.as_ref() {
            self.lists.observed.remove(id);
            self.replace_manager(id, manager);
        }
    }

    /// Puts what a tool has derived from stored revisions in the place of a manager as it was observed, if it has an
    /// object at all. `None` takes that back.
    pub fn set_derived_manager(&mut self, id: &ObjectId, derived: Option<Manager>) {
        let has_object = self.interests.manager(id.kind()).is_some();
        let current = self.lists.managers.get(id).map(|record| &record.recorded);
        let new = match (derived, current) {
            (None, _) if has_object => {
                let Some(observed) = self.lists.observed.remove(id) else { return };
                Some(observed)
            }
            (Some(derived), Some(current)) if has_object => {
                self.lists.observed.entry(id.clone()).or_insert_with(|| current.clone());
                Some(derived)
            }
            (derived, _) => derived,
        };
        if current != new.as_ref() {
            self.replace_keeping_version(id, new);
        }
    }

    /// Aligns a manager's entries again, after something that alignment reads has changed.
    pub(super) fn realign(&mut self, id: &ObjectId) {
        if let Some(record) = self.lists.managers.get(id) {
            self.replace_keeping_version(id, Some(record.recorded.clone()));
        }
    }

    fn replace_keeping_version(&mut self, id: &ObjectId, manager: Option<Manager>) {
        let version = self.lists.managers.get(id).map(|record| record.version.clone()).unwrap_or_default();
        self.replace_manager(id, manager);
        self.lists.managers.entry(id.clone()).and_modify(|record| record.version = version);
    }

    /// Has the lists aligned again whose entry `parsed` may now mean another object. Every list that has such an entry
    /// lists `parsed` itself, `changed`, or the first of the other spellings.
    pub(super) fn realign_lossy(&mut self, parsed: &ObjectId, changed: &ObjectId) {
        let others = self.spellings.misread.get(parsed).filter(|other| *other != changed).take(1);
        let listers = [parsed, changed].into_iter().chain(others).flat_map(|id| self.listers(id));
        let lossy = listers.filter(|(_, flags)| flags.contains(EntryFlags::LOSSY_NAME));
        let managers: Vec<_> = lossy.map(|(manager, _)| manager.clone()).collect();
        self.lists.misaligned.extend(managers);
    }

    fn replace_manager(&mut self, id: &ObjectId, manager: Option<Manager>) {
        let old = self.lists.managers.remove(id);
        let new = manager.map(|recorded| {
            let aligned = self.align(&recorded);
            ManagerRecord::new(recorded, aligned)
        });
        let same_state = old.as_ref().map(ManagerRecord::state) == new.as_ref().map(ManagerRecord::state);
        let before = linked_entries(old.as_ref());
        let after = linked_entries(new.as_ref());
        for entry in before.iter().filter(|entry| after.binary_search_by(|e| e.id.cmp(&entry.id)).is_err()) {
            self.node_or_new(&entry.id).1.listers.set(id, None);
            self.enqueue_spellings(&entry.id);
        }
        let mut spare = ListingManagers::default();
        for entry in after.iter().filter(|entry| !same_state || before.binary_search(entry).is_err()) {
            let listers = &mut self.node_or_new(&entry.id).1.listers;
            listers.set(id, Some(entry.flags));
            listers.share(&mut spare);
            self.enqueue_spellings(&entry.id);
        }
        if !same_state {
            self.link_state(id, old.as_ref().map(ManagerRecord::state), new.as_ref().map(ManagerRecord::state));
        }
        if let Some(mut record) = new {
            for entry in record.recorded.entries.iter_mut().chain(record.aligned.iter_mut().flatten()) {
                if let Some((shared, _)) =
                    self.objects.nodes.get(entry.id.at()).and_then(|n| n.get_key_value(&entry.id))
                {
                    entry.id = shared.clone();
                }
            }
            self.lists.managers.insert(id.clone(), record);
        }
        self.work.dirty.subjects.insert(id.clone());
        self.work.dirty.add_object(id);
    }

    fn link_state(&mut self, id: &ObjectId, old: Option<&ManagerState>, new: Option<&ManagerState>) {
        let named = id.in_namespace("");
        self.lists.by_name.set(named.clone(), id.clone(), new.is_some());
        self.notify(Dependency::Named(named));
        self.notify(Dependency::Object(id.clone()));
        for (state, linked) in [(old, false), (new, true)] {
            let storage = state.and_then(|state| state.storage.as_ref());
            for stored in storage.iter().flat_map(|storage| [&storage.stored_as, &storage.stamped_as]) {
                for key in self.storage_changed(stored) {
                    self.storage.owners.set(key, id.clone(), linked);
                }
            }
        }
        self.evidence.changes.is_any = true;
    }

    fn align(&self, manager: &Manager) -> Option<Box<[Entry]>> {
        // Of a cluster that isn't read, only the built-in kinds are known.
        let catalog = manager.state.target.as_ref().map_or(builtin::catalog(), |target| self.catalog(target));
        let mut aligned = Vec::with_capacity(manager.entries.len());
        for of_one_kind in manager.entries.chunk_by(|a, b| a.id.kind() == b.id.kind()) {
            // The list of an alias may be filtered silently, so only the native kind can show that an object is absent.
            let kind = builtin::native(of_one_kind[0].id.kind());
            let namespaced = catalog.is_namespaced(kind);
            for Entry { id, flags } in of_one_kind {
                let id = &if kind == id.kind() { id.clone() } else { id.beside(kind, id.name()) };
                let id = match (namespaced, id.namespace().is_empty()) {
                    (Some(true), true) => id.in_namespace(&manager.state.default_namespace),
                    (Some(false), false) => id.in_namespace(""),
                    _ => id.clone(),
                };
                let lossy = flags.contains(EntryFlags::LOSSY_NAME) && manager.state.target.is_some();
                let mut meant: Vec<_> =
                    if lossy { self.spellings.misread.get(&id).cloned().collect() } else { Vec::new() };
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
