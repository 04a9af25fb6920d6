//! Renders the managers whose inputs change, and then those that they edit, until nothing more changes.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Mutex, PoisonError},
    thread,
};

use serde_json::Value;

use super::delta::{After, Delta, Landing, compare, observe, reapply};
use crate::{
    index::{Documents, Index},
    model::{ObjectId, Outcome},
    render::{Edit, Failure, ManifestFiles, Reads, Side, Supplies, Workshop},
    tools::{Applies, Lookup, RenderJob, RenderOptions, TOOLS, Tool, change::Manifest, renderer_of},
    verdict::Graph,
};

/// Deeper than any real nesting of managers.
const MAX_WAVES: usize = 12;
const MAX_MANAGERS: usize = 20_000;

pub struct Expansion {
    pub supplies: Supplies,
    pub(super) deltas: BTreeMap<ObjectId, Delta>,
    /// The managers and sources that the merge adds or changes.
    pub(super) edits: BTreeMap<ObjectId, Edit>,
    /// What each live manager reads before the merge.
    base_reads: BTreeMap<ObjectId, Reads>,
    /// A manager whose proposed manifests were given.
    given: Option<(ObjectId, Vec<Value>)>,
    due: BTreeSet<ObjectId>,
    waves: usize,
    /// For each manager, what it would prune of its `leaving_early` under its live policy.
    pub(super) pruned_early: BTreeMap<ObjectId, Vec<ObjectId>>,
}

/// All that rendering one manager needs from the index, which other threads can't read.
struct Task<'a> {
    id: &'a ObjectId,
    tool: &'static dyn Tool,
    options: RenderOptions,
    places: [Landing<'a>; 2],
}

impl Expansion {
    pub fn new(index: &Index, supplies: Supplies, given: Option<(ObjectId, Vec<Value>)>) -> Self {
        let probe = |(id, document): (&ObjectId, &Value)| {
            let (tool, workshop) = (renderer_of(id.kind())?, Workshop::probe(&supplies, Side::Base));
            // Whatever fails here fails again if the manager is rendered.
            drop(tool.render(&workshop, &RenderJob { id, document, options: &tool.render_options(index, id) }));
            Some((id.clone(), workshop.into_reads()))
        };
        let base_reads = supplies.documents.iter().filter_map(probe).collect();
        let (deltas, edits, due) = Default::default();
        let mut expansion =
            Self { supplies, deltas, edits, base_reads, given, due, waves: 0, pruned_early: BTreeMap::new() };
        let is_touched = |(_, reads): &(&ObjectId, &Reads)| expansion.touches_files(reads);
        let touched = expansion.base_reads.iter().filter(is_touched).map(|(id, _)| id);
        expansion.due = touched.chain(expansion.given.iter().map(|(id, _)| id)).cloned().collect();
        expansion
    }

    fn touches_files(&self, reads: &Reads) -> bool {
        let Some(checkout) = &self.supplies.checkout else { return false };
        reads.among(&checkout.changed).next().is_some() || reads.lists_names && !checkout.changed.is_empty()
    }

    /// Whether any live manager follows the base's branch.
    pub fn has_followers(&self) -> bool {
        self.base_reads.values().any(|reads| reads.follows_base)
    }

    /// The Git repositories that the live managers name.
    pub fn repositories(&self) -> BTreeSet<&String> {
        self.base_reads.values().flat_map(|reads| &reads.repositories).collect()
    }

    /// The changed files that no manager reads.
    pub fn unread_files(&self) -> Vec<String> {
        let Some(checkout) = &self.supplies.checkout else { return Vec::new() };
        let all = self.base_reads.values().chain(self.deltas.values().map(|delta| &delta.reads));
        let read: BTreeSet<_> = all.flat_map(|reads| reads.among(&checkout.changed)).collect();
        checkout.changed.iter().filter(|path| !read.contains(path)).cloned().collect()
    }

