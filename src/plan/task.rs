//! Renders one manager on both sides of the merge.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::{
    delta::{After, BeforeAndAfter, Coverage, Delta, Meanwhile, compare},
    merge::RenderedMerge,
    target::{ApplyTarget, Rendering},
};
use crate::{
    index::{Documents, Index},
    model::ObjectId,
    render::{Edit, Failure, Reads, Rendered, Side, SourceReader, fields::UnknownFields, paths},
    tools::{RenderJob, RenderOptions, Tool, flux, renderer_of},
};

type Edits = BTreeMap<ObjectId, Edit>;

/// With all that it needs from the index, which other threads can't read.
pub struct Task<'a> {
    merge: &'a RenderedMerge,
    pub id: &'a ObjectId,
    tool: &'static dyn Tool,
    options: RenderOptions,
    live: ManagerVersion<'a>,
    proposed: ManagerVersion<'a>,
    /// `None` for a manager that the merge adds.
    base_reads: Option<&'a Reads>,
    given: Option<&'a Vec<Value>>,
}

/// The manager itself, as it is or as it would be.
struct ManagerVersion<'a> {
    document: &'a Value,
    target: ApplyTarget<'a>,
}

/// Each is `None` if that side needn't be rendered.
type Renderings = BeforeAndAfter<Option<Rendered<Rendering>>>;

impl<'a> Task<'a> {
    pub fn of(merge: &'a RenderedMerge, index: &'a Index, id: &'a ObjectId) -> Option<Self> {
        let tool = renderer_of(id.kind())?;
        let version = |document| ManagerVersion { document, target: ApplyTarget::of(index, id, document) };
        Some(Self {
            options: tool.render_options(index, id),
            live: version(merge.live(id)),
            proposed: version(merge.proposed(id)),
            base_reads: merge.base_reads.get(id),
            given: merge.given.as_ref().filter(|(manager, _)| manager == id).map(|(_, manifests)| manifests),
            merge,
            id,
            tool,
        })
    }

    /// The Secrets and ConfigMaps that rendering it takes.
    pub fn wanted_data(&self) -> BTreeSet<ObjectId> {
        if self.given.is_some() || self.has_the_same_inputs() {
            return BTreeSet::new();
        }
        let mut wanted = self.base_reads.map(|reads| reads.data.clone()).unwrap_or_default();
        if self.is_edited() || self.base_reads.is_some_and(|reads| self.has_edited_objects(reads)) {
            let reads = self.reads_with(&self.merge.edits);
            if let Some(edits) = self.without_late_data(&reads) {
                wanted.extend(self.reads_with(&edits).data);
            }
            wanted.extend(reads.data);
        }
        wanted
    }

