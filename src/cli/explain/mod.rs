//! `explain`: who manages an object, and on what evidence.

mod explanation;
mod text;

use anyhow::bail;

use self::explanation::{Explanation, owner_chain};
pub(super) use self::explanation::{Verdict, findings_about, verdict};
use super::{
    target::{Options, Output},
    terminal,
};
use crate::{
    model::{ObjectId, ReadStatus, Settings},
    source::{
        KubeconfigArgs,
        once::{self, Extent},
    },
    verdict::presence,
};

pub async fn run(options: Options, settings: Settings, kubeconfig: KubeconfigArgs) -> anyhow::Result<()> {
    let mut inspection = options.input.open(settings, kubeconfig).await?;
    inspection.list(Extent::Managers, options.namespace.as_deref()).await?;
    let id = options.resolve(&inspection)?;
    if let Some(connections) = &inspection.connections {
        let wanted = |index: &_| {
            [id.clone()].into_iter().chain(owner_chain(index, &id).into_iter().map(|link| link.owner)).collect()
        };
        once::read_about(connections, &mut inspection.index, &mut inspection.cache, wanted).await;
    }
    let mut index = inspection.index;
    inspection.cache.refresh(&mut index);
    let explanation = Explanation::of(&index, &id);
    if explanation.remote_listers.is_empty() {
        require_known(&index, &id)?;
    }
    terminal::print(|out| match options.output {
        Output::Text => Ok(text::write(out, &explanation)?),
        Output::Json => terminal::json(out, &explanation, true),
    })
}

/// An object that surely doesn't exist, and that nothing lists or claims, is more likely a typing error.
pub(super) fn require_known(index: &crate::index::Index, id: &ObjectId) -> anyhow::Result<()> {
    let is_known = index.facts(id).is_some() || index.listers(id).next().is_some() || presence(index, id).is_some();
    if !is_known && matches!(index.read_status(id.at(), id.namespace()), ReadStatus::Read | ReadStatus::NotServed) {
        bail!("{id} not found; check the name, and -n");
    }
    Ok(())
}
