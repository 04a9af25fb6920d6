//! The objects that `impact` is asked about: by name, by `*` in a name, or by label.

use std::collections::{BTreeMap, BTreeSet};

use anyhow::bail;
use serde::Deserialize;

use crate::{
    cli::target::{Named, Place, find_kind},
    index::Index,
    model::{ClusterKind, Name, ObjectId, ReadStatus, Selector, text::printable},
    source::ClusterView,
    verdict::messages::name_some,
};

#[derive(clap::Args)]
pub struct Targets {
    /// What is deleted: deploy/web, namespace/shop, 'application/shop-*'; release/redis for `helm uninstall`
    #[arg(value_name = "KIND/NAME", required = true)]
    words: Vec<String>,
    /// Choose by label, among the objects of the kinds that are given: `deploy,svc -l team=shop`
    #[arg(short = 'l', long, value_parser = |text: &str| Selector::try_from(text.to_owned()))]
    selector: Option<Selector>,
    /// Let `*` and --selector choose in every namespace
    #[arg(short = 'A', long, conflicts_with = "namespace")]
    all_namespaces: bool,
    #[command(flatten)]
    pub place: Place,
}

impl Targets {
    pub async fn resolve(&self, view: &mut ClusterView) -> anyhow::Result<Vec<ObjectId>> {
        let only_kinds = self.selector.is_some() && self.words.iter().all(|word| !word.contains('/'));
        let named = if only_kinds {
            self.words.iter().flat_map(|word| word.split(',')).map(|kind| Named { kind, name: "*" }).collect()
        } else {
            Named::all_in(&self.words)?
        };
        let mut targets = Vec::new();
        let mut chosen = Vec::new();
        for each in named {
            if !each.is_pattern() && self.selector.is_none() {
                targets.push(self.by_name(view, each)?);
                continue;
            }
            let fitting = self.fitting(view, each).await?;
            if fitting.is_empty() && !only_kinds {
                bail!("nothing matches `{}/{}`; check the name, and -n", printable(each.kind), printable(each.name));
            }
            chosen.extend(fitting);
        }
        targets.extend(self.in_one_namespace(chosen, &view.default_namespace)?);
        if targets.is_empty() {
            bail!("nothing matches the selector; check it, and -n");
        }
        Ok(targets.iter().map(|id| view.index.judged_as(id)).collect())
    }

    /// One that isn't in the context's namespace needs no `-n`, if it is the only one of its name.
    fn by_name(&self, view: &ClusterView, named: Named) -> anyhow::Result<ObjectId> {
        let index = &view.index;
        let id = self.place.resolve(view, named.kind, named.name)?;
        let id = index.judged_as(&id);
        let is_sure = |at| matches!(index.read_status(&at, id.namespace()), ReadStatus::Read | ReadStatus::NotServed);
        if index.facts(&id).is_some()
            || !index.revisions(&id).is_empty()
            || !index.kinds_that_show(&id).into_iter().all(is_sure)
        {
            return Ok(id);
        }
        let namesakes = existing(index, id.at()).into_iter().filter(|other| other.name() == id.name());
        match &Vec::from_iter(namesakes.filter(|_| self.place.namespace.is_none()))[..] {
            [] => bail!("{id} not found; check the name, and -n"),
            [only] => Ok(only.clone()),
            several => bail!("pass -n to choose among {}", name_some(several)),
        }
    }

    async fn fitting(&self, view: &mut ClusterView, named: Named<'_>) -> anyhow::Result<Vec<ObjectId>> {
        let index = &view.index;
        let cluster = self.place.cluster(index)?;
        let at = ClusterKind::new(&cluster, &find_kind(index, &cluster, named.kind)?);
        let namespace = self.place.namespace.as_deref().unwrap_or_default();
        // Choosing among those that happen to be seen would predict another deletion than the one that is meant.
        let is_unseen = |at: &ClusterKind| index.read_status(at, namespace).is_unseen();
        if index.kinds_that_show(&at.id(namespace, "")).iter().any(is_unseen) {
            bail!("{} can't all be listed, so name each one", printable(named.kind));
        }
        let is_near =
            |id: &ObjectId| namespace.is_empty() || id.namespace().is_empty() || **id.namespace() == *namespace;
        let matches = named.matcher()?;
        let fitting: Vec<_> = existing(index, &at).into_iter().filter(|id| is_near(id) && matches(id.name())).collect();
        let Some(selector) = &self.selector else { return Ok(fitting) };
        let documents = view.with_reads(|lookup| fitting.iter().map(|id| lookup.document(id)).collect::<Vec<_>>());
        let mut selected = Vec::new();
        for (id, document) in fitting.iter().zip(documents.await) {
            let Ok(document) = document else { bail!("the labels of {id} can't be read") };
            let labels = BTreeMap::deserialize(&document["metadata"]["labels"]).unwrap_or_default();
            selected.extend(selector.matches_labels(&labels).then(|| id.clone()));
        }
        Ok(selected)
    }

    /// Without `-n` or `-A`: those in the context's namespace, or else those in the only one that has any.
    fn in_one_namespace(&self, mut chosen: Vec<ObjectId>, context: &Name) -> anyhow::Result<Vec<ObjectId>> {
        let namespaces: BTreeSet<_> = chosen.iter().filter_map(ObjectId::namespace_id).collect();
        if self.all_namespaces || namespaces.len() <= 1 {
            return Ok(chosen);
        }
        if namespaces.iter().all(|namespace| namespace.name() != &**context) {
            bail!("pass -n or -A to choose among the objects in {}", name_some(namespaces));
        }
        chosen.retain(|id| id.namespace().is_empty() || id.namespace() == context);
        Ok(chosen)
    }
}

/// The live objects of a kind, or the stored managers of one.
fn existing(index: &Index, at: &ClusterKind) -> BTreeSet<ObjectId> {
    index.objects(at).chain(index.stored_managers().filter(|id| id.at() == at)).cloned().collect()
}
