//! What deleting each manager would remove, as `impact` says it.

use serde::Serialize;

use super::objects::ObjectTable;
use crate::{
    answer::{Impact, ImpactItem},
    cli::{
        flags::Invocation,
        gaps,
        impact::{headline::headline, table::GOING},
    },
    impact::{PredictionBudget, Question},
    model::{Flag, ObjectId, Outcome},
    report::{AllReports, object_id},
    tools::{
        Lookup,
        argocd::usual_manner,
        consequences::{Manner, Request},
        renderer_of,
    },
};

/// Of the dangers, and of what else is flagged. The others are named without an explanation.
const MAX_EXPLAINED: usize = 100;

#[derive(Serialize)]
pub struct Deletion {
    /// It asks the live cluster.
    command: String,
    /// `None` once the budget is spent.
    prediction: Option<Prediction>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Prediction {
    headline: String,
    dangers: Vec<Explained>,
    worth_a_look: Vec<Explained>,
    others: Vec<Listing>,
    gaps: Vec<String>,
    is_alarming: bool,
    assumptions: Vec<String>,
}

#[derive(Serialize)]
struct Explained {
    title: String,
    outcome: Outcome,
    flags: Vec<Flag>,
    message: String,
}

#[derive(Serialize)]
struct Listing {
    title: &'static str,
    /// Why they stay.
    reason: Option<String>,
    objects: Vec<usize>,
}

/// Predicts one manager's deletion after another, until the budget is spent.
pub struct Deletions<'a> {
    lookup: &'a Lookup<'a>,
    budget: PredictionBudget,
}

/// Has the lookup want all that the page's answers rest on.
pub fn ask_for_reads<'a>(lookup: &'a Lookup<'a>, snapshot: &AllReports) {
    let index = lookup.index;
    for release in index.stored_managers() {
        lookup.request(release);
    }
    let mut deletions = Deletions::new(lookup);
    for report in &snapshot.reports {
        deletions.impact_of(&object_id(&report.spec.subject));
    }
}

impl<'a> Deletions<'a> {
    pub fn new(lookup: &'a Lookup<'a>) -> Self {
        Self { lookup, budget: PredictionBudget::of(lookup.index) }
    }

    /// `None` if the manager doesn't exist.
    pub fn of(&mut self, manager: &ObjectId, invocation: &Invocation, objects: &mut ObjectTable) -> Option<Deletion> {
        self.exists(manager).then(|| Deletion {
            command: command(manager, invocation),
            prediction: self.impact_of(manager).map(|impact| Prediction::of(&impact, objects)),
        })
    }

    fn exists(&self, manager: &ObjectId) -> bool {
        let index = self.lookup.index;
        renderer_of(manager.kind()).is_some() && (index.facts(manager).is_some() || index.manager_exists(manager))
    }

    fn impact_of(&mut self, manager: &ObjectId) -> Option<Impact> {
        if self.budget.is_spent() || !self.exists(manager) {
            return None;
        }
        let request = Request { manner: usual_manner(manager.kind()), ..Request::default() };
        // So that its gaps are its own.
        let lookup = self.lookup.sharing_reads();
        let impact = Impact::of(&lookup, &Question::Delete(vec![manager.clone()], request));
        self.lookup.want(lookup.take_wanted());
        // An object is judged once for each manager that lists it.
        self.budget.spend(impact.objects.iter().map(|item| lookup.index.listers(&item.id).count().max(1)).sum());
        Some(impact)
    }
}

fn command(manager: &ObjectId, invocation: &Invocation) -> String {
    let kind = manager.kind();
    let target = format!("{}.{}/{}", kind.name().to_lowercase(), kind.group(), manager.name());
    let mut words = vec!["impact", &target, "-n", manager.namespace()];
    if usual_manner(manager.kind()) == Manner::ViaTool {
        words.extend(["--via", "argocd"]);
    }
    invocation.command(&words, manager.cluster())
}

impl Prediction {
    fn of(impact: &Impact, objects: &mut ObjectTable) -> Self {
        let mut listing = |title, reason, items: &[&ImpactItem]| {
            (!items.is_empty()).then(|| Listing {
                title,
                reason,
                objects: objects.positions(items.iter().map(|item| &item.id)),
            })
        };
        let dangers = impact.dangers();
        let worth_a_look = impact.worth_a_look();
        let mut others = Vec::new();
        for (title, items) in [("More dangers", &dangers), ("More that is worth a look", &worth_a_look)] {
            others.extend(listing(title, None, items.get(MAX_EXPLAINED..).unwrap_or_default()));
        }
        for (outcome, title) in GOING {
            others.extend(listing(title, None, &impact.plain(outcome)));
        }
        let mut kept = impact.plain(Outcome::Kept);
        kept.sort_by_key(|item| &item.message);
        for items in kept.chunk_by(|a, b| a.message == b.message) {
            others.extend(listing("Stays", Some(items[0].message.clone()), items));
        }
        let explained = |items: Vec<&ImpactItem>| items.into_iter().take(MAX_EXPLAINED).map(Explained::of).collect();
        Self {
            headline: headline(impact),
            gaps: gaps::by_reason(&Vec::from_iter(impact.gaps.iter().map(|each| each.gap.clone()))),
            is_alarming: !dangers.is_empty() || impact.gaps.iter().any(|each| each.may_hide_a_danger),
            dangers: explained(dangers),
            worth_a_look: explained(worth_a_look),
            others,
            assumptions: impact.assumptions.clone(),
        }
    }
}

impl Explained {
    fn of(item: &ImpactItem) -> Self {
        Self {
            title: item.title(),
            outcome: item.outcome,
            flags: item.telling_flags().collect(),
            message: item.message.clone(),
        }
    }
}
