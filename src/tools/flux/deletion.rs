//! What deleting one of Flux's managers removes, and what it prunes.

use super::{
    names::{
        FINALIZERS, HELM_RELEASE, INSTANCE, KINDS, KUSTOMIZATION, OPERATOR_PRUNE, PRUNE, RECONCILE, SSA,
        is_labelled_for, is_marked,
    },
    specs::controller_version,
};
use crate::{
    model::{Effect, FluxDeletion, FluxSpec, ManagerState, ObjectId, Spec, Stamps, UnreadReason, Version, Why, kinds},
    tools::{
        consequences::{Consequences, Goes, Manner, Purpose, Request, keep_if, listed},
        helm::{self, Uninstall},
        lookup::{Lookup, NotRead},
    },
};

const NEWEST: &str = "Flux's version can't be told, so it is taken for the newest; set `flux.version` if it isn't.";
/// The versions of kustomize-controller that first heeded these.
const HAS_DELETION_POLICY: Version = Version(1, 5, 0);
const KEEPS_WHAT_IS_IGNORED: Version = Version(1, 8, 5);

/// One of Flux's managers, with all that decides what it deletes.
pub struct FluxManager<'a> {
    lookup: &'a Lookup<'a>,
    id: &'a ObjectId,
    pub state: &'a ManagerState,
    pub spec: &'a FluxSpec,
    /// Of kustomize-controller. `None` for the newest.
    version: Option<Version>,
}

impl<'a> FluxManager<'a> {
    /// `None` if it isn't one of Flux's that could be read.
    pub fn of(lookup: &'a Lookup<'a>, id: &'a ObjectId) -> Option<Self> {
        let Spec::Flux(spec) = lookup.index.spec(id)? else { return None };
        let state = lookup.index.manager(id)?.state();
        let version = controller_version(lookup.index, id.cluster());
        Some(Self { lookup, id, state, spec, version })
    }

    fn is_kustomization(&self) -> bool {
        *self.id.kind() == *KUSTOMIZATION
    }

    fn is_helm_release(&self) -> bool {
        *self.id.kind() == *HELM_RELEASE
    }

    fn is_at_least(&self, wanted: Version) -> bool {
        self.version.is_none_or(|version| version >= wanted)
    }

    fn is_missing(&self, id: Option<&ObjectId>) -> bool {
        id.is_some_and(|id| self.lookup.live(id) == Ok(None))
    }

    /// The tests that a Kustomization or the Flux Operator makes of each entry, on deletion and on pruning alike.
    fn entry_goes(&self, stamps: &Stamps) -> Goes {
        keep_if(!is_labelled_for(stamps, self.id), Why::NotStamped)?;
        let is_kept = if self.is_kustomization() {
            is_marked(stamps, PRUNE, "disabled")
                || is_marked(stamps, RECONCILE, "disabled")
                || is_marked(stamps, SSA, "ignore") && self.is_at_least(KEEPS_WHAT_IS_IGNORED)
        } else {
            is_marked(stamps, OPERATOR_PRUNE, "disabled")
        };
        keep_if(is_kept, Why::KeepMark)
    }

