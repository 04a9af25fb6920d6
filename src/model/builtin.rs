//! The kinds that Kubernetes itself serves, for when there is no discovery to ask.

use std::sync::LazyLock;

use super::{Catalog, Kind, Resource};

/// One kind a line: apiVersion, kind, plural, scope, verbs (`watch` or `none`), short names.
/// A test holds it against a real server's discovery.
const TABLE: &str = include_str!("builtin.txt");

static CATALOG: LazyLock<Catalog> = LazyLock::new(|| {
    let mut catalog = Catalog::default();
    for line in TABLE.lines() {
        let columns: Vec<&str> = line.split_whitespace().collect();
        let [api_version, kind, plural, scope, verbs, short_names @ ..] = &columns[..] else { continue };
        let (group, version) = api_version.split_once('/').unwrap_or(("", api_version));
        let resource = Resource {
            version,
            plural,
            short_names: short_names.iter().map(|&name| name.into()).collect(),
            namespaced: *scope == "Namespaced",
            listable: true,
            watchable: *verbs == "watch",
            deletable: *verbs == "watch",
            fresh: true,
        };
        catalog.add(Kind::new(group, kind), resource);
    }
    catalog
});

pub fn catalog() -> &'static Catalog {
    &CATALOG
}

pub fn is_namespaced(kind: &Kind) -> Option<bool> {
    CATALOG.kinds.get(kind).map(|info| info.namespaced)
}

/// Kinds that OpenShift serves as another view of a built-in kind's objects, each with that kind.
static ALIASES: LazyLock<Vec<(Kind, Kind)>> = LazyLock::new(|| {
    let rbac = ["Role", "RoleBinding", "ClusterRole", "ClusterRoleBinding"]
        .map(|name| (Kind::new("authorization.openshift.io", name), Kind::new("rbac.authorization.k8s.io", name)));
    rbac.into_iter().chain([(Kind::new("project.openshift.io", "Project"), Kind::new("", "Namespace"))]).collect()
});

/// The built-in kind whose objects a kind shows again; otherwise the kind itself.
pub fn native(kind: &Kind) -> &Kind {
    ALIASES.iter().find(|(alias, _)| alias == kind).map_or(kind, |(_, native)| native)
}

/// The other kind under which a kind's objects are known to be served, either way round.
pub fn counterpart(kind: &Kind) -> Option<&'static Kind> {
    ALIASES
        .iter()
        .find_map(|(alias, native)| if alias == kind { Some(native) } else { (native == kind).then_some(alias) })
}

impl Catalog {
    /// Whether a kind is namespaced, if that is known.
    pub fn is_namespaced(&self, kind: &Kind) -> Option<bool> {
        match self.kinds.get(kind) {
            Some(info) => (!info.ambiguous).then_some(info.namespaced),
            None => is_namespaced(kind),
        }
    }
}
