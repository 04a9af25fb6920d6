//! A request to delete one object.

use crate::model::{
    ClaimSpec, ClusterKind, GROUP, Marks, ObjectId, Observation, Propagation, ReclaimPolicy, Settings, Spec, Uid, kinds,
};

#[derive(Clone)]
pub struct Attempt {
    /// As the API server holds it now, which may be newer than the index.
    pub object: Observation,
    /// The guard isn't asked again about what this takes along.
    pub is_irreversible: bool,
    /// It is a volume whose claim has gone, or a claim whose volume has.
    pub has_lost_its_binding: bool,
    /// It is a CRD whose kind is being served.
    pub serves_a_kind: bool,
    pub requested_propagation: Option<Propagation>,
    pub requester: Requester,
}

/// Who asks.
#[derive(Clone, Default)]
pub struct Requester {
    pub name: String,
    pub groups: Vec<String>,
    /// The name and UID of the Pod that its token is bound to.
    pub pod: Option<(String, Uid)>,
}

impl Requester {
    pub fn is_exempt(&self, settings: &Settings) -> bool {
        let is_exempt = |name: &String| settings.guard.exempt.iter().any(|pattern| pattern.matches(name));
        self.groups.iter().chain([&self.name]).any(is_exempt)
    }

    /// Its namespace and name, if it is a ServiceAccount.
    pub(super) fn service_account(&self) -> Option<(&str, &str)> {
        self.name.strip_prefix("system:serviceaccount:")?.split_once(':')
    }

    pub(super) fn bound_pod(&self) -> Option<(ObjectId, &Uid)> {
        let (namespace, _) = self.service_account()?;
        let (name, uid) = self.pod.as_ref()?;
        Some((ClusterKind::local(&kinds::POD).id(namespace, name), uid))
    }
}

impl Attempt {
    /// A request that comes from nobody in particular, and says nothing but what its object does.
    #[cfg(any(test, feature = "bench"))]
    pub fn on(object: Observation) -> Self {
        Self {
            is_irreversible: super::is_point_of_no_return(object.id.kind()),
            has_lost_its_binding: false,
            serves_a_kind: false,
            requested_propagation: None,
            requester: Requester::default(),
            object,
        }
    }

    /// Whether it can do no more harm than has been done.
    pub fn needs_no_ruling(&self) -> bool {
        let is_released = self.has_lost_its_binding && *self.object.id.kind() == *kinds::VOLUME;
        is_released || self.object.facts.is(Marks::DELETING)
    }

    /// Whether the request itself shows that it must go through when there is no ruling. The chart's `matchConditions`
    /// say the same to the API server.
    pub fn passes_without_a_ruling(&self, settings: &Settings, own_namespace: &str) -> bool {
        let id = &self.object.id;
        let namespace = if *id.kind() == *kinds::NAMESPACE { id.name() } else { id.namespace() };
        let is_own_crd =
            *id.kind() == *kinds::CRD && id.name().split_once('.').is_some_and(|(_, group)| group == GROUP);
        let (holds_nothing, namespace_of_data) = match self.object.spec.as_deref() {
            Some(Spec::Claim(ClaimSpec { volume })) => (volume.is_none() || self.has_lost_its_binding, namespace),
            Some(Spec::Volume(volume)) => {
                (volume.policy == ReclaimPolicy::Retain, volume.claim.as_ref().map_or("", |claim| claim.namespace()))
            }
            _ => (false, namespace),
        };
        let is_in_a_scratch_namespace = !namespace_of_data.is_empty()
            && settings.scratch_namespaces.iter().any(|pattern| pattern.matches(namespace_of_data));
        let is_scratch =
            self.object.facts.stamps.is_marked_as_data().map_or(is_in_a_scratch_namespace, |is_data| !is_data);
        holds_nothing || is_scratch || is_own_crd || !namespace.is_empty() && namespace == own_namespace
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
}
