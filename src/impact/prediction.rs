//! Puts a question to the solver, with the edges that the tools and Kubernetes give.

use std::{
    cell::RefCell,
    collections::{BTreeMap, BTreeSet},
    rc::Rc,
};

use foldhash::HashMap;

use super::{
    edits::worst_edits,
    garbage, kubernetes,
    registrations::Registrations,
    solver::{InitialEffect, Outcomes, solve},
    users::Users,
};
use crate::{
    index::{Index, TrackedReader},
    model::{Effect, ObjectId, Outcome, ReadStatus, UnreadReason, Why},
    tools::{
        Lookup, TOOLS, argocd,
        consequences::{Consequences, Manner, Request},
    },
    verdict::Graph,
};

/// What is to be predicted.
pub enum Question {
    Delete(Vec<ObjectId>, Request),
    /// These managers' next sync with pruning.
    Prune(Vec<ObjectId>),
    LeaveSource(Vec<ObjectId>),
    /// The same, with others in their place.
    Rename(Vec<ObjectId>),
    /// The edit of this object in its source that deletes the most.
    Edit(ObjectId),
    /// What each of some managers deletes once its source has changed.
    Merge(BTreeMap<ObjectId, Consequences>),
}

/// The answer to a `Question`.
pub struct Prediction {
    pub outcomes: Outcomes,
    /// The managers that prune, and so are no bystanders.
    pub pruning: BTreeSet<ObjectId>,
    pub assumptions: BTreeSet<&'static str>,
    pub(super) initial_effects: Vec<InitialEffect>,
    /// The objects that were asked to leave their sources.
    pub(super) leaving: BTreeSet<ObjectId>,
}

impl Prediction {
    pub fn targets(&self) -> impl Iterator<Item = &ObjectId> {
        self.outcomes.iter().filter(|(_, reached)| reached.cause.is_none()).map(|(id, _)| id)
    }
}

/// Answers questions about one state of the clusters. It works out each deletion's edges once.
pub struct Predictor<'a> {
    pub lookup: &'a Lookup<'a>,
    pub users: Users<'a>,
    /// The objects that a manager is about to apply, and so may take over before their own deletes them.
    pub arriving: BTreeSet<ObjectId>,
    registrations: Registrations,
    edges: RefCell<HashMap<(ObjectId, Request), Rc<Consequences>>>,
    /// Of the objects that several managers list, which are dear to judge.
    sources: RefCell<HashMap<ObjectId, Vec<ObjectId>>>,
}

/// Where a question begins.
#[derive(Default)]
struct Start {
    initial_effects: Vec<InitialEffect>,
    pruning: BTreeSet<ObjectId>,
    assumptions: BTreeSet<&'static str>,
}

impl Start {
    fn add_target(&mut self, id: &ObjectId, effect: Effect, request: Request) {
        self.initial_effects.push(InitialEffect { object: id.clone(), effect, request, cause: None });
    }

    fn add_removal(&mut self, index: &Index, manager: &ObjectId, removal: &Consequences) {
        for edge in removal.deletes.iter() {
            self.add_target(&index.judged_as(&edge.object), edge.effect, edge.request);
        }
        self.assumptions.extend(removal.assumptions_that_bear());
        self.pruning.insert(manager.clone());
    }
}

impl<'a> Predictor<'a> {
    pub fn new(lookup: &'a Lookup<'a>) -> Self {
        Self {
            lookup,
            users: Users::new(lookup),
            arriving: Default::default(),
            registrations: Default::default(),
            edges: Default::default(),
            sources: Default::default(),
        }
    }

    pub fn predict(&self, question: &Question) -> Prediction {
        let Start { initial_effects, pruning, mut assumptions } = self.start(question);
        if matches!(question, Question::Delete(..)) {
            assumptions.extend(
                initial_effects
                    .iter()
                    .filter_map(|initial| self.consequences(&initial.object, initial.request).assumption_by_hand),
            );
        }
        let assumptions = RefCell::new(assumptions);
        let outcomes = solve(&initial_effects, &|id, request| {
            let consequences = self.consequences(id, request);
            assumptions.borrow_mut().extend(consequences.assumptions_that_bear());
            consequences
        });
        let leaving = match question {
            Question::LeaveSource(objects) | Question::Rename(objects) => {
                objects.iter().map(|id| self.lookup.index.judged_as(id)).collect()
            }
            _ => BTreeSet::new(),
        };
        Prediction { outcomes, pruning, assumptions: assumptions.into_inner(), initial_effects, leaving }
    }

    pub(super) fn consequences(&self, id: &ObjectId, request: Request) -> Rc<Consequences> {
        let mut known = self.edges.borrow_mut();
        known.entry((id.clone(), request)).or_insert_with(|| Rc::new(self.work_out(id, request))).clone()
    }

