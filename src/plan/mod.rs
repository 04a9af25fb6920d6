//! What merging a change would remove.
//!
//! `plan` is the one entry. It gathers the `inputs`, and renders the `merge`: each manager whose inputs change is a `task`
//! that gives a `delta`, and whatever that `edits` in other managers is rendered next. `removals` asks the tools what
//! they then delete, and the `prediction` follows that through `impact`'s rules. The `answer` adds `findings`, `gaps`, and
//! `notes` on each manager. With no cluster, `from_git` makes one up from the base first.

mod answer;
mod delta;
mod edits;
mod findings;
pub mod from_git;
mod gaps;
mod inputs;
mod merge;
mod notes;
mod prediction;
mod removals;
mod scaling;
mod target;
mod task;
#[cfg(test)]
mod tests;

use std::{collections::BTreeSet, sync::Arc};

use anyhow::bail;
use indicatif::ProgressBar;
use serde_json::Value;

use self::merge::RenderedMerge;
pub use self::{
    answer::{MergePlan, PlanManager},
    notes::ManagerChange,
};
use crate::{
    model::{ObjectId, text::printable},
    render::{Checkout, Rendered, SourceReader},
    source::ClusterView,
    tools::{RenderJob, Tool},
};

/// Of the repositories that a message lists.
const MAX_NAMED: usize = 10;

/// What is to be merged.
pub enum Proposal {
    Branch(Arc<Checkout>),
    /// All the manifests that one manager would have.
    Manifests(ObjectId, Vec<Value>),
}

/// Turns a manager's source into manifests.
pub type Renderer = fn(&dyn Tool, &SourceReader, &RenderJob) -> Rendered<Vec<Value>>;

/// As the manager's own tool would.
pub const TOOLS_RENDERER: Renderer = |tool, reader, job| tool.render(reader, job);

pub struct PlanOptions {
    /// Whether anything may be downloaded.
    pub may_fetch: bool,
    pub renderer: Renderer,
    /// It is told what is being downloaded or rendered.
    pub progress: ProgressBar,
}

/// The view must have been listed. Its index is left with the policies that the merge proposes.
pub async fn plan(view: &mut ClusterView, proposal: Proposal, options: &PlanOptions) -> anyhow::Result<MergePlan> {
    let (checkout, given) = match proposal {
        Proposal::Branch(checkout) => (Some(checkout), None),
        Proposal::Manifests(manager, manifests) => (None, Some((manager, manifests))),
    };
    let inputs = inputs::gather(view, checkout, options).await;
    let mut merge = RenderedMerge::new(&view.index, inputs, given, options.renderer);
    require_followers(&merge)?;
    finish(view, &mut merge).await
}

async fn finish(view: &mut ClusterView, merge: &mut RenderedMerge) -> anyhow::Result<MergePlan> {
    while let wanted = merge.advance(&view.index)
        && !wanted.is_empty()
    {
        for id in wanted {
            let data = view.data(&id).await;
            merge.inputs.data.insert(id, data);
        }
    }
    // This is pruned under the live policies, so it is asked before the index gets the proposed ones.
    merge.pruned_early = view.with_reads(|lookup| merge.early_pruning(lookup)).await;
    merge.adopt_policies(&mut view.index);
    let cluster = view.cluster_name().await?;
    Ok(view.with_reads(|lookup| MergePlan::of(lookup, merge, &cluster)).await)
}

/// The wrong cluster or the wrong branch would otherwise pass for a harmless change.
fn require_followers(merge: &RenderedMerge) -> anyhow::Result<()> {
    let Some(checkout) = &merge.inputs.checkout else { return Ok(()) };
    if merge.has_followers() {
        return Ok(());
    }
    let repositories = merge.repositories();
    let named = merge.base_reads.values().flat_map(|reads| &reads.repositories);
    let revisions: BTreeSet<_> = named.filter(|(address, _)| checkout.is_at(address)).map(|(_, name)| name).collect();
    let seen = if repositories.is_empty() {
        "none names a Git repository, or they can't be listed".into()
    } else if revisions.iter().any(|name| !name.is_empty()) {
        format!("they follow {}", list_some(revisions.into_iter().filter(|name| !name.is_empty())))
    } else {
        format!("they name {}", list_some(&repositories))
    };
    bail!(
        "no manager in this cluster follows the branch `{}` of {}: {seen}. Check the context, or pass --base or --repo",
        printable(&checkout.branch),
        list_some(&checkout.repositories),
    )
}

fn list_some<'a>(names: impl IntoIterator<Item = &'a String>) -> String {
    let names: Vec<_> = names.into_iter().take(MAX_NAMED).map(|name| printable(name)).collect();
    names.join(", ")
}