    pub fn delta(&self, is_endless: bool) -> Delta {
        let mut base_reader = SourceReader::new(&self.merge.inputs, Side::Base);
        let mut merged_reader = SourceReader::new(&self.merge.inputs, self.merged_side(&self.merge.edits));
        let Renderings { before: old, after: mut new } =
            self.render_both(&mut base_reader, &mut merged_reader, is_endless);
        let renders_with_a_secret = base_reader.is_private() || merged_reader.is_private();
        let mut reads = base_reader.into_reads();
        let new_reads = merged_reader.into_reads();

        let releases = reads.release.as_ref().zip(new_reads.release.as_ref());
        let is_another_chart = releases.is_some_and(|(old, new)| old.chart_name != new.chart_name);
        let is_upgraded = new.is_some() && releases.is_none_or(|(old, new)| old != new);
        if releases.is_some() && !is_upgraded && matches!(new, Some(Ok(_))) {
            // A chart may render otherwise in an upgrade, and there is none.
            new = old.clone();
        }

        let unknown_before = self.unknown_fields(&reads, |id| self.merge.live(id));
        let unknown = self.unknown_fields(&new_reads, |id| self.merge.proposed(id));
        let changed_field = unknown.symmetric_difference(&unknown_before).next().filter(|_| old.is_some());
        if let Some((field, _)) = changed_field {
            new = Some(Err(Failure::not_rendered(format!("the merge changes `{field}`, whose effect isn't known"))));
        }
        if let Some(what) = changed_unread_values(&reads, &new_reads).filter(|_| new.is_some()) {
            let cause = format!("the merge changes its values from {what}, which can't be read");
            new = Some(Err(Failure::not_rendered(cause)));
        }

        let is_rendered = |kind: &str, name: &str| {
            let mut members = [&old, &new].into_iter().flatten().flatten().flat_map(|side| side.members.keys());
            members.any(|id| id.kind().name() == kind && id.name() == name)
        };
        let coverage = Coverage::of(&reads, &new_reads, is_rendered);
        // Only the same lack on both sides shows what leaves the rest.
        let lacks_the_same = matches!(old, Some(Ok(_))) && coverage.is_partial.before;
        if let Some(cause) = coverage.changed_part.as_ref().filter(|_| old.is_some() && !lacks_the_same) {
            new = Some(Err(cause.clone()));
        }

        let (before, old_members) = match old {
            Some(Ok(old)) => (Some(Ok(old.members.keys().cloned().collect())), old.members),
            Some(Err(failure)) => (Some(Err(failure)), BTreeMap::new()),
            None => (None, BTreeMap::new()),
        };
        let meanwhile = self.meanwhile(&old_members, &new_reads, coverage.is_partial.before);
        let in_default_namespace = self.live.target.displaced_in(&self.proposed.target, &old_members);
        let private = old_members.iter().filter(|(id, _)| Documents::is_private(id.at()));
        let former_labels =
            private.map(|(id, manifest)| (id.clone(), manifest["metadata"]["labels"].clone())).collect();
        let (after, hooks) = match new {
            None => (After::Same, BTreeMap::new()),
            Some(Err(failure)) => (After::Failure(failure), BTreeMap::new()),
            Some(Ok(Rendering { members, hooks })) => (After::Renders(compare(old_members, members)), hooks),
        };

        reads.extend(new_reads);
        reads.follows_base |= self.given.is_some() || self.base_reads.is_some_and(|reads| reads.follows_base);
        let edits: Vec<_> = reads.objects.iter().chain([self.id]).filter_map(|id| self.merge.edits.get(id)).collect();
        Delta {
            is_private: renders_with_a_secret || edits.iter().any(|edit| edit.is_private),
            awaits_sync: !self.merge.touches_files(&reads) && edits.iter().any(|edit| edit.awaits_sync),
            clusters: BeforeAndAfter {
                before: self.live.target.cluster.clone(),
                after: self.proposed.target.cluster.clone(),
            },
            unknown_fields: unknown.into_iter().map(|(field, _)| field).collect(),
            has_changed_reads: self.has_changed_reads_but(|_| false),
            former_labels,
            coverage,
            meanwhile,
            in_default_namespace,
            is_another_chart,
            is_upgraded,
            hooks,
            after,
            before,
            reads,
        }
    }

    fn render_both(
        &self,
        base_reader: &mut SourceReader,
        merged_reader: &mut SourceReader,
        is_endless: bool,
    ) -> Renderings {
        if let Some(manifests) = self.given {
            let given = self.proposed.target.identify(self.tool, self.id, manifests.clone());
            return Renderings { before: None, after: Some(Ok(given)) };
        }
        if is_endless {
            let failure = Failure::not_rendered("managers go on adding managers without end");
            return Renderings { before: None, after: Some(Err(failure)) };
        }
        let unaffected = Renderings { before: None, after: None };
        if self.has_the_same_inputs() {
            return unaffected;
        }
        let render_after = move || self.render(merged_reader, &self.proposed);
        if !self.merge.inputs.documents.contains_key(self.id) {
            return Renderings { before: None, after: Some(render_after()) };
        }
        if !self.has_the_same_inputs_but(paths::is_inert) {
            let (before, after) = rayon::join(move || self.render(base_reader, &self.live), render_after);
            return Renderings { before: Some(before), after: Some(after) };
        }
        // Only documentation changes, which doesn't affect a manager that can't be rendered.
        let before = self.render(base_reader, &self.live);
        if before.is_err() || base_reader.missing_part().is_some() {
            return unaffected;
        }
        Renderings { before: Some(before), after: Some(render_after()) }
    }

    fn render(&self, reader: &SourceReader, version: &ManagerVersion) -> Rendered<Rendering> {
        if !reader.is_dry_run() {
            reader.inputs.progress.set_message(format!("Rendering {}", self.id));
        }
        let job = RenderJob { id: self.id, document: version.document, options: &self.options };
        let manifests = (self.merge.renderer)(self.tool, reader, &job)?;
        version.target.identify(self.tool, self.id, manifests).without_stand_ins()
    }

    fn merged_side<'e>(&'e self, edits: &'e Edits) -> Side<'e> {
        Side::Merged { edits, named: self.base_reads.map_or(&self.merge.data_in_reach, |reads| &reads.data) }
    }

