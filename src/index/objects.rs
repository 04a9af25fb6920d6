//! Live objects: adding, changing and removing them, and the links that follow from their facts.

use super::{
    Dependency, Index,
    node::{Nodes, uid_key},
    state::enqueue,
};
use crate::model::{ClusterKind, Facts, Kind, Marks, Name, ObjectId, Observation, WatchKey, kinds, text::printable};

impl Index {
    pub fn apply(&mut self, seen: Observation) {
        let Observation { id, facts, manager, spec, version, origin, created, revision, misread_as, config } = seen;
        if config.is_some() {
            return self.set_config(&id, config);
        }
        let (id, node) = self.node_or_new(&id);
        node.unseen = false;
        if node.facts.as_ref() != Some(&facts) {
            let old = node.facts.replace(facts.clone());
            self.relink(&id, old.as_ref(), Some(&facts));
            if old.is_none() {
                self.set_misread(&id, misread_as);
            }
        }
        self.set_spec(&id, spec);
        self.set_revision(&id, revision.map(|revision| *revision));
        if self.objects.keeps_creation_times
            && let Some(node) = self.objects.nodes.get_mut(id.at()).and_then(|nodes| nodes.get_mut(&id))
        {
            node.created = created;
        }
        if let Some(manager) = manager {
            self.set_manager(&id, Some(*manager));
            self.lists.departed.remove(&id);
            self.lists.origins.extend(origin.map(|origin| (id.clone(), *origin)));
            self.lists.managers.entry(id.clone()).and_modify(|record| record.version = version);
        }
    }

    /// Takes an object as it was when it was deleted.
    pub fn delete(&mut self, last: &Observation) {
        if last.config.is_some() { self.set_config(&last.id, None) } else { self.remove(&last.id) }
    }

    pub fn remove(&mut self, id: &ObjectId) {
        let node = self.objects.nodes.get_mut(id.at()).and_then(|nodes| nodes.get_mut(id));
        let Some(old) = node.and_then(|node| node.facts.take()) else { return };
        self.relink(id, Some(&old), None);
        if let Some(record) = self.lists.managers.get(id) {
            self.lists
                .departed
                .insert(id.clone(), (record.state().clone(), self.lists.origins.remove(id).unwrap_or_default()));
        }
        self.set_manager(id, None);
        self.set_spec(id, None);
        self.set_revision(id, None);
        self.set_misread(id, None);
    }

    /// Follows an object that came or went, for the sake of lists that spell several names alike.
    fn set_misread(&mut self, id: &ObjectId, misread_as: Option<ObjectId>) {
        let is_new = misread_as.is_some();
        self.spellings.misread_as.extend(misread_as.clone().map(|other| (id.clone(), other)));
        if let Some(other) = misread_as.or_else(|| self.spellings.misread_as.remove(id)) {
            self.spellings.misread.set(other.clone(), id.clone(), is_new);
            self.realign_lossy(&other, id);
        } else if self.spellings.misread.get(id).next().is_some() {
            self.realign_lossy(id, id);
        }
    }

    /// Starts a list. It updates objects in place, so it doubles nothing; the caller keeps the kind a gap meanwhile.
    pub fn begin_list(&mut self, WatchKey { at, name, .. }: &WatchKey) {
        if let Some(name) = name {
            let listed = self.evidence.configs.iter_mut().filter(|(id, _)| id.at() == at && id.name() == &**name);
            for (_, (_, unseen)) in listed {
                *unseen = true;
            }
            return;
        }
        for (_, node) in self.objects.nodes.get_mut(at).into_iter().flat_map(Nodes::iter_mut) {
            node.unseen = true;
        }
    }

    /// Removes the objects that the list didn't hold.
    pub fn finish_list(&mut self, WatchKey { at, name, .. }: &WatchKey) {
        if let Some(name) = name {
            let gone = self
                .evidence
                .configs
                .extract_if(.., |id, (_, unseen)| *unseen && id.at() == at && id.name() == &**name);
            if gone.count() > 0 {
                self.configs_changed();
            }
            return;
        }
        let nodes = self.objects.nodes.get(at).into_iter().flat_map(Nodes::iter);
        let gone: Vec<_> = nodes.filter(|(_, n)| n.unseen && n.facts.is_some()).map(|(id, _)| id.clone()).collect();
        for id in gone.iter() {
            self.remove(id);
        }
    }

