//! A prediction in the shape of `impact`'s JSON.

use serde::Serialize;

use crate::{
    api::{Gap, ObjectReference},
    impact::{Flag, Flagged, Predictor, Question, flagged},
    model::{ObjectId, Outcome, Why, text::printable},
    report,
    tools::{Estate, Unread},
    verdict::messages::name_some,
};

#[derive(Serialize)]
pub struct Answer {
    pub objects: Vec<Item>,
    pub assumptions: Vec<&'static str>,
    pub gaps: Vec<Gap>,
}

#[derive(Serialize)]
pub struct Item {
    #[serde(skip)]
    pub id: ObjectId,
    object: ObjectReference,
    pub outcome: Outcome,
    pub reason: Why,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub cause: Option<ObjectReference>,
    managers: Vec<ObjectReference>,
    pub flags: Vec<Flag>,
    pub message: String,
    #[serde(skip)]
    pub foreign: Vec<ObjectId>,
}

impl Answer {
    pub fn of<'a>(estate: &'a Estate<'a>, question: &Question) -> Self {
        let prediction = Predictor::new(estate).predict(question);
        let mut objects: Vec<_> =
            flagged(estate, &prediction).into_iter().map(|flagged| Item::of(estate, flagged)).collect();
        objects.sort_by(|a, b| (a.cause.is_some(), &a.id).cmp(&(b.cause.is_some(), &b.id)));
        let mut assumptions =
            vec!["Every deletion is allowed, no other is under way, and Kubernetes' own controllers run."];
        assumptions.extend(&prediction.assumptions);
        if objects.iter().any(|item| item.flags.contains(&Flag::Finalizer)) {
            assumptions.push("Each unknown finalizer's controller runs, and deletes nothing else.");
        }
        if objects.iter().any(|item| item.flags.contains(&Flag::Foreign)) {
            assumptions.push("What is still in a source comes back, empty, at its manager's next apply.");
        }
        Self { objects, assumptions, gaps: gaps(estate) }
    }
}

/// Any kind that wasn't read may hold a dependent.
pub fn gaps(estate: &Estate) -> Vec<Gap> {
    let index = estate.index;
    let mut gaps: Vec<_> = index.gaps().iter().map(report::gap).collect();
    let excluded = index.excluded_kinds().map(|kind| Unread {
        at: crate::model::ClusterKind::local(kind),
        namespace: Default::default(),
        name: Default::default(),
        reason: "Excluded",
    });
    gaps.extend(excluded.chain(estate.take_unread()).map(|Unread { at, namespace, name, reason }| Gap {
        group: at.kind.group().into(),
        kind: at.kind.name().into(),
        namespace: namespace.to_string(),
        name: name.to_string(),
        cluster: at.cluster.to_string(),
        reason: reason.into(),
        ..Gap::default()
    }));
    gaps
}

impl Item {
    fn of(estate: &Estate, Flagged { id, fate, managers, foreign, users, finalizers, flags }: Flagged) -> Self {
        let mut message = fate.why.message().to_owned();
        if !foreign.is_empty() {
            message += &format!(" It belongs to {}", name_some(&foreign));
        }
        if !users.is_empty() {
            message += &format!(" It is used by {}", name_some(&users));
        }
        if !finalizers.is_empty() {
            message +=
                &format!(" A controller may delete more, through {}", name_some(finalizers.into_iter().map(printable)));
        }
        Self {
            object: report::live_reference(estate.index, id),
            id: id.clone(),
            outcome: fate.outcome,
            reason: fate.why,
            cause: fate.cause.as_ref().map(report::reference),
            managers: managers.iter().map(report::reference).collect(),
            flags,
            message,
            foreign,
        }
    }
}
