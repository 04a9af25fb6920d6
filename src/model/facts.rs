//! The little that is kept of an object.

use internment::ArcIntern;
use triomphe::ThinArc;

use super::{FindingTypes, IGNORE_ANNOTATION, Kind, Manager, Name, ObjectId, Pattern, Uid};

/// One object as it was just read.
#[derive(Clone, Debug)]
pub struct Observation {
    pub id: ObjectId,
    pub facts: Facts,
    pub manager: Option<Box<Manager>>,
    /// Its resourceVersion; empty if unknown. No rule reads this or `created`, so they are no facts.
    pub version: Box<str>,
    /// Seconds since 1970, or 0 if unknown.
    pub created: u32,
    pub argo_config: Option<Box<ArgoConfig>>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Facts {
    pub uid: Uid,
    /// Objects of one manager mostly carry the same stamps, so they share them.
    pub stamps: ArcIntern<Stamps>,
    pub owners: Option<ThinArc<(), Owner>>,
}

impl Facts {
    pub fn owners(&self) -> &[Owner] {
        self.owners.as_ref().map_or(&[], |owners| &owners.slice)
    }

    pub fn is(&self, marks: Marks) -> bool {
        self.stamps.marks.intersects(marks)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Owner {
    /// Its apiVersion and kind, as written.
    pub written_type: ArcIntern<(Name, Name)>,
    pub name: Box<str>,
    pub uid: Uid,
}

/// Raw evidence. Only the rules can tell which of it is a claim.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Stamps {
    pub labels: Box<[(Name, Name)]>,
    pub annotations: Box<[(Name, Name)]>,
    pub tracking: Option<Tracking>,
    /// Field managers, the likeliest creator first. Empty if unknown.
    pub field_managers: Box<[Name]>,
    pub marks: Marks,
}

impl Stamps {
    pub fn label(&self, key: &str) -> Option<&Name> {
        lookup(&self.labels, key)
    }

    pub fn annotation(&self, key: &str) -> Option<&Name> {
        lookup(&self.annotations, key)
    }

    pub fn written_by(&self, field_manager: &str) -> bool {
        self.field_managers.iter().any(|known| &**known == field_manager)
    }

    /// The finding types that the ignore annotation names.
    pub fn ignored(&self) -> FindingTypes {
        match self.annotation(IGNORE_ANNOTATION) {
            Some(value) if value.trim().eq_ignore_ascii_case("true") => FindingTypes::ALL,
            Some(value) => value.split(',').filter_map(|name| name.trim().parse().ok()).collect(),
            None => FindingTypes::NONE,
        }
    }
}

fn lookup<'a>(pairs: &'a [(Name, Name)], key: &str) -> Option<&'a Name> {
    pairs.iter().find(|(known, _)| &**known == key).map(|(_, value)| value)
}

/// The `<app>` of an Argo CD tracking ID, and whether the ID names the object that carries it.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Tracking {
    pub app: Name,
    pub copied: bool,
}

bitflags::bitflags! {
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct Marks: u8 {
        const DELETING = 1;
        const HOOK = 1 << 1;
        /// Marked to outlive its manager's interest.
        const KEEP = 1 << 2;
        /// Marked for Flux to leave alone.
        const SKIP = 1 << 3;
        /// Restored by Velero, which replaces its field managers.
        const RESTORED = 1 << 4;
        /// Made by Kubernetes itself.
        const BUILT_IN = 1 << 5;
        /// It has owner references, whether or not they were kept.
        const OWNED = 1 << 6;
        /// It exists, but its metadata couldn't be decoded.
        const OPAQUE = 1 << 7;
        /// Objects about which nothing is ever reported.
        const UNJUDGED = Self::DELETING.bits() | Self::HOOK.bits() | Self::OPAQUE.bits();
    }
}

/// What `argocd-cm` says about tracking.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct ArgoConfig {
    pub tracks_by_label: bool,
    pub label_key: Option<Name>,
    pub installation_id: Option<Name>,
    pub exclusions: Vec<ResourceFilter>,
    pub inclusions: Vec<ResourceFilter>,
    /// The exclusions or inclusions don't parse.
    pub unreadable: bool,
}

/// One item of `resource.exclusions` or `resource.inclusions`. An empty list matches everything.
#[derive(Clone, Debug, Default, PartialEq, serde::Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct ResourceFilter {
    pub api_groups: Vec<Pattern>,
    pub kinds: Vec<String>,
    pub clusters: Vec<Pattern>,
}

impl ResourceFilter {
    pub fn matches_kind(&self, kind: &Kind) -> bool {
        (self.api_groups.is_empty() || self.api_groups.iter().any(|group| group.matches(kind.group())))
            && (self.kinds.is_empty() || self.kinds.iter().any(|name| name == "*" || name == kind.name()))
    }

    /// A cluster whose address isn't known may be any.
    pub fn may_match_cluster(&self, server: Option<&str>) -> bool {
        self.clusters.is_empty() || server.is_none_or(|server| self.clusters.iter().any(|c| c.matches(server)))
    }
}
