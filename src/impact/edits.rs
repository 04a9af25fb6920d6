//! The most that an edit of one object in its source can delete, with nothing leaving that source.

use std::collections::BTreeSet;

use super::{data::is_data, prediction::Predictor};
use crate::{
    model::{Effect, ObjectId, Spec, Why, kinds},
    tools::{applies_by_itself, claims_of_set, consequences::Consequences, flux, tool_of},
    verdict::Graph,
};

/// For each manager that would act on it, what that deletes. A manager acts on an edit of its own source too.
pub fn worst_edits(predictor: &Predictor, id: &ObjectId) -> Vec<(ObjectId, Consequences)> {
    let lookup = predictor.lookup;
    let index = predictor.lookup.index;
    let applies = |manager: &ObjectId| applies_by_itself(index, manager);
    let mut all = Vec::new();
    all.extend(flux::on_failure(lookup, id).filter(|_| applies(id)).map(|removal| (id.clone(), removal)));

    // A hook is in no list. Hundreds of managers may list one Namespace, and none forces that.
    let managers: BTreeSet<_> = match id.kind() {
        kind if *kind == *kinds::NAMESPACE => BTreeSet::new(),
        _ if is_data(index, id) => Graph(index).managers(id).all(),
        _ => index.listers(id).map(|(manager, _)| manager.clone()).collect(),
    };
    for manager in managers.into_iter().filter(|manager| index.manager_exists(manager) && applies(manager)) {
        if let Some(why) = tool_of(manager.kind()).and_then(|tool| tool.may_recreate(lookup, &manager, id)) {
            all.push((manager, deleting([id], why)));
        }
    }
    if matches!(index.spec(id), Some(Spec::StatefulSet(set)) if set.deletes_claims_when_scaled) {
        let sources = predictor.sources_of(id).into_iter().filter(applies);
        all.extend(sources.map(|manager| (manager, deleting(claims_of_set(index, id), Why::ScaledDown))));
    }
    all
}

fn deleting<'a>(objects: impl IntoIterator<Item = &'a ObjectId>, why: Why) -> Consequences {
    let mut result = Consequences::default();
    for object in objects {
        result.add(object, Effect::deleted(why));
    }
    result
}
