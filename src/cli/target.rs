//! The object that `explain` or `tree` is asked about, named as kubectl takes it.

use std::collections::BTreeSet;

use anyhow::{anyhow, bail};

use super::input::Input;
use crate::{
    index::Index,
    model::{ClusterKind, Kind, KindInfo, LOCAL, Name, ObjectId, Pattern, builtin, text::printable},
    source::ClusterView,
    verdict::messages::name_some,
};

#[derive(clap::Args)]
pub struct Options {
    /// KIND/NAME, or KIND followed by NAME: deploy/web, Deployment web, deployments.apps/web, release/redis
    #[arg(value_name = "KIND/NAME")]
    kind: String,
    /// The name, if it isn't given with the kind
    name: Option<String>,
    #[command(flatten)]
    pub place: Place,
    /// The format of the output
    #[arg(short, long, value_enum, default_value = "text", value_name = "FORMAT")]
    pub output: Output,
    #[command(flatten)]
    pub input: Input,
}

// Where to look for an object that is named on the command line.
#[derive(Default, clap::Args)]
pub struct Place {
    /// The object's namespace [default: the context's]
    #[arg(short, long)]
    pub namespace: Option<String>,
    /// The object's cluster: a name from the clusters setting, or hub [default: this one]
    #[arg(long = "remote-cluster", value_name = "NAME")]
    pub cluster: Option<String>,
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Output {
    #[value(alias = "table")]
    Text,
    Json,
}

impl Options {
    pub fn resolve(&self, view: &ClusterView) -> anyhow::Result<ObjectId> {
        self.place.resolve_words(view, &self.kind, self.name.as_deref())
    }
}

impl Place {
    pub fn resolve_words(&self, view: &ClusterView, first: &str, second: Option<&str>) -> anyhow::Result<ObjectId> {
        match (first.split_once('/'), second) {
            (Some((kind, name)), None) if !name.is_empty() => self.resolve(view, kind, name),
            (None, Some(name)) => self.resolve(view, first, name),
            _ => bail!("name one object, as KIND/NAME or KIND NAME"),
        }
    }

    pub fn cluster(&self, index: &Index) -> anyhow::Result<Name> {
        let cluster = Name::from(self.cluster.as_deref().unwrap_or_default());
        if !index.clusters().contains(&cluster) {
            bail!("the settings name no cluster `{}`", printable(&cluster));
        }
        Ok(cluster)
    }

    pub fn resolve(&self, view: &ClusterView, kind: &str, name: &str) -> anyhow::Result<ObjectId> {
        let index = &view.index;
        let cluster = self.cluster(index)?;
        let kind = find_kind(index, &cluster, kind)?;
        let is_manager = index.interests.is_manager(&kind);
        let namespaced = is_manager || index.catalog(&cluster).is_namespaced(&kind) != Some(false);
        let namespace = if namespaced { self.namespace.as_deref().unwrap_or(&view.default_namespace) } else { "" };
        let id = ClusterKind::new(&cluster, &kind).id(namespace, name);
        if index.facts(&id).is_some() || index.listers(&id).next().is_some() || !namespaced {
            return Ok(id);
        }
        // A manager may be the hub's, or have no namespace; and files have no context to give one.
        let subjects = if is_manager { index.subjects() } else { Default::default() };
        if subjects.contains(&id) {
            return Ok(id);
        }
        // A live cluster has a context, so there only an entry that lacks its namespace can be meant instead.
        let is_live = view.connections.is_some();
        let objects = index.identities(id.at()).filter(|other| !is_live || other.namespace().is_empty());
        let fits = |other: &&ObjectId| {
            (other.kind(), other.name()) == (&kind, name)
                && (self.cluster.is_none() || *other.cluster() == cluster)
                && (self.namespace.is_none() || other.namespace().is_empty() || other.namespace() == id.namespace())
        };
        let candidates: BTreeSet<_> = subjects.iter().chain(objects).filter(fits).collect();
        match Vec::from_iter(candidates)[..] {
            [] => Ok(id),
            [only] => Ok(only.clone()),
            ref several => bail!("pass -n to choose among {}", name_some(several)),
        }
    }
}

/// A kind and a name, as they were typed.
#[derive(Clone, Copy)]
pub struct Named<'a> {
    pub kind: &'a str,
    pub name: &'a str,
}