    /// For each object, the file of the base that holds its manifest, where just one that its manager reads does.
    pub fn manifest_files<'o>(
        &self,
        index: &Index,
        objects: impl Iterator<Item = &'o ObjectId>,
    ) -> BTreeMap<ObjectId, String> {
        let mut found = BTreeMap::new();
        let Some(checkout) = &self.supplies.checkout else { return found };
        let mut by_manager = BTreeMap::new();
        for id in objects {
            for manager in Graph(index).managers(id).sources(index) {
                let Some(reads) = self.base_reads.get(&manager) else { continue };
                let files = by_manager.entry(manager).or_insert_with(|| ManifestFiles::among(checkout, reads));
                found.extend(files.holding(id).map(|path| (id.clone(), path.to_owned())));
            }
        }
        found
    }

    /// Null for a release.
    pub(super) fn live(&self, id: &ObjectId) -> &Value {
        self.supplies.documents.get(id).unwrap_or(&Value::Null)
    }

    pub(super) fn proposed(&self, id: &ObjectId) -> &Value {
        self.edits.get(id).map_or(self.live(id), |edit| &edit.document)
    }

    fn merged_side(&self, id: &ObjectId) -> Side<'_> {
        static NOTHING: BTreeSet<ObjectId> = BTreeSet::new();
        Side::Merged { edits: &self.edits, named: self.base_reads.get(id).map_or(&NOTHING, |reads| &reads.data) }
    }

    /// Goes on until it is done, or needs the data of the Secrets and ConfigMaps that it returns.
    pub fn advance(&mut self, index: &Index) -> BTreeSet<ObjectId> {
        while !self.due.is_empty() {
            let tasks: Vec<_> = self.due.iter().filter_map(|id| self.task(index, id)).collect();
            let wanted: BTreeSet<_> = tasks
                .iter()
                .flat_map(|task| self.data_for(task))
                .filter(|id| !self.supplies.data.contains_key(id))
                .collect();
            if !wanted.is_empty() {
                return wanted;
            }
            let is_endless = self.waves >= MAX_WAVES || self.deltas.len() + tasks.len() > MAX_MANAGERS;
            let deltas = in_parallel(&tasks, |task| (task.id.clone(), self.delta(task, is_endless)));
            self.deltas.extend(deltas);
            self.waves += 1;
            self.due = if is_endless { BTreeSet::new() } else { self.follow_edits() };
        }
        BTreeSet::new()
    }

    fn task<'a>(&self, index: &'a Index, id: &'a ObjectId) -> Option<Task<'a>> {
        let tool = renderer_of(id.kind())?;
        let places = [self.live(id), self.proposed(id)].map(|document| Landing::of(index, id, document));
        Some(Task { id, tool, options: tool.render_options(index, id), places })
    }

    fn given_for(&self, id: &ObjectId) -> Option<&Vec<Value>> {
        self.given.as_ref().filter(|(manager, _)| manager == id).map(|(_, manifests)| manifests)
    }

    /// Whether it is sure to render what it did.
    fn is_same(&self, Task { id, tool, .. }: &Task) -> bool {
        let [before, after] =
            [self.live(id), self.proposed(id)].map(|document| tool.render_inputs(id.kind(), document));
        let is_untouched =
            |reads: &Reads| !self.touches_files(reads) && !reads.objects.iter().any(|id| self.edits.contains_key(id));
        before == after && self.base_reads.get(id).is_some_and(is_untouched) && self.given_for(id).is_none()
    }

    fn data_for(&self, task @ Task { id, tool, options, .. }: &Task) -> BTreeSet<ObjectId> {
        if self.given_for(id).is_some() || self.is_same(task) {
            return BTreeSet::new();
        }
        let mut wanted = self.base_reads.get(id).map(|reads| reads.data.clone()).unwrap_or_default();
        if let Some(edit) = self.edits.get(id) {
            let workshop = Workshop::probe(&self.supplies, self.merged_side(id));
            drop(tool.render(&workshop, &RenderJob { id, document: &edit.document, options }));
            wanted.extend(workshop.into_reads().data);
        }
        wanted
    }

    fn delta(&self, task @ Task { id, tool, options, places }: &Task, is_endless: bool) -> Delta {
        let workshops = [Side::Base, self.merged_side(id)].map(|side| Workshop::new(&self.supplies, side));
        let render = |side: usize, document| {
            let manifests = tool.render(&workshops[side], &RenderJob { id, document, options })?;
            Ok(places[side].identify(*tool, id, manifests))
        };
        let (mut before, mut after, mut in_default_namespace) = (None, After::Same, BTreeSet::new());
        if let Some(manifests) = self.given_for(id) {
            after = After::Renders(compare(BTreeMap::new(), places[1].identify(*tool, id, manifests.clone())));
        } else if is_endless {
            after = After::Failure(Failure::not_rendered("managers go on adding managers without end"));
        } else if !self.is_same(task) {
            let old = self.supplies.documents.get(id).map(|live| render(0, live));
            before =
                old.as_ref().map(|old| old.as_ref().map(|old| old.keys().cloned().collect()).map_err(Failure::clone));
            let old = old.and_then(Result::ok).unwrap_or_default();
            in_default_namespace = places[0].displaced_in(&places[1], &old);
            after = render(1, self.proposed(id)).map_or_else(After::Failure, |new| After::Renders(compare(old, new)));
        }
        let is_private = workshops.iter().any(Workshop::is_private);
        let [mut reads, new_reads] = workshops.map(Workshop::into_reads);
        let is_another_chart = reads.chart.as_ref().zip(new_reads.chart.as_ref()).is_some_and(|(old, new)| old != new);
        reads.extend(new_reads);
        reads.follows_base |=
            self.given_for(id).is_some() || self.base_reads.get(id).is_some_and(|reads| reads.follows_base);
        let edits = || reads.objects.iter().chain([*id]).filter_map(|id| self.edits.get(id));
        Delta {
            leaving_early: before
                .as_ref()
                .and_then(|before| self.leaving_early(task, before.as_ref().ok()?))
                .unwrap_or_default(),
            is_private: is_private || edits().any(|edit| edit.is_private),
            awaits_sync: !self.touches_files(&reads) && edits().any(|edit| edit.awaits_sync),
            clusters: places.each_ref().map(|place| place.cluster.clone()),
            in_default_namespace,
            is_another_chart,
            after,
            before,
            reads,
        }
    }

    fn leaving_early(
        &self,
        Task { id, tool, options, places }: &Task,
        before: &BTreeSet<ObjectId>,
    ) -> Option<Vec<ObjectId>> {
        let (reads, no_edits) = (self.base_reads.get(id)?, BTreeMap::new());
        let is_edited = reads.objects.iter().chain([*id]).any(|id| self.edits.contains_key(id));
        if !is_edited || !self.touches_files(reads) || places[0].cluster.is_none() {
            return None;
        }
        let workshop = Workshop::new(&self.supplies, Side::Merged { edits: &no_edits, named: &reads.data });
        let manifests = tool.render(&workshop, &RenderJob { id, document: self.live(id), options }).ok()?;
        let meanwhile = places[0].identify(*tool, id, manifests);
        Some(before.iter().filter(|id| !meanwhile.contains_key(id)).cloned().collect())
    }

    /// Works out the edits anew, and returns the managers that must be rendered because of that.
    fn follow_edits(&mut self) -> BTreeSet<ObjectId> {
        let edits: BTreeMap<_, _> =
            self.deltas.iter().flat_map(|(manager, delta)| self.edits_by(manager, delta)).collect();
        let changed: BTreeSet<_> =
            edits.keys().chain(self.edits.keys()).filter(|id| edits.get(id) != self.edits.get(id)).cloned().collect();
        self.edits = edits;
        let all_reads = self.base_reads.iter().chain(self.deltas.iter().map(|(id, delta)| (id, &delta.reads)));
        let readers = all_reads.filter(|(_, reads)| !reads.objects.is_disjoint(&changed)).map(|(id, _)| id);
        let mut due: BTreeSet<_> =
            readers.chain(&changed).filter(|id| renderer_of(id.kind()).is_some()).cloned().collect();
        // An earlier wave may have added a manager that a later one doesn't.
        for withdrawn in due.extract_if(.., |id| !self.edits.contains_key(id) && !self.base_reads.contains_key(id)) {
            self.deltas.remove(&withdrawn);
        }
        due
    }

    fn edits_by(&self, manager: &ObjectId, delta: &Delta) -> Vec<(ObjectId, Edit)> {
        let applies = renderer_of(manager.kind())
            .map_or(Applies::Never, |tool| tool.applies(manager.kind(), self.proposed(manager)));
        let matters = |id: &ObjectId| {
            Documents::is_private(id.at())
                || renderer_of(id.kind()).is_some()
                || TOOLS.iter().any(|tool| tool.is_source_kind(id.kind()))
        };
        let edit = |(id, manifest): (&ObjectId, &Manifest)| {
            let live = self.supplies.documents.get(id);
            if manifest.is_same()
                || applies == Applies::Never
                || applies == Applies::OnlyNew && live.is_some()
                || !matters(id)
            {
                return None;
            }
            let mut document = manifest.proposed().clone();
            if let (Some(live), Manifest::Edited { old, new }, false) = (live, manifest, Documents::is_private(id.at()))
            {
                document = live.clone();
                reapply(&mut document, old, new);
            }
            let awaits_sync = delta.awaits_sync || applies == Applies::OnSync;
            Some((id.clone(), Edit { document, is_private: delta.is_private, awaits_sync }))
        };
        delta.members().filter_map(edit).collect()
    }

    /// To be asked before `adopt_policies`.
    pub fn early_pruning(&self, lookup: &Lookup) -> BTreeMap<ObjectId, Vec<ObjectId>> {
        let pruned = |(id, delta): (&ObjectId, &Delta)| {
            let edges = renderer_of(id.kind())?.on_prune(lookup, id, &delta.leaving_early)?.deletes.into_iter();
            Some((
                id.clone(),
                edges.filter(|edge| edge.effect.outcome != Outcome::Kept).map(|edge| edge.object).collect(),
            ))
        };
        self.deltas.iter().filter(|(_, delta)| !delta.leaving_early.is_empty()).filter_map(pruned).collect()
    }

    /// Gives the live managers in the index the ways of pruning that are proposed for them.
    pub fn adopt_policies(&mut self, index: &mut Index, pruned_early: BTreeMap<ObjectId, Vec<ObjectId>>) {
        self.pruned_early = pruned_early;
        for (id, edit) in self.edits.iter().filter(|(_, edit)| !edit.awaits_sync) {
            if let (Some(tool), Some(mut live)) = (renderer_of(id.kind()), index.held(id))
                && let Some(proposed) = observe(index, id, &edit.document)
            {
                tool.adopt_policy(&mut live, &proposed);
                index.apply(live);
            }
        }
    }
}

/// On as many threads as there are cores, since each mostly waits for one renderer.
fn in_parallel<T: Sync, R: Send>(items: &[T], work: impl Fn(&T) -> R + Sync) -> Vec<R> {
    let (queue, results) = (Mutex::new(items.iter()), Mutex::new(Vec::new()));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from).min(items.len()) {
            scope.spawn(|| {
                let done: Vec<_> = std::iter::from_fn(next).map(&work).collect();
                results.lock().unwrap_or_else(PoisonError::into_inner).extend(done);
            });
        }
    });
    results.into_inner().unwrap_or_else(PoisonError::into_inner)
}