    pub(super) fn work_out(&self, id: &ObjectId, request: Request) -> Consequences {
        let lookup = self.lookup;
        let by_a_tool = TOOLS.iter().find_map(|tool| tool.on_delete(lookup, id, request));
        if by_a_tool.is_none() && lookup.index.interests.manager(id.kind()).is_some() {
            lookup.note_unread(id, UnreadReason::UnreadableManager);
        }
        let mut result =
            by_a_tool.unwrap_or_else(|| kubernetes::on_delete(lookup, &self.users, &self.registrations, id));
        garbage::add_dependents(lookup, id, request.propagation, &mut result);
        for edge in &mut result.deletes {
            edge.object = lookup.index.judged_as(&edge.object);
            if edge.effect.why == Why::Member && self.arriving.contains(&edge.object) {
                edge.effect = edge.effect.at_most(Effect::uncertain(Why::Moved));
            }
            if kubernetes::is_protected(&edge.object) {
                // Whoever is refused tries again without end.
                edge.holds_up = Some(Outcome::Blocked);
            }
            if request.manner == Manner::ToolUninstalled {
                edge.request.manner = request.manner;
            }
        }
        result
    }

    pub(super) fn initial_effects(&self, question: &Question) -> Vec<InitialEffect> {
        self.start(question).initial_effects
    }

    fn start(&self, question: &Question) -> Start {
        let index = self.lookup.index;
        let mut start = Start::default();
        match question {
            Question::Delete(targets, request) => {
                for id in targets {
                    let is_seen = index.facts(id).is_some() || !index.revisions(id).is_empty();
                    let effect = if is_seen { Effect::deleted(Why::Target) } else { Effect::uncertain(Why::Unread) };
                    start.add_target(&index.judged_as(id), effect, *request);
                }
            }
            Question::Prune(managers) => {
                for manager in managers {
                    start.add_target(manager, Effect::kept(Why::Pruning), Request::default());
                    self.prune(question, manager, &[], &mut start);
                }
            }
            Question::LeaveSource(objects) | Question::Rename(objects) => {
                let mut by_manager = BTreeMap::<_, Vec<_>>::new();
                for id in objects {
                    let sources = self.sources_of(id);
                    if sources.is_empty() {
                        start.add_target(id, self.without_source(id), Request::default());
                    }
                    for manager in sources {
                        by_manager.entry(manager).or_default().push(id.clone());
                    }
                }
                for (manager, leaving) in by_manager.iter() {
                    self.prune(question, manager, leaving, &mut start);
                }
            }
            Question::Edit(id) => {
                for (manager, removal) in worst_edits(self, id).iter() {
                    start.add_removal(index, manager, removal);
                }
            }
            Question::Merge(removals) => {
                for (manager, removal) in removals.iter() {
                    start.add_removal(index, manager, removal);
                }
            }
        }
        start
    }

    /// The managers in whose source an object is, and the sets that generate it.
    pub fn sources_of(&self, id: &ObjectId) -> Vec<ObjectId> {
        let index = self.lookup.index;
        let work_out =
            || Graph(index).managers(id).sources(index).into_iter().chain(Graph(index).generators(id)).collect();
        if !index.is_shared(id) {
            return work_out();
        }
        self.sources.borrow_mut().entry(id.clone()).or_insert_with(work_out).clone()
    }

    fn without_source(&self, id: &ObjectId) -> Effect {
        let index = self.lookup.index;
        let is_sure = TrackedReader::new(index).hidden_managers(id.cluster()).is_none()
            && index.read_status(id.at(), id.namespace()) == ReadStatus::Read;
        let is_release = index.interests.stored(id.kind()).is_some();
        if is_sure || is_release { Effect::kept(Why::NoManager) } else { Effect::uncertain(Why::Unread) }
    }

    /// What else the same sync prunes is put down to the object that sets it off, or else to the manager.
    fn prune(&self, question: &Question, manager: &ObjectId, leaving: &[ObjectId], start: &mut Start) {
        let lookup = self.lookup;
        let renamed = matches!(question, Question::Rename(_)).then(|| argocd::on_rename(lookup, manager, leaving));
        let pruned = || TOOLS.iter().find_map(|tool| tool.on_prune(lookup, manager, leaving));
        let result = renamed.flatten().or_else(pruned).unwrap_or_else(|| {
            let not_read = lookup.note_unread(manager, UnreadReason::UnreadableManager);
            let mut result = Consequences::default();
            for id in leaving.iter() {
                result.add(id, not_read.into());
            }
            result
        });
        let targets: BTreeSet<_> = leaving.iter().collect();
        start.assumptions.extend(result.assumptions_that_bear());
        for edge in result.deletes {
            let cause = (!targets.contains(&edge.object)).then(|| leaving.first().unwrap_or(manager).clone());
            let object = lookup.index.judged_as(&edge.object);
            start.initial_effects.push(InitialEffect { object, effect: edge.effect, request: edge.request, cause });
        }
        start.pruning.insert(manager.clone());
    }
}
