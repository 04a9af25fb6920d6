//! A prediction in the shape of `impact`'s JSON.

use serde::Serialize;

use crate::{
    api::{Gap, ObjectReference},
    cli::gaps,
    impact::{Flagged, Prediction, Predictor, Question, flagged, may_hide_a_danger, read_possible_listers},
    model::{Flag, ObjectId, Outcome, Why, kinds, text::printable},
    report,
    tools::Lookup,
    verdict::messages::name_some,
};

#[derive(Serialize)]
pub struct Impact {
    pub objects: Vec<ImpactItem>,
    pub assumptions: Vec<&'static str>,
    pub gaps: Vec<Gap>,
    #[serde(skip)]
    pub may_hide_a_danger: bool,
}

#[derive(Serialize)]
pub struct ImpactItem {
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

impl Impact {
    pub fn of<'a>(lookup: &'a Lookup<'a>, question: &Question) -> Self {
        let predictor = Predictor::new(lookup);
        let prediction = predictor.predict(question);
        Self::of_prediction(lookup, &prediction, flagged(&predictor, &prediction))
    }

    pub fn of_prediction(lookup: &Lookup, prediction: &Prediction, flagged: Vec<Flagged>) -> Self {
        read_possible_listers(lookup, prediction);
        let mut objects: Vec<_> = flagged.into_iter().map(|flagged| ImpactItem::of(lookup, flagged)).collect();
        objects.sort_by(|a, b| (a.cause.is_some(), &a.id).cmp(&(b.cause.is_some(), &b.id)));
        let mut assumptions =
            vec!["Every deletion is allowed, no other is under way, and Kubernetes' own controllers run."];
        assumptions.extend(&prediction.assumptions);
        if objects.iter().any(|item| item.has(Flag::Finalizer)) {
            assumptions.push("Each unknown finalizer's controller runs, and deletes nothing else.");
        }
        if objects.iter().any(|item| item.has(Flag::Foreign)) {
            assumptions.push("What is still in a source comes back, empty, at its manager's next apply.");
        }
        let may_hide_a_danger = may_hide_a_danger(lookup, prediction);
        Self { objects, assumptions, gaps: gaps::of_prediction(lookup), may_hide_a_danger }
    }

    /// What is flagged, hangs or is in doubt: lost data first, then the other dangers.
    pub fn needing_a_look(&self) -> Vec<&ImpactItem> {
        let mut items: Vec<_> = self.objects.iter().filter(|item| item.needs_a_look()).collect();
        items.sort_by_key(|item| (!item.has(Flag::DataLoss), !item.is_a_danger()));
        items
    }
}

impl ImpactItem {
    fn of(lookup: &Lookup, Flagged { id, reached, managers, foreign, users, finalizers, flags }: Flagged) -> Self {
        let mut item = Self {
            object: report::live_reference(lookup.index, id),
            id: id.clone(),
            outcome: reached.outcome(),
            reason: reached.why(),
            cause: reached.cause.as_ref().map(report::reference),
            managers: managers.iter().map(report::reference).collect(),
            flags,
            message: String::new(),
            foreign,
        };
        let mut sentences = vec![item.reason.message().to_owned()];
        if item.is_only_held_by_a_pod() {
            sentences.push("Its data goes for good when the Pod is next replaced.".into());
        } else if item.has(Flag::DataLoss) && item.reason != Why::Reclaimed {
            sentences.push("Nothing is seen to keep its data.".into());
        }
        if !item.foreign.is_empty() {
            sentences.push(format!("It belongs to {}", name_some(&item.foreign)));
        } else if item.has(Flag::Collateral) || item.has(Flag::Unmanaged) {
            sentences.push("Nothing manages it, so nothing will bring it back.".into());
        }
        if !users.is_empty() {
            sentences.push(format!("It is used by {}", name_some(&users)));
        }
        if !finalizers.is_empty() {
            sentences.push(format!(
                "A controller may delete more, through {}",
                name_some(finalizers.into_iter().map(printable))
            ));
        }
        item.message = sentences.join(" ");
        item
    }

    pub fn has(&self, flag: Flag) -> bool {
        self.flags.contains(&flag)
    }

    pub fn is_kept(&self) -> bool {
        self.outcome == Outcome::Kept
    }

    pub fn is_a_danger(&self) -> bool {
        self.flags.iter().any(|flag| flag.is_danger())
    }

    pub fn needs_a_look(&self) -> bool {
        !self.flags.is_empty() || matches!(self.outcome, Outcome::Blocked | Outcome::Uncertain)
    }

    /// A claim whose deletion hangs, which makes it look safe.
    pub fn is_only_held_by_a_pod(&self) -> bool {
        *self.id.kind() == *kinds::VOLUME_CLAIM && self.reason == Why::StillUsed && self.has(Flag::DataLoss)
    }

    /// As in `Deleted, Data, DataLoss`.
    pub fn words(&self) -> String {
        self.flags.iter().fold(self.outcome.to_string(), |words, flag| format!("{words}, {flag}"))
    }
}
