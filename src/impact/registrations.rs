//! The APIServices that the server registers for CRDs. Each goes with the last kind in its group and version.

use std::{cell::RefCell, collections::BTreeSet, sync::Arc};

use foldhash::HashMap;

use crate::{
    model::{ClusterKind, Effect, Kind, ObjectId, Why, kinds},
    tools::{
        AUTOMANAGED, Lookup,
        consequences::{Consequences, JointCauses, Timing},
    },
};

/// Remembers each one's CRDs, which every one of those asks for.
#[derive(Default)]
pub struct Registrations(RefCell<HashMap<ObjectId, Arc<BTreeSet<ObjectId>>>>);

impl Registrations {
    /// Adds those that deleting a kind's CRD helps to delete.
    pub fn add_withdrawn(&self, lookup: &Lookup, at: &ClusterKind, result: &mut Consequences) {
        let catalog = lookup.index.catalog(&at.cluster);
        let group = at.kind.group();
        let named = |kind: &Kind, name: String| ClusterKind::new(&at.cluster, kind).id("", &name);
        for version in catalog.kinds.get(&at.kind).iter().flat_map(|info| &info.versions) {
            let service = named(&kinds::API_SERVICE, format!("{version}.{group}"));
            if lookup.index.facts(&service).is_none_or(|facts| facts.stamps.label(AUTOMANAGED).is_none()) {
                continue;
            }
            let served = catalog.in_group(group).filter(|(_, info)| info.versions.contains(version));
            let definitions = || Arc::new(served.map(|(kind, info)| named(&kinds::CRD, info.crd_name(kind))).collect());
            let causes = self.0.borrow_mut().entry(service.clone()).or_insert_with(definitions).clone();
            let edge = result.add(&service, Effect::deleted(Why::Unregistered));
            edge.timing = Timing::Afterwards;
            edge.joint = Some(JointCauses { causes, if_one_stays: None });
        }
    }
}
