//! The Argo CD installations, and the stored reports that keep a deleted manager's identity known.

use super::{Dependency, Index};
use crate::model::{ArgoConfig, ClusterKind, Name, ObjectId, Subject};

/// An installation is known by its `argocd-cm`, or by the Applications that it has reconciled.
#[derive(Clone, Copy)]
pub struct Installation<'a> {
    pub cluster: &'a Name,
    pub namespace: &'a Name,
    pub config: Option<&'a ArgoConfig>,
}

impl Index {
    pub fn installations(&self) -> impl Iterator<Item = Installation<'_>> {
        let configured = self.argo_configs.iter().map(|(key, config)| (key, Some(config)));
        let inferred = self.controller_namespaces.keys().filter(|key| !self.argo_configs.contains_key(key));
        let all = configured.chain(inferred.map(|key| (key, None)));
        all.map(|((cluster, namespace), config)| Installation { cluster, namespace, config })
    }

    pub(super) fn set_argo_config(&mut self, id: &ObjectId, config: Option<ArgoConfig>) {
        let key = (id.cluster().clone(), id.namespace().clone());
        if self.argo_configs.get(&key) != config.as_ref() {
            match config {
                Some(config) => self.argo_configs.insert(key, config),
                None => self.argo_configs.remove(&key),
            };
            self.notify(Dependency::Installations);
            self.dirty.everything = true;
        }
    }

    pub(super) fn move_to_installation(&mut self, cluster: &Name, from: Option<Name>, to: Option<Name>) {
        let known = self.controller_namespaces.len();
        if let Some(namespace) = to {
            *self.controller_namespaces.entry((cluster.clone(), namespace)).or_default() += 1;
        }
        let mut changed = self.controller_namespaces.len() != known;
        if let Some(key) = from.map(|namespace| (cluster.clone(), namespace))
            && let Some(applications) = self.controller_namespaces.get_mut(&key)
        {
            *applications -= 1;
            changed |= *applications == 0 && self.controller_namespaces.remove(&key).is_some();
        }
        if changed {
            self.notify(Dependency::Installations);
        }
    }

    /// Notes whether a subject has a report. A claim doesn't always say where its manager lived; the report does.
    pub fn set_anchor(&mut self, subject: &Subject, anchored: bool) {
        let key = ClusterKind::local(subject.kind()).id("", subject.name());
        if self.anchors.set(key.clone(), subject.clone(), anchored) {
            self.notify(Dependency::Anchor(key));
        }
    }

    /// The subjects of this kind and name that have a report. `named` is local and has no namespace.
    pub fn anchors(&self, named: &ObjectId) -> impl Iterator<Item = &Subject> + use<'_> {
        self.anchors.get(named)
    }
}
