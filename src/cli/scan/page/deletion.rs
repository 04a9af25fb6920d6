//! What deleting each manager would remove, as far as the index alone can tell.

use serde::Serialize;

use super::objects::ObjectTable;
use crate::{
    answer::{Impact, ImpactItem},
    cli::impact::{headline::headline, table::GOING},
    impact::{PredictionBudget, Question},
    index::Index,
    model::{Flag, ObjectId, Outcome, shell},
    tools::{
        Lookup,
        argocd::is_driven_by_hand,
        consequences::{Manner, Request},
    },
};

/// Of the dangers, and of what else is flagged. The others are named without an explanation.
const MAX_EXPLAINED: usize = 100;

#[derive(Serialize)]
pub struct Deletion {
    /// It gives the exact answer.
    command: String,
    /// `None` once the budget is spent.
    estimate: Option<Estimate>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Estimate {
    headline: String,
    dangers: Vec<Explained>,
    worth_a_look: Vec<Explained>,
    others: Vec<Listing>,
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
    objects: Vec<usize>,
}

pub struct Estimator<'a> {
    index: &'a Index,
    budget: PredictionBudget,
}

impl<'a> Estimator<'a> {
    pub fn new(index: &'a Index) -> Self {
        Self { index, budget: PredictionBudget::of(index) }
    }

    /// As from its tool's own UI. `None` if the manager doesn't exist.
    pub fn deletion_of(&mut self, manager: &ObjectId, objects: &mut ObjectTable) -> Option<Deletion> {
        if self.index.facts(manager).is_none() && !self.index.manager_exists(manager) {
            return None;
        }
        let manner = if is_driven_by_hand(manager.kind()) { Manner::ViaTool } else { Manner::Plain };
        let estimate = (!self.budget.is_spent()).then(|| {
            let question = Question::Delete(vec![manager.clone()], Request { manner, ..Request::default() });
            let impact = Impact::of(&Lookup::new(self.index, None), &question);
            // An object is judged once for each manager that lists it.
            self.budget.spend(impact.objects.iter().map(|item| self.index.listers(&item.id).count().max(1)).sum());
            Estimate::of(&impact, objects)
        });
        Some(Deletion { command: command(manager, manner), estimate })
    }
}

fn command(manager: &ObjectId, manner: Manner) -> String {
    let target = format!("{}/{}", manager.kind().name().to_lowercase(), manager.name());
    let via = if manner == Manner::ViaTool { "argocd" } else { "" };
    let flags = [["-n", manager.namespace()], ["--remote-cluster", manager.cluster()], ["--via", via]];
    let given = flags.into_iter().filter(|[_, value]| !value.is_empty()).flatten();
    shell::line(["kube-ownership", "impact", &target].into_iter().chain(given))
}

impl Estimate {
    fn of(impact: &Impact, objects: &mut ObjectTable) -> Self {
        let mut listing = |title, items: &[&ImpactItem]| {
            (!items.is_empty())
                .then(|| Listing { title, objects: objects.positions(items.iter().map(|item| &item.id)) })
        };
        let dangers = impact.dangers();
        let worth_a_look = impact.worth_a_look();
        let mut others = Vec::new();
        for (title, items) in [("More dangers", &dangers), ("More that is worth a look", &worth_a_look)] {
            others.extend(listing(title, items.get(MAX_EXPLAINED..).unwrap_or_default()));
        }
        for (outcome, title) in GOING.into_iter().chain([(Outcome::Kept, "Stays")]) {
            others.extend(listing(title, &impact.plain(outcome)));
        }
        let explained = |items: Vec<&ImpactItem>| items.into_iter().take(MAX_EXPLAINED).map(Explained::of).collect();
        Self {
            headline: headline(impact),
            dangers: explained(dangers),
            worth_a_look: explained(worth_a_look),
            others,
            assumptions: impact.assumptions.clone(),
        }
    }
}

impl Explained {
    fn of(item: &ImpactItem) -> Self {
        Self { title: item.title(), outcome: item.outcome, flags: item.flags.clone(), message: item.message.clone() }
    }
}
