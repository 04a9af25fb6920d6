//! Renders one manager on both sides of the merge.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    delta::{After, ApplyTarget, Delta, Rendering, compare},
    merge::RenderedMerge,
};
use crate::{
    index::{Documents, Index},
    model::ObjectId,
    render::{Edit, Failure, Reads, Rendered, Side, SourceReader, fields::UnknownFields, paths},
    tools::{RenderJob, RenderOptions, Tool, flux, renderer_of},
};

static NO_DATA: BTreeSet<ObjectId> = BTreeSet::new();

/// With all that it needs from the index, which other threads can't read.
pub struct Task<'a> {
    merge: &'a RenderedMerge,
    pub id: &'a ObjectId,
    tool: &'static dyn Tool,
    options: RenderOptions,
    /// Before and after.
    places: [ApplyTarget<'a>; 2],
    /// `None` for a manager that the merge adds.
    base_reads: Option<&'a Reads>,
    given: Option<&'a Vec<Value>>,
}

impl<'a> Task<'a> {
    pub fn of(merge: &'a RenderedMerge, index: &'a Index, id: &'a ObjectId) -> Option<Self> {
        let tool = renderer_of(id.kind())?;
        Some(Self {
            options: tool.render_options(index, id),
            places: [merge.live(id), merge.proposed(id)].map(|document| ApplyTarget::of(index, id, document)),
            base_reads: merge.base_reads.get(id),
            given: merge.given.as_ref().filter(|(manager, _)| manager == id).map(|(_, manifests)| manifests),
            merge,
            id,
            tool,
        })
    }

    fn side<'e>(&'e self, edits: &'e BTreeMap<ObjectId, Edit>) -> Side<'e> {
        Side::Merged { edits, named: self.base_reads.map_or(&NO_DATA, |reads| &reads.data) }
    }

    /// `place` is 0 where the manager is as it was, and 1 where it is as proposed.
    fn render(&self, reader: &SourceReader, place: usize) -> Rendered<Rendering> {
        let document = [self.merge.live(self.id), self.merge.proposed(self.id)][place];
        let manifests = self.tool.render(reader, &RenderJob { id: self.id, document, options: &self.options })?;
        Ok(self.places[place].identify(self.tool, self.id, manifests))
    }

    fn probe(&self, edits: &BTreeMap<ObjectId, Edit>) -> Reads {
        let reader = SourceReader::without_rendering(&self.merge.inputs, self.side(edits));
        drop(self.render(&reader, 1));
        reader.into_reads()
    }

    fn has_edited_objects(&self, reads: &Reads) -> bool {
        reads.objects.iter().any(|id| self.merge.edits.contains_key(id))
    }

    /// Whether nothing that it renders from changes, but for some files.
    fn is_same_but(&self, is_left_out: fn(&str) -> bool) -> bool {
        let Self { merge, id, tool, .. } = self;
        let [before, after] = [merge.live(id), merge.proposed(id)]
            .map(|document| (tool.render_inputs(id.kind(), document), tool.unknown_fields(id.kind(), document)));
        let is_untouched =
            |reads: &Reads| !merge.touches_files_but(reads, is_left_out) && !self.has_edited_objects(reads);
        before == after && self.base_reads.is_some_and(is_untouched) && self.given.is_none()
    }

    /// The Secrets and ConfigMaps that rendering it takes.
    pub fn wanted_data(&self) -> BTreeSet<ObjectId> {
        if self.given.is_some() || self.is_same_but(|_| false) {
            return BTreeSet::new();
        }
        let mut wanted = self.base_reads.map(|reads| reads.data.clone()).unwrap_or_default();
        if self.merge.edits.contains_key(self.id) {
            let reads = self.probe(&self.merge.edits);
            wanted.extend(self.without_late_data(&reads).into_iter().flat_map(|edits| self.probe(&edits).data));
            wanted.extend(reads.data);
        }
        wanted
    }