    /// What the proposed manager would read, found without rendering it.
    fn reads_with(&self, edits: &Edits) -> Reads {
        let reader = SourceReader::without_rendering(&self.merge.inputs, self.merged_side(edits));
        drop(self.render(&reader, &self.proposed));
        reader.into_reads()
    }

    fn is_edited(&self) -> bool {
        self.merge.edits.contains_key(self.id)
    }

    fn has_edited_objects(&self, reads: &Reads) -> bool {
        reads.objects.iter().any(|id| self.merge.edits.contains_key(id))
            || !reads.collections.is_empty() && self.merge.edits.keys().any(|id| reads.depends_on(id))
    }

    /// Whether a file or another object that the base was rendered from changes.
    fn has_changed_reads_but(&self, is_file_left_out: fn(&str) -> bool) -> bool {
        self.base_reads.is_some_and(|reads| {
            self.merge.touches_files_but(reads, is_file_left_out) || self.has_edited_objects(reads)
        })
    }

    fn has_the_same_inputs(&self) -> bool {
        self.has_the_same_inputs_but(|_| false)
    }

    fn has_the_same_inputs_but(&self, is_file_left_out: fn(&str) -> bool) -> bool {
        let kind = self.id.kind();
        let own_inputs = |version: &ManagerVersion| {
            (self.tool.render_inputs(kind, version.document), self.tool.unknown_fields(kind, version.document))
        };
        self.base_reads.is_some()
            && self.given.is_none()
            && own_inputs(&self.live) == own_inputs(&self.proposed)
            && !self.has_changed_reads_but(is_file_left_out)
    }

    /// Of the manager, and of the sources that one side has read.
    fn unknown_fields(&self, reads: &Reads, document_of: impl Fn(&ObjectId) -> &'a Value) -> UnknownFields {
        let objects = reads.objects.iter().chain([self.id]);
        objects.flat_map(|id| self.tool.unknown_fields(id.kind(), document_of(id))).collect()
    }

    /// What it does while only a part of the change has reached it. `members` are those of the base.
    fn meanwhile(&self, members: &BTreeMap<ObjectId, Value>, new_reads: &Reads, is_partial: bool) -> Meanwhile {
        let mut result = Meanwhile::default();
        let Some(reads) = self.base_reads else { return result };
        if members.is_empty() || self.live.target.cluster.is_none() {
            return result;
        }
        let mut render_meanwhile = |edits: &Edits, version| {
            let reader = SourceReader::new(&self.merge.inputs, self.merged_side(edits));
            if let Ok(meanwhile) = self.render(&reader, version)
                && (is_partial || reader.missing_part().is_none())
            {
                result.leaving.extend(members.keys().filter(|id| !meanwhile.members.contains_key(id)).cloned());
                result.hooks.extend(meanwhile.hooks);
            }
        };
        // The new files may come before the new settings.
        if self.merge.touches_files(reads) && (self.is_edited() || self.has_edited_objects(reads)) {
            render_meanwhile(&Edits::new(), &self.live);
        }
        // The new settings may come before the new variables.
        if self.is_edited()
            && let Some(edits) = self.without_late_data(new_reads)
        {
            render_meanwhile(&edits, &self.proposed);
        }
        result
    }

    /// The edits that it reads, without those of the Secrets and ConfigMaps that may arrive after its own edit. `None` if
    /// there is no such Secret or ConfigMap.
    fn without_late_data(&self, reads: &Reads) -> Option<Edits> {
        let mut applying_earlier = flux::waits_for(self.id, self.proposed.document);
        applying_earlier.extend(self.merge.edits.get(self.id).map(|own| own.by.clone()));
        let mut meanwhile = Edits::new();
        let mut has_late_data = false;
        for (id, edit) in reads.objects.iter().filter_map(|id| self.merge.edits.get_key_value(id)) {
            let is_late = Documents::is_private(id.at()) && !applying_earlier.contains(&edit.by);
            has_late_data |= is_late;
            if !is_late {
                meanwhile.insert(id.clone(), edit.clone());
            } else if edit.is_new {
                meanwhile.insert(id.clone(), Edit { document: Value::Null, ..edit.clone() });
            }
        }
        has_late_data.then_some(meanwhile)
    }
}

/// The first Helm values that one side had to do without, and the other didn't in just the same way.
fn changed_unread_values<'r>(before: &'r Reads, after: &'r Reads) -> Option<&'r String> {
    let [old, new] = [&before.unread_values, &after.unread_values];
    let only_on_one_side = old.iter().chain(new).find(|values| !old.contains(values) || !new.contains(values));
    only_on_one_side.or(old.first().filter(|_| old != new)).map(|(what, _)| what)
}
