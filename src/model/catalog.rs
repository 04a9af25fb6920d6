//! What a cluster serves, and how sure we are of it.

use std::collections::{BTreeMap, BTreeSet};

use super::{Kind, Name};

/// Why a kind that should be read isn't.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, strum::IntoStaticStr, strum::EnumString)]
pub enum Gap {
    Forbidden,
    Syncing,
    Stale,
    DiscoveryFailed,
    AmbiguousKind,
    NotWatchable,
    NotInInput,
    ReadError,
}

impl Gap {
    /// Whether it normally closes by itself.
    pub fn is_passing(self) -> bool {
        matches!(self, Self::Syncing | Self::Stale | Self::ReadError)
    }
}

/// How well we see a kind. Only `Read` and `NotServed` can prove that an object is absent.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ReadStatus {
    Read,
    NotServed,
    Excluded,
    Gap(Gap),
}

impl ReadStatus {
    /// Whether there may be objects that aren't seen.
    pub fn is_unseen(self) -> bool {
        matches!(self, Self::Gap(_) | Self::Excluded)
    }

    pub fn gap(self) -> Option<Gap> {
        if let Self::Gap(gap) = self { Some(gap) } else { None }
    }
}

/// One kind at one version, as discovery or a CRD gives it.
pub struct Resource<'a> {
    pub version: &'a str,
    pub plural: &'a str,
    pub short_names: Vec<String>,
    pub namespaced: bool,
    pub listable: bool,
    pub watchable: bool,
    pub deletable: bool,
    /// False if discovery only remembers it from before its API stopped answering.
    pub fresh: bool,
}

/// One kind across all its versions.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct KindInfo {
    pub plural: String,
    pub short_names: Vec<String>,
    pub namespaced: bool,
    /// Most preferred first.
    pub versions: Vec<String>,
    /// The most preferred version that can be listed and watched.
    pub watched_version: Option<String>,
    /// Whether the garbage collector handles its objects.
    pub collectable: bool,
    pub listable: bool,
    /// Its objects are made up on each request, so nothing manages them.
    pub computed: bool,
    pub ambiguous: bool,
    pub fresh: bool,
}

impl KindInfo {
    /// The name of the CRD that would define it.
    pub fn crd_name(&self, kind: &Kind) -> String {
        format!("{}.{}", self.plural, kind.group())
    }

    /// As kubectl takes it.
    pub fn resource(&self, kind: &Kind) -> String {
        self.crd_name(kind).trim_end_matches('.').into()
    }

    /// Why it can't be watched at all.
    pub fn gap(&self) -> Option<Gap> {
        if self.ambiguous {
            Some(Gap::AmbiguousKind)
        } else if !self.fresh {
            Some(Gap::DiscoveryFailed)
        } else {
            self.watched_version.is_none().then_some(Gap::NotWatchable)
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Catalog {
    pub kinds: BTreeMap<Kind, KindInfo>,
    /// Groups that may serve more than `kinds` says.
    pub incomplete_groups: BTreeSet<Name>,
    /// Set if any group may.
    pub incomplete: Option<Gap>,
}

impl Catalog {
    pub fn unknown(gap: Gap) -> Self {
        Self { incomplete: Some(gap), ..Self::default() }
    }

    /// Adds a version of a kind. Call it for preferred versions first.
    pub fn add(&mut self, kind: Kind, resource: Resource) {
        // A resource that can't be listed, as OpenShift's `processedtemplates`, holds no objects to confuse with another's.
        match self.kinds.get(&kind).filter(|known| known.plural != resource.plural) {
            Some(_) if !resource.listable => return,
            Some(known) if !known.listable => drop(self.kinds.remove(&kind)),
            _ => {}
        }
        let info = self.kinds.entry(kind).or_insert_with(|| KindInfo {
            plural: resource.plural.into(),
            short_names: resource.short_names,
            namespaced: resource.namespaced,
            ..KindInfo::default()
        });
        info.ambiguous |= info.plural != resource.plural || info.namespaced != resource.namespaced;
        info.collectable |= resource.watchable && resource.deletable;
        info.fresh |= resource.fresh;
        info.listable |= resource.listable;
        if !info.versions.iter().any(|known| known == resource.version) {
            info.versions.push(resource.version.into());
        }
        if resource.watchable && resource.fresh {
            info.watched_version.get_or_insert_with(|| resource.version.into());
        }
    }

    /// Why a kind or version that is absent from this group may be served all the same.
    pub fn discovery_gap(&self, group: &str) -> Option<Gap> {
        self.incomplete.or(self.incomplete_groups.iter().any(|g| &**g == group).then_some(Gap::DiscoveryFailed))
    }

    /// The kinds of a group whose all-lowercase spelling is `spelling`.
    pub fn spelled<'a>(&'a self, group: &'a str, spelling: &'a str) -> impl Iterator<Item = &'a Kind> {
        self.in_group(group).map(|(kind, _)| kind).filter(move |kind| kind.name().to_lowercase() == spelling)
    }

    pub fn in_group<'a>(&'a self, group: &'a str) -> impl Iterator<Item = (&'a Kind, &'a KindInfo)> {
        self.kinds.range(Kind::new(group, "")..).take_while(move |(kind, _)| kind.group() == group)
    }

    /// Whether discovery should be tried again without waiting for a change.
    pub fn is_complete(&self) -> bool {
        self.incomplete.is_none() && self.incomplete_groups.is_empty()
    }
}
