//! One look at a cluster or at files, which a command can ask for more.

use serde_json::Value;

use super::{
    Connections,
    data::read_data,
    documents::read_documents,
    files::{FileDetails, Loaded},
    once,
};
use crate::{
    index::{Documents, Index},
    model::{Name, ObjectId},
    tools::{Lookup, Wanted},
    verdict::FindingCache,
};

/// Each level of nested managers can call for another round of reads. What is unread after these is a gap.
const MAX_ROUNDS: usize = 32;

/// An index, and the live cluster behind it if there is one.
pub struct ClusterView {
    pub index: Index,
    pub cache: FindingCache,
    /// `None` for files.
    pub connections: Option<Connections>,
    /// The context's namespace, or `default`.
    pub default_namespace: Name,
    /// Those that have been asked for so far.
    documents: Documents,
    /// Empty for a live cluster.
    details: FileDetails,
}

impl ClusterView {
    pub fn of_cluster(index: Index, connections: Connections, default_namespace: Name) -> Self {
        let connections = Some(connections);
        Self {
            index,
            cache: FindingCache::default(),
            connections,
            default_namespace,
            documents: Documents::default(),
            details: FileDetails::default(),
        }
    }

    pub fn of_files(Loaded { index, cache, details }: Loaded) -> Self {
        Self {
            index,
            cache,
            connections: None,
            default_namespace: "default".into(),
            documents: Documents::default(),
            details,
        }
    }

    /// Does work that asks for whole objects and releases' manifests as it goes, again until it asks for no more.
    pub async fn with_reads<T>(&mut self, work: impl for<'a> Fn(&'a Lookup<'a>) -> T) -> T {
        let mut rounds = 0..MAX_ROUNDS;
        loop {
            self.cache.refresh(&mut self.index);
            let lookup = Lookup::new(&self.index, Some(&self.documents));
            let result = work(&lookup);
            let Wanted { documents, contents } = lookup.take_wanted();
            if documents.is_empty() && contents.is_empty() || rounds.next().is_none() {
                return result;
            }
            for stored in contents.iter() {
                self.index.request_contents(stored);
            }
            match &self.connections {
                Some(connections) => {
                    once::read_contents(connections, &mut self.index).await;
                    read_documents(connections, &self.index, &mut self.documents, documents).await;
                }
                None => {
                    self.details.supply_contents(&mut self.index);
                    for read in documents {
                        self.details.supply_documents(&self.index, &mut self.documents, read);
                    }
                }
            }
        }
    }

    /// With all that has been read so far.
    pub fn lookup(&self) -> Lookup<'_> {
        Lookup::new(&self.index, Some(&self.documents))
    }

    /// What to call the cluster in output.
    pub async fn cluster_name(&self) -> anyhow::Result<String> {
        Ok(match &self.connections {
            Some(connections) => connections.local().address().await?.to_string(),
            None if self.index.settings.is_from_git => "the cluster that Git describes".into(),
            None => "the files' cluster".into(),
        })
    }

    /// A Secret or a ConfigMap, whole. `Ok(None)` if there surely is none.
    pub async fn data(&self, id: &ObjectId) -> Result<Option<Value>, ()> {
        match &self.connections {
            Some(connections) => read_data(connections, &self.index, id).await,
            None if self.index.read_status(id.at(), id.namespace()).is_unseen() => Err(()),
            None => self.details.whole(id).map_err(drop),
        }
    }

    /// `None` for files, or if the server doesn't say.
    pub async fn kubernetes_version(&self) -> Option<String> {
        let version: Value = self.connections.as_ref()?.local().get("/version", "application/json").await.ok()?;
        version["gitVersion"].as_str().map(Into::into)
    }
}
