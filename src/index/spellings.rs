//! One UID is one object, under however many kinds a cluster serves it.

use super::{Index, node::uid_key};
use crate::model::{ClusterKind, Facts, ObjectId, builtin, kinds};

impl Index {
    /// Follows an object that came or went, linking it to the others that have its UID.
    pub(super) fn link_twins(&mut self, id: &ObjectId, facts: &Facts, is_live: bool) {
        let Some(uid) = facts.uid.known() else { return };
        let mut candidates: Vec<_> =
            self.spellings.custom_by_uid.get(&uid_key(uid)).chain(self.spellings.twins.get(id)).cloned().collect();
        // Built-in objects are too many to index by UID. Another view of one has its name and its kind's name, or
        // shows a Namespace.
        if builtin::is_namespaced(id.kind()).is_none() {
            self.spellings.custom_by_uid.set(uid_key(uid), id.clone(), is_live);
            let namesakes = builtin::catalog()
                .kinds
                .keys()
                .filter(|kind| kind.name() == id.kind().name() || **kind == *kinds::NAMESPACE);
            candidates.extend(namesakes.map(|kind| id.beside(kind, id.name())));
        }
        for other in candidates {
            let is_same = other.kind() != id.kind()
                && (other.cluster(), other.namespace()) == (id.cluster(), id.namespace())
                && self.facts(&other).is_some_and(|known| known.uid == *uid);
            if self.spellings.twins.set(id.clone(), other.clone(), is_live && is_same) {
                self.spellings.twins.set(other.clone(), id.clone(), is_live && is_same);
                self.enqueue(&other);
            }
        }
    }

    /// The other identities, live or listed, that stand for the same object.
    pub fn other_spellings(&self, id: &ObjectId) -> Vec<ObjectId> {
        let mut others: Vec<_> = self.spellings.twins.get(id).cloned().collect();
        let known = builtin::counterpart(id.kind())
            .filter(|kind| self.objects.nodes.contains_key(&ClusterKind::new(id.cluster(), kind)));
        let known = known.map(|kind| id.beside(kind, id.name()));
        others.extend(known.filter(|other| self.node(other).is_some() && !others.contains(other)));
        others
    }

    /// The spelling under which an object is judged: a live one, and of those its native kind.
    pub fn judged_as(&self, id: &ObjectId) -> ObjectId {
        let others = self.other_spellings(id);
        if others.is_empty() {
            return id.clone();
        }
        let rank = |id: &ObjectId| {
            (
                self.facts(id).is_none(),
                builtin::is_namespaced(id.kind()).is_none(),
                !self.is_stored(id.at()),
                id.clone(),
            )
        };
        others.into_iter().chain([id.clone()]).min_by_key(rank).unwrap_or_else(|| id.clone())
    }

    /// Queues an identity, and those whose verdict it shares.
    pub(super) fn enqueue_spellings(&mut self, id: &ObjectId) {
        for id in self.other_spellings(id).iter().chain([id]) {
            self.enqueue(id);
        }
    }
}
