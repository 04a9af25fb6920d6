//! What `--manager` chooses: whatever it names, and all the managers under that.

use std::collections::{HashMap, HashSet};

use crate::{
    index::Index,
    model::{ManagerFilter, ObjectId},
    tools::{renderer_of, short_name},
    verdict::Graph,
};

/// `None` if the flag isn't given, which chooses all.
#[derive(Clone, Default)]
pub struct ChosenManagers(Option<HashSet<ObjectId>>);

impl ChosenManagers {
    /// Warns if nothing matches, since a mistyped name would otherwise look like a manager without problems.
    pub fn of(index: &Index, filters: &[ManagerFilter]) -> Self {
        if filters.is_empty() {
            return Self(None);
        }
        let mut children = children_by_parent(index);
        let is_named = |id: &&ObjectId| filters.iter().any(|filter| filter.matches(id, short_name_of(index, id)));
        let mut queue = Vec::from_iter(children.keys().filter(is_named).cloned());
        let mut chosen = HashSet::new();
        while let Some(id) = queue.pop() {
            queue.extend(children.remove(&id).unwrap_or_default());
            chosen.insert(id);
        }
        if chosen.is_empty() {
            tracing::warn!("no manager matches --manager");
        }
        Self(Some(chosen))
    }

    pub fn is_all(&self) -> bool {
        self.0.is_none()
    }

    pub fn has(&self, subject: &ObjectId) -> bool {
        self.0.as_ref().is_none_or(|chosen| chosen.contains(subject))
    }
}

/// Every subject is a key, and so is every set that generates one.
fn children_by_parent(index: &Index) -> HashMap<ObjectId, Vec<ObjectId>> {
    let mut children: HashMap<_, _> = index.subjects().into_iter().map(|subject| (subject, Vec::new())).collect();
    let mut queue: Vec<_> = children.keys().filter(|id| renderer_of(id.kind()).is_some()).cloned().collect();
    while let Some(id) = queue.pop() {
        for parent in Graph(index).nested_in(&id) {
            queue.extend((!children.contains_key(&parent)).then(|| parent.clone()));
            children.entry(parent).or_default().push(id.clone());
        }
    }
    children
}

/// A set is no manager, so only the cluster knows what it is called for short.
fn short_name_of<'a>(index: &'a Index, id: &ObjectId) -> &'a str {
    let served = || index.catalog(id.cluster()).kinds.get(id.kind())?.short_names.first();
    Some(short_name(id.kind()))
        .filter(|name| !name.is_empty())
        .or_else(|| served().map(|name| &**name))
        .unwrap_or_default()
}