    pub fn delta(&self, is_endless: bool) -> Delta {
        let Self { merge, id, places, .. } = self;
        let readers = [Side::Base, self.side(&merge.edits)].map(|side| SourceReader::new(&merge.inputs, side));
        let mut old = None;
        let mut new = None;
        if let Some(manifests) = self.given {
            new = Some(Ok(places[1].identify(self.tool, id, manifests.clone())));
        } else if is_endless {
            new = Some(Err(Failure::not_rendered("managers go on adding managers without end")));
        } else if !self.is_same_but(|_| false) {
            old = merge.inputs.documents.contains_key(id).then(|| self.render(&readers[0], 0));
            if matches!(old, Some(Err(_))) && self.is_same_but(paths::is_inert) {
                old = None;
            } else {
                new = Some(self.render(&readers[1], 1));
            }
        }
        let is_private = readers.iter().any(SourceReader::is_private);
        let [mut reads, new_reads] = readers.map(SourceReader::into_reads);
        let releases = reads.release.as_ref().zip(new_reads.release.as_ref());
        let is_another_chart = releases.is_some_and(|(old, new)| old.chart_name != new.chart_name);
        let is_upgraded = new.is_some() && releases.is_none_or(|(old, new)| old != new);
        if releases.is_some() && !is_upgraded && matches!(new, Some(Ok(_))) {
            // A chart may render otherwise in an upgrade, and there is none.
            new = old.clone();
        }
        let unknown_before = self.unknown_fields(&reads, false);
        let unknown = self.unknown_fields(&new_reads, true);
        if let (Some(_), Some((field, _))) = (&old, unknown.symmetric_difference(&unknown_before).next()) {
            new = Some(Err(Failure::not_rendered(format!("the merge changes `{field}`, whose effect isn't known"))));
        }

        let before = old
            .as_ref()
            .map(|old| old.as_ref().map(|old| old.members.keys().cloned().collect()).map_err(Failure::clone));
        let leaving_early = before.iter().flatten().flat_map(|before| self.leaving_early(before, &new_reads)).collect();
        reads.extend(new_reads);
        reads.follows_base |= self.given.is_some() || self.base_reads.is_some_and(|reads| reads.follows_base);
        let old = old.and_then(Result::ok).unwrap_or_default().members;
        let in_default_namespace = places[0].displaced_in(&places[1], &old);
        let (after, hooks) = match new {
            None => (After::Same, BTreeMap::new()),
            Some(Err(failure)) => (After::Failure(failure), BTreeMap::new()),
            Some(Ok(Rendering { members, hooks })) => (After::Renders(compare(old, members)), hooks),
        };
        let edits = || reads.objects.iter().chain([*id]).filter_map(|id| merge.edits.get(id));
        Delta {
            is_private: is_private || edits().any(|edit| edit.is_private),
            awaits_sync: !merge.touches_files(&reads) && edits().any(|edit| edit.awaits_sync),
            clusters: places.each_ref().map(|place| place.cluster.clone()),
            unknown_fields: unknown.into_iter().map(|(field, _)| field).collect(),
            leaving_early,
            in_default_namespace,
            is_another_chart,
            is_upgraded,
            hooks,
            after,
            before,
            reads,
        }
    }

    /// Of the manager, and of the sources that one side has read.
    fn unknown_fields(&self, reads: &Reads, is_merged: bool) -> UnknownFields {
        let document = |id| if is_merged { self.merge.proposed(id) } else { self.merge.live(id) };
        reads.objects.iter().chain([self.id]).flat_map(|id| self.tool.unknown_fields(id.kind(), document(id))).collect()
    }

    /// What it lacks while only a part of the change has reached it.
    fn leaving_early(&self, before: &BTreeSet<ObjectId>, new_reads: &Reads) -> BTreeSet<ObjectId> {
        let Self { merge, id, .. } = self;
        let Some(reads) = self.base_reads.filter(|_| self.places[0].cluster.is_some()) else { return BTreeSet::new() };
        let is_edited = merge.edits.contains_key(id);
        let has_new_files = merge.touches_files(reads);
        let only_the_files =
            (has_new_files && (is_edited || self.has_edited_objects(reads))).then(|| (BTreeMap::new(), 0));
        let all_but_the_data = self.without_late_data(new_reads).filter(|_| is_edited).map(|edits| (edits, 1));
        let lacking = |(edits, place): (BTreeMap<ObjectId, Edit>, usize)| {
            let meanwhile = self.render(&SourceReader::new(&merge.inputs, self.side(&edits)), place).ok()?;
            Some(before.iter().filter(move |id| !meanwhile.members.contains_key(id)).cloned())
        };
        only_the_files.into_iter().chain(all_but_the_data).filter_map(lacking).flatten().collect()
    }

    /// The edits that it reads, but for the Secrets and ConfigMaps that another manager applies in its own time than the
    /// one that edits it. `None` if there is no such.
    fn without_late_data(&self, reads: &Reads) -> Option<BTreeMap<ObjectId, Edit>> {
        let edits = &self.merge.edits;
        let mut earlier = flux::waits_for(self.id, self.merge.proposed(self.id));
        earlier.extend(edits.get(self.id).map(|own| own.by.clone()));
        let is_late = |id: &ObjectId, edit: &Edit| Documents::is_private(id.at()) && !earlier.contains(&edit.by);
        let read = || reads.objects.iter().filter_map(|id| edits.get_key_value(id));
        let meanwhile = |(id, edit): (&ObjectId, &Edit)| match (is_late(id, edit), edit.is_new) {
            (false, _) => Some((id.clone(), edit.clone())),
            (true, true) => Some((id.clone(), Edit { document: Value::Null, ..edit.clone() })),
            (true, false) => None,
        };
        read().any(|(id, edit)| is_late(id, edit)).then(|| read().filter_map(meanwhile).collect())
    }
}
