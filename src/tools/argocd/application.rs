//! An Application's destination, list and doubts.

use serde_json::Value;

use super::{names::SKIP_RECONCILE, tracking::sync_option};
use crate::{
    model::{
        ClusterKind, Destination, Entry, EntryFlags, Kind, ListFault, Manager, ManagerState, Name, ObjectId, Origin,
        Settings, SyncOptions,
    },
    tools::{
        Document,
        json::{Malformed, condition, items, name, text, with_list},
    },
};

/// An Application's own sync options.
pub fn sync_options(spec: &Value) -> impl Iterator<Item = &str> {
    items(&spec["syncPolicy"]["syncOptions"]).iter().map(text)
}

pub fn read(id: &ObjectId, document: &Document, settings: &Settings) -> Manager {
    let spec = &document.spec;
    let status = &document.status;
    let wanted = destination(&spec["destination"]);
    let compared = destination(&status["sync"]["comparedTo"]["destination"]);
    let moved = wanted.as_ref().zip(compared.as_ref()).is_some_and(|(wanted, compared)| differs(wanted, compared));
    let destination = compared.or(wanted.clone());
    let target = listed_cluster(id, document, settings);
    let failed = status["sync"]["status"] == "Unknown" || !condition(status, "ComparisonError").is_null();

    let list = &status["resources"];
    let fault = if destination.is_none() {
        Some(ListFault::NoDestination)
    } else if list.is_null() && text(&status["reconciledAt"]).is_empty() {
        Some(ListFault::NotReconciled)
    } else {
        (failed && (list.is_null() || list.as_array().is_some_and(Vec::is_empty)))
            .then_some(ListFault::ComparisonFailed)
    };
    let entries = if fault.is_some() { Ok(Vec::new()) } else { entries(list, &target.clone().unwrap_or_default()) };
    let [prune, delete] = ["Prune", "Delete"].map(|name| sync_option(sync_options(spec), name));
    let state = ManagerState {
        fault,
        doubt: doubt(document, moved).map(Name::from),
        leaving: wanted.is_some_and(|wanted| self::target(id, &wanted, settings) != target),
        default_namespace: destination.as_ref().map(|d| d.namespace.clone()).unwrap_or_default(),
        project: name(&spec["project"]),
        controller_namespace: name(&status["controllerNamespace"]),
        sync_options: SyncOptions { prune, delete },
        target,
        destination,
        ..ManagerState::default()
    };
    with_list(state, entries)
}

/// The cluster that its list is about, if that is one that is read.
pub fn listed_cluster(id: &ObjectId, Document { spec, status, .. }: &Document, settings: &Settings) -> Option<Name> {
    let compared = destination(&status["sync"]["comparedTo"]["destination"]);
    target(id, &compared.or_else(|| destination(&spec["destination"]))?, settings)
}

/// Why the list may be ahead of or behind the cluster. What lasts comes before what passes.
fn doubt(document: &Document, has_moved: bool) -> Option<&'static str> {
    let status = &document.status;
    let failure = ["ComparisonError", "InvalidSpecError", "UnknownError"]
        .into_iter()
        .find(|kind| !condition(status, kind).is_null());
    let is_syncing =
        !document.operation.is_null() || matches!(text(&status["operationState"]["phase"]), "Running" | "Terminating");
    let others = [
        (status["sync"]["status"] == "Unknown", "SyncStatusUnknown"),
        (skips_reconciling(document), "SkipReconcile"),
        (has_moved, "DestinationChanged"),
        (is_syncing, "OperationRunning"),
    ];
    failure.or(others.into_iter().find(|(holds, _)| *holds).map(|(_, code)| code))
}

pub fn skips_reconciling(document: &Document) -> bool {
    // The spellings of true that Go's ParseBool takes.
    matches!(document.metadata.annotations.get(SKIP_RECONCILE), Some("1" | "t" | "T" | "true" | "True" | "TRUE"))
}

/// The address by which an installation's filters and projects know an Application's cluster, if that can be told.
pub fn server(state: &ManagerState) -> Option<&str> {
    let destination = state.destination.as_ref()?;
    match (&*destination.server, &*destination.name) {
        ("", "in-cluster") => Some("https://kubernetes.default.svc"),
        ("", _) => None,
        (server, _) => Some(server.trim_end_matches('/')),
    }
}

fn destination(value: &Value) -> Option<Destination> {
    let field = |key| Name::from(text(&value[key]));
    let name = field("name");
    let server = field("server");
    (!name.is_empty() || !server.is_empty()).then(|| Destination {
        name,
        server,
        namespace: field("namespace"),
        ..Destination::default()
    })
}