    /// The ServiceAccount that must exist for a deletion. A remote HelmRelease's is in the other cluster, unchecked.
    fn checked_account(&self) -> Option<&'a ObjectId> {
        self.spec.account.as_ref().filter(|_| !self.is_helm_release() || self.spec.kube_config.is_none())
    }

    /// Why a deletion that its controller acts on leaves the members alone.
    fn deletes_members(&self) -> Goes {
        let has_policy = self.is_at_least(HAS_DELETION_POLICY);
        match self.spec.deletion {
            FluxDeletion::NothingReleased => return Err(Effect::kept(Why::NoStorage)),
            FluxDeletion::Orphan if has_policy => return Err(Effect::kept(Why::PolicyKeeps)),
            FluxDeletion::Delete if has_policy => {}
            _ => keep_if(!self.spec.prunes, Why::PolicyKeeps)?,
        }
        keep_if(self.is_missing(self.checked_account()), Why::NoAccess)?;
        keep_if(self.is_helm_release() && self.is_missing(self.spec.kube_config.as_ref()), Why::NoAccess)
    }

    /// The Deployments of the controller that must be running for its finalizer to come off.
    fn controllers(&self) -> impl Iterator<Item = ObjectId> {
        let name = KINDS.iter().find(|known| **known.kind == *self.id.kind()).map(|known| known.field_manager);
        let is_it = move |id: &&ObjectId| {
            *id.kind() == *kinds::DEPLOYMENT && id.cluster() == self.id.cluster() && Some(id.name()) == name
        };
        self.lookup.index.configs().map(|(id, _)| id).filter(is_it).cloned()
    }

    /// Whether an older controller would decide otherwise on deleting the members.
    fn policy_depends_on_version(&self) -> bool {
        match self.spec.deletion {
            FluxDeletion::Orphan => self.spec.prunes,
            FluxDeletion::Delete => !self.spec.prunes,
            _ => false,
        }
    }

    /// Whether it would for one of the objects that are reached.
    fn marks_depend_on_version(&self, result: &Consequences) -> bool {
        let mut reached = result.deletes.iter().filter_map(|edge| self.lookup.index.facts(&edge.object));
        reached.any(|facts| is_marked(&facts.stamps, SSA, "ignore"))
    }

    fn assumption(&self, depends_on_version: bool) -> Option<&'static str> {
        (depends_on_version && self.is_kustomization() && self.version.is_none()).then_some(NEWEST)
    }

    pub fn delete(&self, request: Request) -> Consequences {
        let lookup = self.lookup;
        let members = Vec::from_iter(listed(self.lookup, self.id));
        let is_disarmed = match request.manner {
            Manner::Disarmed => true,
            Manner::ToolUninstalled => self.is_kustomization() || self.is_helm_release(),
            Manner::Plain | Manner::ViaTool => false,
        };
        let has_finalizer = !is_disarmed && lookup.finalizers(self.id).any(|name| FINALIZERS.contains(&name));
        let acts = keep_if(!has_finalizer, Why::NoFinalizer).and(keep_if(self.spec.is_suspended, Why::Suspended));
        let mut result = match acts.and(self.deletes_members()) {
            Ok(()) => self.delete_members(&members),
            Err(Effect { why, .. }) => {
                let mut result = Consequences::default();
                result.keep(lookup, members.into_iter().chain(&self.stores()), why);
                result
            }
        };
        let access = || self.checked_account().into_iter().chain(&self.spec.kube_config);
        if access().any(|needed| lookup.live(needed).is_err()) {
            result.weaken(NotRead.into());
        }
        result.need(Purpose::DeletingMembers, access().cloned());
        if let Some(chart) = &self.spec.own_chart {
            result.delete(lookup, chart, Why::Bookkeeping, |_| acts);
        }
        if has_finalizer {
            result.need(Purpose::Finishing, self.controllers());
            let depends_on_version = self.policy_depends_on_version() || self.marks_depend_on_version(&result);
            result.assumptions.extend(self.assumption(depends_on_version));
        }
        result
    }

    pub fn delete_members(&self, members: &[&ObjectId]) -> Consequences {
        let lookup = self.lookup;
        let mut result = Consequences::default();
        if self.is_missing(self.spec.kube_config.as_ref()) {
            result.keep(lookup, members.iter().copied(), Why::CauseBlocked);
            result.hangs = Some(Effect::blocked(Why::CannotUninstall));
        } else if self.state.target.is_none() {
            lookup.note_unread(self.id, UnreadReason::RemoteDestination);
        } else if let Some(storage) = &self.state.storage {
            let release = &storage.stored_as;
            let stamped_as = &storage.stamped_as;
            let keeps_history = self.spec.keeps_history;
            result = helm::uninstall(lookup, Uninstall { release, stamped_as, listed: members, keeps_history });
            result.propagate(self.spec.propagation);
            result.need(Purpose::DeletingMembers, self.stores());
        } else {
            for member in members {
                result.delete(lookup, member, Why::Member, |stamps| self.entry_goes(stamps));
            }
            if *self.id.kind() == *INSTANCE {
                for edge in result.deletes.iter_mut() {
                    edge.request.manner = Manner::ToolUninstalled;
                }
            }
        }
        result
    }

    /// A HelmRelease that stays uninstalls its release.
    pub fn uninstall_for(&self, why: Why) -> Consequences {
        let mut result = self.delete_members(&Vec::from_iter(listed(self.lookup, self.id)));
        for edge in result.deletes.iter_mut().filter(|edge| edge.effect.why == Why::Member) {
            edge.effect.why = why;
        }
        result
    }

    /// Pruning makes no check of the ServiceAccount: impersonation works for as long as its bindings exist.
    pub fn prune(&self, leaving: &[ObjectId]) -> Consequences {
        let lookup = self.lookup;
        let mut result = Consequences::default();
        let prunes = keep_if(self.spec.is_suspended, Why::Suspended)
            .and(keep_if(!self.spec.prunes, Why::PruningOff))
            .and(keep_if(self.is_missing(self.spec.kube_config.as_ref()), Why::NoAccess));
        match (prunes, &self.state.storage) {
            (Err(Effect { why, .. }), _) => result.keep(lookup, leaving, why),
            (Ok(()), Some(storage)) => result = helm::upgrade(lookup, &storage.stored_as, leaving),
            (Ok(()), None) => {
                for member in leaving {
                    result.delete(lookup, member, Why::Pruned, |stamps| self.entry_goes(stamps));
                }
            }
        }
        result.assumptions.extend(self.assumption(self.marks_depend_on_version(&result)));
        result
    }

    /// The objects that store a HelmRelease's revisions.
    pub fn stores(&self) -> Vec<ObjectId> {
        self.state.storage.iter().flat_map(|storage| self.lookup.stores(&storage.stored_as)).collect()
    }
}

/// What a HelmRelease deletes if an upgrade fails.
pub fn on_failure(lookup: &Lookup, manager: &ObjectId) -> Option<Consequences> {
    let own = FluxManager::of(lookup, manager)?;
    own.spec.uninstalls_on_failure.then(|| own.uninstall_for(Why::Remedied))
}
