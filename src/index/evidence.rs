//! What the tools keep besides managers: their settings, stored revisions, and what they derive from those. Also the
//! stored reports, which keep a deleted manager's identity known.

use std::sync::Arc;

use super::{Dependency, EvidenceChanges, Index};
use crate::model::{ClusterKind, NewSummary, ObjectId, Revision, RevisionStatus, Spec, Subject, Summaries, ToolConfig};

/// Each store's latest revision of a manager, unless that says that the manager was uninstalled.
pub fn live_revisions<'a>(revisions: &[&'a Revision]) -> impl Iterator<Item = &'a Revision> {
    let by_store = revisions.chunk_by(|a, b| a.manager == b.manager && a.store == b.store);
    by_store
        .filter_map(|revisions| revisions.last().copied())
        .filter(|latest| latest.status != RevisionStatus::Uninstalled)
}

impl Index {
    pub fn take_evidence_changes(&mut self) -> EvidenceChanges {
        std::mem::take(&mut self.evidence.changes)
    }

    /// Every tool's settings objects, in order.
    pub fn configs(&self) -> impl Iterator<Item = (&ObjectId, &ToolConfig)> {
        self.evidence.configs.iter().map(|(id, (config, _))| (id, config))
    }

    pub(super) fn set_config(&mut self, id: &ObjectId, config: Option<ToolConfig>) {
        let old = match config.clone() {
            Some(config) => self.evidence.configs.insert(id.clone(), (config, false)),
            None => self.evidence.configs.remove(id),
        };
        if old.map(|(old, _)| old) != config {
            self.configs_changed();
        }
    }

    pub(super) fn configs_changed(&mut self) {
        self.evidence.changes.is_any = true;
        self.work.dirty.tool_settings = true;
    }

    /// Stores what a tool has derived from its evidence, for its rules to read.
    pub fn set_summary(&mut self, summary: NewSummary) {
        match summary {
            NewSummary::Installations(new) if new != self.evidence.summaries.installations => {
                self.evidence.summaries.installations = new;
                self.notify(Dependency::Installations);
                self.work.dirty.tool_settings = true;
            }
            NewSummary::UnknownHooks(new) if new != self.evidence.summaries.unknown_hooks => {
                self.evidence.summaries.unknown_hooks = new;
                self.notify(Dependency::UnknownHooks);
            }
            _ => {}
        }
    }

    pub fn summaries(&self) -> &Summaries {
        &self.evidence.summaries
    }

    /// `None` if the object is of a kind that has none, doesn't exist, or wasn't read.
    pub fn spec(&self, id: &ObjectId) -> Option<&Spec> {
        self.objects.specs.get(id).map(|spec| &**spec)
    }

    pub(super) fn set_spec(&mut self, id: &ObjectId, spec: Option<Box<Spec>>) {
        if self.spec(id) == spec.as_deref() {
            return;
        }
        self.work.dirty.add_object(id);
        let tells_version = |spec: Option<&Spec>| matches!(spec, Some(Spec::StatefulSet(set)) if set.version.is_some());
        self.evidence.changes.is_any |= tells_version(self.spec(id)) || tells_version(spec.as_deref());
        match spec {
            Some(spec) => self.objects.specs.insert(id.clone(), spec),
            None => self.objects.specs.remove(id),
        };
    }

    pub(super) fn set_revision(&mut self, object: &ObjectId, revision: Option<Revision>) {
        if self.revision_in(object) == revision.as_ref() {
            return;
        }
        if revision.is_none() {
            self.forget_contents(object);
        }
        let new = revision.map(|revision| Arc::new(Revision { object: object.clone(), ..revision }));
        let old = match &new {
            Some(new) => self.storage.revision_in.insert(object.clone(), new.clone()),
            None => self.storage.revision_in.remove(object),
        };
        for (revision, linked) in [(old, false), (new, true)] {
            let Some(revision) = revision else { continue };
            for key in self.storage_changed(&revision.manager) {
                self.storage.revisions.set(key, revision.clone(), linked);
            }
        }
        self.enqueue(object);
    }

    /// Announces a change of a stored manager, and gives the two keys under which it is found.
    pub(super) fn storage_changed(&mut self, stored: &ObjectId) -> [ObjectId; 2] {
        self.work.dirty.subjects.insert(stored.clone());
        self.work.dirty.add_object(stored);
        self.evidence.changes.stored.insert(stored.clone());
        let keys = [stored.clone(), stored.in_namespace("")];
        for key in keys.iter() {
            self.notify(Dependency::Storage(key.clone()));
        }
        keys
    }

    /// A stored manager's revisions, in order; without a namespace, those of every one of that name.
    pub fn revisions(&self, stored: &ObjectId) -> Vec<&Revision> {
        self.storage.revisions.get(stored).map(|revision| &**revision).collect()
    }

    /// Every stored manager that has a revision, in order.
    pub fn stored_managers(&self) -> impl Iterator<Item = &ObjectId> {
        let mut last = None;
        let each_once = self.storage.revisions.keys().filter(move |&key| last.replace(key) != Some(key));
        each_once.filter(|manager| !manager.namespace().is_empty())
    }

    /// The revision that an object stores.
    pub fn revision_in(&self, object: &ObjectId) -> Option<&Revision> {
        self.storage.revision_in.get(object).map(|revision| &**revision)
    }

    /// Whether a stored manager has a revision, and wasn't uninstalled.
    pub fn is_installed(&self, stored: &ObjectId) -> bool {
        live_revisions(&self.revisions(stored)).next().is_some()
    }

    pub fn manager_exists(&self, manager: &ObjectId) -> bool {
        self.manager(manager).is_some() || self.is_installed(manager)
    }

    /// The manager whose storage this is.
    pub fn storage_owner(&self, stored: &ObjectId) -> Option<&ObjectId> {
        let stores_here = |owner: &&ObjectId| {
            let storage = self.manager(owner).and_then(|record| record.state().storage.as_ref());
            stored.namespace().is_empty() || storage.is_some_and(|storage| storage.stored_as == *stored)
        };
        self.storage.owners.get(stored).find(stores_here)
    }

    /// Notes whether a subject has a report. A claim doesn't always say where its manager lived; the report does.
    pub fn set_reported(&mut self, subject: &Subject, has_report: bool) {
        let key = ClusterKind::local(subject.kind()).id("", subject.name());
        if self.evidence.reported.set(key.clone(), subject.clone(), has_report) {
            self.notify(Dependency::Reported(key));
        }
    }
}
