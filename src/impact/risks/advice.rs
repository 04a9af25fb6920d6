//! The marks that disarm a trigger. Data can be reached along several paths, so each is cut in turn until none is left.

use super::{
    ancestors::Ancestors,
    risk::{Action, Trigger},
    scoped::ScopedPredictor,
};
use crate::{
    impact::{edits::worst_edits, guard::extra_resource, prediction::Predictor, solver::Outcomes, volume_to_retain},
    index::TrackedReader,
    model::{ObjectId, Outcome, Why, text::printable},
    tools::{
        Lookup, TOOLS,
        consequences::Removal,
        data::{empties_volumes, keeping_policy},
        stateful_set_of,
    },
    verdict::Graph,
};

/// An edge that a mark removes.
#[derive(PartialEq)]
struct Cut {
    /// `None` for a prune.
    cause: Option<ObjectId>,
    object: ObjectId,
    how: String,
}

pub fn advice(scoped: &ScopedPredictor, data: &ObjectId, ancestors: &Ancestors, trigger: &Trigger) -> String {
    if trigger.action == Action::Edit {
        return against_an_edit(scoped, trigger);
    }
    let marks = marks(scoped, data, ancestors, trigger);
    match extra_resource(scoped.predictor.lookup.index, trigger.object.at()) {
        Some(resource) => {
            format!("{marks} For the guard to refuse it, add `{}` to `guard.extraResources`.", printable(&resource))
        }
        None => marks,
    }
}

fn against_an_edit(scoped: &ScopedPredictor, Trigger { object, chain, .. }: &Trigger) -> String {
    let edges = worst_edits(&scoped.predictor, object).into_iter().flat_map(|(_, removal)| removal.deletes);
    let mut first_links = edges.filter(|edge| chain.last() == Some(&edge.object));
    match first_links.next().map(|edge| edge.effect.why) {
        Some(Why::ScaledDown) => {
            format!("In its source, give {object} `spec.persistentVolumeClaimRetentionPolicy.whenScaled: Retain`.")
        }
        Some(Why::HookReplaced) => {
            format!("Each run of a hook deletes it first. In its source, make {object} no hook.")
        }
        Some(Why::Recreated) => {
            format!("It is deleted and made anew by force. Take the force option off {object}, or off its manager.")
        }
        _ => format!(
            "A failed upgrade uninstalls it. In its source, give {object} `spec.upgrade.remediation.strategy: rollback`."
        ),
    }
}

fn marks(scoped: &ScopedPredictor, data: &ObjectId, ancestors: &Ancestors, trigger: &Trigger) -> String {
    let question = trigger.action.question(&trigger.object);
    let mut cuts = Vec::<Cut>::new();
    loop {
        let follows = |cause: Option<&ObjectId>, object: &ObjectId| {
            ancestors.all.contains(object)
                && !cuts.iter().any(|cut| cut.cause.as_ref() == cause && cut.object == *object)
        };
        let outcomes = scoped.predict_along(&question, &follows);
        if outcomes.of(data) == Outcome::Kept && !cuts.is_empty() {
            let mut steps: Vec<_> = cuts.into_iter().map(|cut| cut.how).collect();
            steps.sort();
            steps.dedup();
            return format!("In its source, {}.", steps.join(", and "));
        }
        match best_cut(&scoped.predictor, &outcomes, data, trigger).filter(|cut| !cuts.contains(cut)) {
            Some(cut) => cuts.push(cut),
            None => return without_a_mark(scoped.predictor.lookup, data, trigger),
        }
    }
}

/// A prune is best stopped where it begins, and a cascade next to the data, which spares the least else.
fn best_cut(predictor: &Predictor, outcomes: &Outcomes, data: &ObjectId, trigger: &Trigger) -> Option<Cut> {
    let chain: Vec<_> = outcomes.chain(data).collect();
    let of_prune = || {
        let pruned = chain.last().filter(|_| trigger.action == Action::LeavesSource)?;
        let sources = predictor.sources_of(pruned);
        let marks: Vec<_> =
            sources.iter().map(|source| annotate(source, pruned, Removal::Pruning)).collect::<Option<_>>()?;
        (!marks.is_empty()).then(|| Cut { cause: None, object: (*pruned).clone(), how: marks.join(", and ") })
    };
    of_prune().or_else(|| chain.windows(2).find_map(|link| cut_between(predictor.lookup, link[1], link[0])))
}

fn cut_between(lookup: &Lookup, cause: &ObjectId, object: &ObjectId) -> Option<Cut> {
    let origin = stateful_set_of(&TrackedReader::new(lookup.index), object);
    let how = if origin.is_some_and(|origin| origin.has_template && origin.set == *cause) {
        format!("give {cause} `spec.persistentVolumeClaimRetentionPolicy.whenDeleted: Retain`")
    } else if Graph(lookup.index).owners(object).any(|owner| owner == *cause) {
        // The garbage collector heeds no mark.
        return None;
    } else {
        annotate(cause, object, Removal::Deletion)?
    };
    Some(Cut { cause: Some(cause.clone()), object: object.clone(), how })
}

fn annotate(manager: &ObjectId, member: &ObjectId, from: Removal) -> Option<String> {
    let mark = TOOLS.iter().find_map(|tool| tool.advised_mark(manager.kind(), from))?;
    Some(format!("annotate {member} with `{mark}`"))
}

fn without_a_mark(lookup: &Lookup, data: &ObjectId, trigger: &Trigger) -> String {
    let is_emptied = trigger.chain.iter().any(|link| empties_volumes(link.kind()));
    match (volume_to_retain(lookup, data).filter(|_| !is_emptied), keeping_policy(data.kind())) {
        (Some(volume), _) => format!("No annotation stops this. Set the reclaim policy of {volume} to `Retain`."),
        (None, Some(policy)) => format!("No annotation stops this. In its source, give {data} {policy}."),
        (None, None) => "No annotation stops this. Limit who may do it, and keep a backup.".into(),
    }
}