/// Before 2.14 the compared destination may hold a name or server that Argo CD inferred, which is no difference.
fn differs(wanted: &Destination, compared: &Destination) -> bool {
    wanted.namespace != compared.namespace
        || !wanted.name.is_empty() && wanted.name != compared.name
        || !wanted.server.is_empty() && wanted.server != compared.server
}

pub fn origin(Document { spec, status, .. }: &Document) -> Origin {
    let source = if spec["sources"][0].is_object() { &spec["sources"][0] } else { &spec["source"] };
    let either = |values: [&Value; 2]| values.into_iter().find_map(name).unwrap_or_default();
    Origin {
        repository: (*without_credentials(text(&source["repoURL"]))).into(),
        path: either([&source["path"], &source["chart"]]),
        revision: either([&status["sync"]["revisions"][0], &status["sync"]["revision"]]),
    }
}

/// Not by a URL parser: a password may hold what one would refuse, and `git@host:path` is no URL.
fn without_credentials(address: &str) -> String {
    let (scheme, rest) = address.split_at(address.find("://").map_or(0, |at| at + 3));
    let rest = rest.rsplit_once('@').filter(|(user, _)| *user != "git").map_or(rest, |(_, rest)| rest);
    format!("{scheme}{}", rest.split(['?', '#']).next().unwrap_or_default())
}

pub fn target(id: &ObjectId, destination: &Destination, settings: &Settings) -> Option<Name> {
    let named_in = |names: &[String]| {
        let spellings = [&*destination.name, destination.server.trim_end_matches('/')];
        names.iter().any(|name| !name.is_empty() && spellings.contains(&name.trim_end_matches('/')))
    };
    // The settings come first, because a cluster Secret can give even the name `in-cluster` to another cluster.
    if let Some(route) = settings.routes().find(|r| r.from == *id.cluster() && named_in(r.argocd_destinations)) {
        return Some(route.to);
    }
    let own = &*destination.name == "in-cluster"
        || is_own_address(&destination.server)
        || id.is_local() && named_in(&settings.argocd.local_destinations);
    own.then(|| id.cluster().clone())
}

fn is_own_address(server: &str) -> bool {
    let Ok(uri) = server.parse::<http::Uri>() else { return false };
    let host = uri.host().unwrap_or_default().trim_end_matches('.').to_ascii_lowercase();
    ["kubernetes", "kubernetes.default", "kubernetes.default.svc"].contains(&&*host)
        || host.starts_with("kubernetes.default.svc.")
}

fn entries(list: &Value, cluster: &Name) -> Result<Vec<Entry>, Malformed> {
    let items = match list {
        Value::Null => return Ok(Vec::new()),
        Value::Array(items) => items,
        _ => return Err("status.resources".into()),
    };
    let has_status = |item: &Value| !text(&item["status"]).is_empty();
    let some_have_status = items.iter().any(has_status);
    let parsed = items.iter().enumerate().map(|(position, item)| {
        let id = entry_id(item, cluster).ok_or_else(|| format!("status.resources[{position}]"))?;
        let mut flags = EntryFlags::empty();
        flags.set(EntryFlags::REQUIRES_PRUNING, item["requiresPruning"] == true);
        flags.set(EntryFlags::HOOK, item["hook"] == true);
        flags.set(EntryFlags::NO_STATUS, !has_status(item));
        flags.set(EntryFlags::NOT_APPLIED, some_have_status && !has_status(item));
        Ok(Entry { id, flags })
    });
    parsed.collect()
}

pub fn entry_id(item: &Value, cluster: &Name) -> Option<ObjectId> {
    let field = |key| if item[key].is_null() { Some("") } else { item[key].as_str() };
    let group = field("group")?;
    let kind = field("kind")?;
    let namespace = field("namespace")?;
    let name = field("name")?;
    (!kind.is_empty() && !name.is_empty())
        .then(|| ClusterKind::new(cluster, &Kind::new(group, kind)).id(namespace, name))
}

#[cfg(test)]
mod tests {
    #[rstest::rstest]
    #[case("https://user:p@ss/w#rd@git.example.com/shop.git", "https://git.example.com/shop.git")]
    #[case("https://token@git.example.com/shop.git?private_token=x", "https://git.example.com/shop.git")]
    #[case("git@git.example.com:team/shop.git", "git@git.example.com:team/shop.git")]
    #[case("user:secret@registry.example.com/charts", "registry.example.com/charts")]
    fn an_address_loses_its_credentials(#[case] given: &str, #[case] kept: &str) {
        assert_eq!(super::without_credentials(given), kept);
    }
}
