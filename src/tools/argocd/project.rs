//! What an AppProject lets its Applications touch. Argo CD doesn't delete what it may not.

use serde_json::Value;

use crate::{
    model::{ObjectId, Pattern},
    tools::json::{items, text},
};

/// A glob as a project has it, which a `!` in front negates.
struct Glob {
    /// `None` for `*`, which nearly all are, and for one that doesn't compile, which matches nothing.
    pattern: Option<Pattern>,
    is_any: bool,
    denies: bool,
}

impl Glob {
    fn read(value: &Value) -> Self {
        let (denies, glob) = text(value).strip_prefix('!').map_or((false, text(value)), |rest| (true, rest));
        let is_any = glob == "*";
        Self { pattern: if is_any { None } else { Pattern::try_from(glob.to_owned()).ok() }, is_any, denies }
    }

    fn matches(&self, text: &str) -> bool {
        (self.is_any || self.pattern.as_ref().is_some_and(|pattern| pattern.matches(text))) != self.denies
    }
}

/// Group, kind and name.
struct Resources(Vec<(Glob, Glob, Option<Glob>)>);

impl Resources {
    fn read(list: &Value) -> Self {
        let name = |item: &Value| (!text(&item["name"]).is_empty()).then(|| Glob::read(&item["name"]));
        Self(
            items(list)
                .iter()
                .map(|item| (Glob::read(&item["group"]), Glob::read(&item["kind"]), name(item)))
                .collect(),
        )
    }

    fn has(&self, id: &ObjectId) -> bool {
        self.0.iter().any(|(group, kind, name)| {
            group.matches(id.kind().group())
                && kind.matches(id.kind().name())
                && name.as_ref().is_none_or(|name| name.matches(id.name()))
        })
    }
}

/// An AppProject's spec.
pub struct Project {
    cluster_allowed: Resources,
    cluster_denied: Resources,
    namespaced_allowed: Option<Resources>,
    namespaced_denied: Resources,
    /// Name, server and namespace.
    destinations: Vec<[Glob; 3]>,
    source_namespaces: Vec<Glob>,
}

impl Project {
    pub fn read(spec: &Value) -> Self {
        let allowed = &spec["namespaceResourceWhitelist"];
        let destination = |item: &Value| ["name", "server", "namespace"].map(|key| Glob::read(&item[key]));
        Self {
            cluster_allowed: Resources::read(&spec["clusterResourceWhitelist"]),
            cluster_denied: Resources::read(&spec["clusterResourceBlacklist"]),
            namespaced_allowed: (!allowed.is_null()).then(|| Resources::read(allowed)),
            namespaced_denied: Resources::read(&spec["namespaceResourceBlacklist"]),
            destinations: items(&spec["destinations"]).iter().map(destination).collect(),
            source_namespaces: items(&spec["sourceNamespaces"]).iter().map(Glob::read).collect(),
        }
    }

    pub fn admits(&self, namespace: &str) -> bool {
        self.source_namespaces.iter().any(|glob| glob.matches(namespace))
    }

    /// `cluster` is the destination's name and address. `None` if it rests on the one of them that isn't known.
    pub fn permits(&self, id: &ObjectId, cluster: [Option<&str>; 2]) -> Option<bool> {
        if id.namespace().is_empty() {
            return Some(self.cluster_allowed.has(id) && !self.cluster_denied.has(id));
        }
        if self.namespaced_denied.has(id) || self.namespaced_allowed.as_ref().is_some_and(|allowed| !allowed.has(id)) {
            return Some(false);
        }
        let [pessimist, optimist] = [false, true].map(|guess| self.has_destination(id.namespace(), cluster, guess));
        (pessimist == optimist).then_some(pessimist)
    }

    fn has_destination(&self, wanted: &str, cluster: [Option<&str>; 2], guess: bool) -> bool {
        let fits = |glob: &Glob, known: Option<&str>| {
            known.map_or(glob.is_any || guess && !glob.matches(""), |text| glob.matches(text))
        };
        let mut is_permitted = false;
        for [name, server, namespace] in &self.destinations {
            let (by_name, by_server, in_namespace) =
                (fits(name, cluster[0]), fits(server, cluster[1]), namespace.matches(wanted));
            if (by_name || by_server) && in_namespace {
                is_permitted = true;
            } else if !by_name && name.denies
                || !by_server && server.denies && in_namespace
                || !in_namespace && namespace.denies && by_server
            {
                return false;
            }
        }
        is_permitted
    }
}