impl<'a> Named<'a> {
    /// Takes `KIND/NAME…` or `KIND NAME…`.
    pub fn all_in(words: &'a [String]) -> anyhow::Result<Vec<Self>> {
        if let [kind, names @ ..] = words
            && !kind.contains('/')
            && !names.is_empty()
        {
            return Ok(names.iter().map(|name| Self { kind, name }).collect());
        }
        let each = words.iter().map(|word| match word.split_once('/') {
            Some((kind, name)) if !name.is_empty() => Ok(Self { kind, name }),
            _ => bail!("name objects as KIND/NAME, or as KIND followed by names"),
        });
        each.collect()
    }

    pub fn is_pattern(self) -> bool {
        self.name.contains('*')
    }

    /// Only `*` is special, since an RBAC name may hold any other character.
    pub fn matcher(self) -> anyhow::Result<impl Fn(&str) -> bool + use<>> {
        let glob =
            self.name.split('*').map(|part| globset::escape(&part.replace('\\', r"\\"))).collect::<Vec<_>>().join("*");
        let pattern = Pattern::try_from(glob).map_err(anyhow::Error::msg)?;
        Ok(move |name: &str| pattern.matches(name))
    }
}

pub fn find_manager(index: &Index, given: &str) -> anyhow::Result<ObjectId> {
    let (kind, namespace, name) = match given.split('/').collect::<Vec<_>>()[..] {
        [kind, name] => (kind, None, name),
        [kind, namespace, name] => (kind, Some(namespace), name),
        _ => bail!("name a manager as KIND/NAMESPACE/NAME or KIND/NAME, not `{}`", printable(given)),
    };
    let kind = find_kind(index, &LOCAL, kind)?;
    let fits = |id: &ObjectId| {
        (id.kind(), id.name()) == (&kind, name) && namespace.is_none_or(|wanted| **id.namespace() == *wanted)
    };
    let mut found: BTreeSet<_> =
        index.subjects().into_iter().filter(|id| index.interests.is_manager(id.kind()) && fits(id)).collect();
    let exists = |id: &ObjectId| index.manager_exists(id);
    if found.iter().any(exists) {
        found.retain(exists);
    }
    match &Vec::from_iter(found)[..] {
        [only] => Ok(only.clone()),
        [] => bail!("no manager `{}` was found", printable(given)),
        several => bail!("give KIND/NAMESPACE/NAME to choose among {}", name_some(several)),
    }
}

pub fn find_kind(index: &Index, cluster: &Name, given: &str) -> anyhow::Result<Kind> {
    let lower = given.to_lowercase();
    let (word, group) = lower.split_once('.').map_or((&*lower, None), |(word, group)| (word, Some(group)));
    let is_named = |kind: &Kind, info: &KindInfo| {
        let with_version = |version: &String| group == Some(&format!("{version}.{}", kind.group()));
        (group.is_none_or(|group| group == kind.group()) || info.versions.iter().any(with_version))
            && (kind.name().to_lowercase() == word
                || info.plural == word
                || info.short_names.iter().any(|short| short == word))
    };
    let catalog = index.catalog(cluster);
    let mut found: Vec<_> =
        catalog.kinds.iter().filter(|(kind, info)| is_named(kind, info)).map(|(kind, _)| kind.clone()).collect();
    if found.is_empty() {
        // A manager can be claimed, and an entry listed, although its kind isn't served here.
        let unserved = index.interests.manager_kinds().chain(index.kinds(cluster));
        let info = |kind: &Kind| KindInfo { plural: kind.name().to_lowercase() + "s", ..KindInfo::default() };
        found = unserved.filter(|kind| is_named(kind, &info(kind))).cloned().collect();
    }
    if found.is_empty() {
        found.extend(
            index.interests.managers.iter().filter(|known| known.short_name == lower).map(|known| known.kind.clone()),
        );
    }
    found.sort();
    found.dedup();
    // As in kubectl, `service` is the core one whatever else has that name.
    if let Some(core) = found.iter().find(|kind| kind.group().is_empty() && builtin::is_namespaced(kind).is_some()) {
        return Ok(core.clone());
    }
    match &found[..] {
        [] => Err(anyhow!("no kind is called `{}`; see `kubectl api-resources`", printable(given))),
        [only] => Ok(only.clone()),
        several => {
            let plural =
                |kind: &Kind| catalog.kinds.get(kind).map_or(kind.name().to_lowercase(), |info| info.plural.clone());
            let names: Vec<_> = several.iter().map(|kind| format!("{}.{}", plural(kind), kind.group())).collect();
            Err(anyhow!("`{}` is ambiguous; use one of: {}", printable(given), names.join(", ")))
        }
    }
}
