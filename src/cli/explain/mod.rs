//! `explain`: who manages an object, and on what evidence.

mod explanation;
mod text;

use anyhow::bail;

use self::explanation::{Explanation, owner_chain};

use super::{
    target::{Options, Output},
    terminal,
};
use crate::{
    index::Index,
    model::{FindingType, ObjectId, ReadStatus, Reason, Settings},
    source::{
        KubeconfigArgs,
        files::Depth,
        once::{self, Extent},
    },
    tools::ClaimedState,
    verdict::{self, ObjectStatus, Status, presence},
};

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<()> {
    let mut view = options.input.open(settings, kubeconfig, Depth::Facts).await?;
    view.list(Extent::Managers, options.place.namespace.as_deref()).await?;
    let mut id = options.resolve(&view)?;
    if let Some(connections) = &view.connections {
        let wanted = |index: &_| {
            [id.clone()].into_iter().chain(owner_chain(index, &id).into_iter().map(|link| link.owner)).collect()
        };
        once::read_about(connections, &mut view.index, &mut view.cache, wanted).await;
    }
    if view.connections.is_some() && needs_everything(&view.index, &id) {
        view.list(Extent::Everything, options.place.namespace.as_deref()).await?;
        id = options.resolve(&view)?;
    }
    let mut index = view.index;
    view.cache.refresh(&mut index);
    let id = index.judged_as(&id);
    let explanation = Explanation::of(&index, &id);
    if explanation.remote_listers.is_empty() {
        require_known(&index, &id)?;
    }
    terminal::print(|out| match options.output {
        Output::Text => Ok(text::write(out, &explanation)?),
        Output::Json => terminal::json(out, &explanation, true),
    })
}

/// Whether the answer may rest on objects that can't be asked for by name: those that claim a manager which has no
/// object, an orphan's other spellings and its siblings, or the evidence of an installation.
fn needs_everything(index: &Index, id: &ObjectId) -> bool {
    let ObjectStatus { status, findings, assessment } = verdict::status(index, id);
    let is_absent_manager = index.interests.is_manager(id.kind()) && status == Status::Absent;
    let claims_absent = assessment.claims().any(|claim| matches!(claim.claimed_state, ClaimedState::Absent(_)));
    let may_be_orphan = findings.iter().any(|(finding, _)| {
        finding.finding_type() == FindingType::Orphaned || finding.suspected.has(FindingType::Orphaned)
    });
    // Only its manifest tells whether a release lists an object that doesn't claim it.
    let rests_on_manifests = index.settings.helm.read_manifests;
    // An entry that lacks its namespace was picked before any object of that name could be seen.
    let is_a_guess = findings.iter().any(|(finding, _)| finding.reason == Reason::NamespaceRequired);
    is_a_guess || is_absent_manager || claims_absent || may_be_orphan || rests_on_manifests
}

/// An object that surely doesn't exist, and that nothing lists or claims, is more likely a typing error.
pub(super) fn require_known(index: &Index, id: &ObjectId) -> anyhow::Result<()> {
    let is_known = index.facts(id).is_some()
        || index.listers(id).next().is_some()
        || presence(index, id).is_some()
        || index.is_installed(id)
        || index.linked_to(id).next().is_some();
    if !is_known && matches!(index.read_status(id.at(), id.namespace()), ReadStatus::Read | ReadStatus::NotServed) {
        bail!("{id} not found; check the name, and -n");
    }
    Ok(())
}
