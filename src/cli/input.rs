//! Where a command's facts come from: files, or one look at a cluster.

use std::{collections::BTreeSet, path::PathBuf, sync::Arc};

use indicatif::{ProgressBar, ProgressStyle};
use k8s_openapi::jiff::Timestamp;

use crate::{
    index::{Index, ReportLink},
    model::{ClusterKind, FindingType, Name, ReadStatus, Settings, Subject, kinds, text::printable},
    source::{
        Buffers, ClusterView, Connections, KubeconfigArgs,
        files::{Depth, Dump},
        once::{self, Extent},
    },
    tools,
    verdict::{FindingCache, assess},
};

#[derive(clap::Args)]
pub struct Input {
    /// Read `kubectl get` output instead of a cluster: a file, a folder, or - for standard input; can be repeated
    #[arg(short = 'f', long = "filename", value_name = "PATH")]
    files: Vec<PathBuf>,
    /// The files hold the whole cluster, so what they lack doesn't exist
    #[arg(long, requires = "files")]
    complete: bool,
}

impl Input {
    /// Reads the files, or a cluster's catalog only.
    pub async fn open(
        &self,
        settings: Settings,
        kubeconfig: KubeconfigArgs,
        depth: Depth,
    ) -> anyhow::Result<ClusterView> {
        if self.files.is_empty() {
            let connections = Connections::new(&settings, kubeconfig, Buffers::Large);
            let mut index = tools::new_index(Arc::new(settings));
            index.keep_creation_times();
            index.set_time(Timestamp::now());
            once::discover(&connections, &mut index).await?;
            let default_namespace = connections.local().default_namespace().await?;
            return Ok(ClusterView::of_cluster(index, connections, default_namespace));
        }
        let mut dump = Dump::new(settings, depth);
        for path in self.files.iter() {
            dump.read_path(path)?;
        }
        if dump.is_empty() {
            anyhow::bail!(
                "the input holds no Kubernetes object; `kubectl get` prints an empty List when it is forbidden"
            );
        }
        let has_field_managers = dump.has_field_managers;
        let mut view = ClusterView::of_files(dump.finish(self.complete));
        view.index.set_time(Timestamp::now());
        if !has_field_managers && has_orphan_by_label(&view.index, &view.cache) {
            tracing::warn!(
                "the input has no field managers, so a copied label can pass for one that a manager wrote; use `kubectl get --show-managed-fields`"
            );
        }
        if self.complete {
            warn_of_absent_kinds(&view.index);
        }
        Ok(view)
    }
}

/// `--complete` turns a kind that the dump left out into managers that were all deleted.
fn warn_of_absent_kinds(index: &Index) {
    let subjects = index.subjects();
    let is_claimed = |subject| index.linked_to(subject).any(|(link, _)| link == ReportLink::Claims);
    let exists = |subject| index.manager(subject).is_some() || !index.revisions(subject).is_empty();
    let mut absent: BTreeSet<_> = subjects.iter().filter(|subject| is_claimed(subject)).map(Subject::kind).collect();

    for subject in subjects.iter().filter(|subject| exists(subject)) {
        absent.remove(subject.kind());
    }
    for kind in absent {
        tracing::warn!(
            "objects are labelled for a {kind}, but the input has none; if it was left out of the dump, drop --complete",
            kind = kind.name()
        );
    }
}

fn has_orphan_by_label(index: &Index, cache: &FindingCache) -> bool {
    let verdicts = index.subjects().into_iter().filter_map(|subject| cache.verdict(index, &subject, &|_| false));
    let mut orphans =
        verdicts.flat_map(|verdict| verdict.findings).filter(|f| f.finding_type() == FindingType::Orphaned);
    orphans.any(|orphan| assess(index, &orphan.object).stamps.iter().any(|(stamp, _)| !stamp.names_its_object))
}

impl ClusterView {
    /// A mistyped `-n` would otherwise look like a clean namespace.
    pub fn warn_of_unknown(&self, namespaces: &[String]) {
        let index = &self.index;
        let at = ClusterKind::local(&kinds::NAMESPACE);
        for name in namespaces.iter().filter(|name| index.facts(&at.id("", name)).is_none()) {
            let is_named = index.all_objects().any(|id| **id.namespace() == **name)
                || index.subjects().iter().any(|id| **id.namespace() == **name);
            if !is_named && (self.connections.is_none() || index.evidence_status(&at, "") == ReadStatus::Read) {
                tracing::warn!("there is no namespace `{}`", printable(name));
            }
        }
    }

    /// Lists a live cluster. What the caller may not list everywhere is tried in `namespace`.
    pub async fn list(&mut self, extent: Extent, namespace: Option<&str>) -> anyhow::Result<()> {
        let Some(connections) = &self.connections else { return Ok(()) };
        // It draws on standard error, and only if that is a terminal.
        let progress =
            ProgressBar::new(0).with_style(ProgressStyle::with_template("{msg} [{bar:30}] {pos}/{len} kinds")?);
        progress.set_message("Listing");
        once::list(
            connections,
            &mut self.index,
            extent,
            &namespace.map_or(self.default_namespace.clone(), Name::from),
            &progress,
        )
        .await;
        match extent {
            Extent::Everything => {
                progress.set_message("Confirming");
                once::confirm(connections, &mut self.index, &mut self.cache).await;
            }
            Extent::Unconfirmed => drop(self.cache.refresh(&mut self.index)),
            Extent::Managers => {}
        }
        progress.finish_and_clear();
        Ok(())
    }
}
