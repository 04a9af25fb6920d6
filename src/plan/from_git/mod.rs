//! A cluster that is known from Git alone.
//!
//! Its `roots` are what somebody applied by hand. From those the `base` is rendered to a fixed point. Then
//! `objects` and `volumes` add what controllers would have, and the result is indexed like any dump. What can't be
//! rendered gets a `placeholder`, so that the ordinary rules say whether it would go.

mod base;
mod objects;
mod placeholder;
mod roots;
mod suggestions;
mod volumes;

use std::{collections::BTreeSet, path::PathBuf};

use self::{base::RenderedBase, roots::Roots};
use super::{MergePlan, PlanOptions, finish, merge::RenderedMerge, require_followers};
use crate::{
    answer::ImpactItem,
    model::{Flag, ObjectId, Settings, Unread, UnreadReason},
    render::Checkout,
    source::ClusterView,
};

pub use self::placeholder::{IncompleteManager, is_placeholder};

const IS_SYNCED: &str = "The cluster holds what the base says: every manager is synced, and nothing else is there.";
const ERASES: &str = "A claim's volume is erased with it, where Git has neither that volume nor its StorageClass.";

pub struct GitCluster {
    pub view: ClusterView,
    /// One for each manager whose members aren't all known.
    pub gaps: Vec<Unread>,
    pub assumptions: Vec<String>,
}

fn open(
    checkout: Checkout,
    paths: &[PathBuf],
    settings: Settings,
    options: &PlanOptions,
) -> anyhow::Result<RenderedBase> {
    let settings = Settings { is_from_git: true, ..settings };
    let (roots, checkout) = Roots::find(checkout, paths, &settings, options)?;
    RenderedBase::start(roots, checkout, settings, options)
}

/// With all its charts, if they may be downloaded.
pub fn cluster(
    checkout: Checkout,
    paths: &[PathBuf],
    settings: Settings,
    options: &PlanOptions,
) -> anyhow::Result<GitCluster> {
    let mut base = open(checkout, paths, settings, options)?;
    base.wants_all_charts = true;
    base.render()?;
    let assumed = objects::assume_cluster(&base)?;
    let gaps = assumed.incomplete.keys().map(|id| Unread::object(id, UnreadReason::NotRendered)).collect();
    let assumptions = assumptions(&base, !assumed.erased_by_assumption.is_empty(), base.renderings.keys());
    Ok(GitCluster { view: assumed.view, gaps, assumptions })
}

/// Which charts bear on the answer shows only in a plan. So it is made without them, and again once they are rendered.
pub async fn plan(
    checkout: Checkout,
    paths: &[PathBuf],
    settings: Settings,
    options: &PlanOptions,
) -> anyhow::Result<MergePlan> {
    let mut base = open(checkout, paths, settings, options)?;
    loop {
        base.render()?;
        let objects::AssumedCluster { mut view, incomplete, erased_by_assumption } = objects::assume_cluster(&base)?;
        let (edits, reads) = base.edits_by_hand(&view.index);
        let mut merge = RenderedMerge::new(&view.index, base.inputs, None, options.renderer);
        let is_named = |checkout: &Checkout| !checkout.repositories.is_disjoint(&merge.repositories());
        if merge.inputs.checkout.as_deref().is_some_and(is_named) {
            require_followers(&merge)?;
        }
        merge.incomplete = incomplete;
        merge.apply_by_hand(&view.index, edits, reads);
        let mut plan = finish(&mut view, &mut merge).await?;

        let concerned = plan.managers.iter().map(|manager| &manager.id).chain(merge.deltas.keys());
        let lacking: BTreeSet<_> = concerned.filter(|id| merge.incomplete.contains_key(id)).cloned().collect();
        base.inputs = merge.inputs;
        if options.may_fetch && base.want_charts_of(lacking) {
            continue;
        }

        let is_assumed_lost = |item: &ImpactItem| item.has(Flag::DataLoss) && erased_by_assumption.contains(&item.id);
        let assumes_a_loss = plan.impact.objects.iter().any(is_assumed_lost);
        let mut assumptions = assumptions(&base, assumes_a_loss, plan.managers.iter().map(|manager| &manager.id));
        for id in merge.by_hand.keys() {
            assumptions.push(format!("Somebody applies the edit of {id} by hand, and prunes nothing."));
        }
        plan.impact.assumptions.splice(..0, assumptions);
        plan.from_git = base.roots.paths;
        return Ok(plan);
    }
}

/// Those that bear on an answer about these managers.
fn assumptions<'m>(
    base: &RenderedBase,
    assumes_a_loss: bool,
    managers: impl Iterator<Item = &'m ObjectId>,
) -> Vec<String> {
    let mut all = vec![IS_SYNCED.into()];
    all.extend(base.roots.assumptions.iter().cloned());
    if assumes_a_loss {
        all.push(ERASES.into());
    }
    let renderings = managers.filter_map(|id| base.renderings.get(id));
    let of_managers: BTreeSet<_> = renderings.flat_map(|rendering| &rendering.reads.assumptions).collect();
    all.extend(of_managers.into_iter().cloned());
    all
}