    fn relink(&mut self, id: &ObjectId, old: Option<&Facts>, new: Option<&Facts>) {
        self.objects.live = self.objects.live + usize::from(new.is_some()) - usize::from(old.is_some());
        self.enqueue_spellings(id);
        self.notify(Dependency::Object(id.clone()));
        let replaced = old.map(|facts| &facts.uid) != new.map(|facts| &facts.uid);
        if replaced {
            self.outdate_contents(id);
        }
        for (facts, linked) in [(old, false), (new, true)] {
            let Some(facts) = facts else { continue };
            for uid in facts.owners().iter().filter_map(|owner| owner.uid.known()) {
                self.objects.dependents.set(uid_key(uid), id.clone(), linked);
            }
            if replaced && let Some(uid) = facts.uid.known() {
                self.link_twins(id, facts, linked);
                for dependent in self.objects.dependents.get(&uid_key(uid)) {
                    enqueue(&mut self.objects.nodes, &mut self.work.queue, dependent);
                }
            }
        }
        self.evidence.changes.is_any |= self.interests.evidence.contains(id.kind());
        if self.lists.managers.contains_key(id) {
            self.work.dirty.subjects.insert(id.clone());
        }
        let [was, is] = [old, new].map(|facts| facts.and_then(|facts| facts.stamps.mistaken_ignore()));
        if let Some(value) = is
            && was != is
        {
            tracing::warn!("the ignore annotation of {id} holds `{}`, which is no type of finding", printable(value));
        }
        let ignored = |facts: Option<&Facts>| facts.map(|facts| facts.stamps.ignored()).unwrap_or_default();
        if *id.kind() == *kinds::NAMESPACE {
            self.work.dirty.namespaces.insert(id.name().into());
            self.work.dirty.everything |= ignored(old) != ignored(new);
        } else if ignored(old) != ignored(new) {
            // A manager's annotation also silences what is said of its members elsewhere.
            self.work.dirty.everything |= self.lists.managers.contains_key(id);
        }
        if !self.settings.ignore.is_empty() || ignored(old) != ignored(new) {
            let listers: Vec<_> = self.listers(id).map(|(manager, _)| manager.clone()).collect();
            for manager in listers {
                self.work.dirty.partly.entry(manager).or_default().insert(id.clone());
            }
        }
    }

    pub fn facts(&self, id: &ObjectId) -> Option<&Facts> {
        self.node(id)?.facts.as_ref()
    }

    /// Only `scan` shows them, so the controller is spared them.
    pub fn keep_creation_times(&mut self) {
        self.objects.keeps_creation_times = true;
    }

    /// Seconds since 1970, or 0 if unknown.
    pub fn created(&self, id: &ObjectId) -> u32 {
        self.facts(id).and(self.node(id)).map_or(0, |node| node.created)
    }

    /// Whether the index already holds exactly what was observed.
    pub fn agrees_with(&self, seen: &Observation) -> bool {
        self.facts(&seen.id) == Some(&seen.facts)
            && self.spec(&seen.id) == seen.spec.as_deref()
            && self.revision_in(&seen.id) == seen.revision.as_deref()
            && self.observed_manager(&seen.id) == seen.manager.as_deref()
    }

    pub fn live_objects(&self) -> usize {
        self.objects.live
    }

    /// The live objects of a kind, in no order.
    pub fn objects(&self, at: &ClusterKind) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.objects
            .nodes
            .get(at)
            .into_iter()
            .flat_map(Nodes::iter)
            .filter(|(_, node)| node.facts.is_some())
            .map(|(id, _)| id)
    }

    /// Every live object, in no order.
    pub fn all_objects(&self) -> impl Iterator<Item = &ObjectId> {
        self.objects.nodes.values().flat_map(Nodes::iter).filter(|(_, node)| node.facts.is_some()).map(|(id, _)| id)
    }

    /// Nothing but its name could be read.
    pub fn is_undecoded(&self, id: &ObjectId) -> bool {
        self.facts(id).is_some_and(|facts| facts.is(Marks::OPAQUE))
    }

    pub fn is_terminating(&self, id: &ObjectId) -> bool {
        self.facts(id).is_some_and(|facts| facts.is(Marks::DELETING))
    }

    /// The same with their facts.
    pub fn all_facts(&self) -> impl Iterator<Item = (&ObjectId, &Facts)> {
        self.objects.nodes.values().flat_map(Nodes::iter).filter_map(|(id, node)| Some((id, node.facts.as_ref()?)))
    }

    /// The objects of a kind that are live or listed, in no order.
    pub fn identities(&self, at: &ClusterKind) -> impl Iterator<Item = &ObjectId> + use<'_> {
        self.objects.nodes.get(at).into_iter().flat_map(Nodes::iter).map(|(id, _)| id)
    }

    /// The kinds of which some object is live or listed.
    pub fn kinds(&self, cluster: &Name) -> impl Iterator<Item = &Kind> {
        self.objects.nodes.keys().filter(move |at| at.cluster == *cluster).map(|at| &at.kind)
    }

    /// How many objects of a kind are live or listed.
    pub fn population(&self, at: &ClusterKind) -> usize {
        self.objects.nodes.get(at).map_or(0, |nodes| nodes.len())
    }

    /// The objects with an owner reference to this one's UID, in order.
    pub fn dependents(&self, id: &ObjectId) -> impl Iterator<Item = &ObjectId> + use<'_> {
        let cluster = id.cluster().clone();
        let uid = self.facts(id).and_then(|facts| facts.uid.known());
        let candidates = uid.into_iter().flat_map(|uid| self.objects.dependents.get(&uid_key(uid)));
        let refers = move |facts: &Facts| facts.owners().iter().any(|owner| owner.uid.known() == uid);
        candidates.filter(move |other| *other.cluster() == cluster && self.facts(other).is_some_and(refers))
    }
}
