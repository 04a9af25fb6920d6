//! What an AppProject lets its Applications touch. Argo CD doesn't delete what it may not.

use std::collections::BTreeMap;

use kube::core::{Selector, SelectorExt};
use regex_automata::meta::Regex;

use crate::model::{DestinationRule, GlobalProject, Name, ObjectId, Pattern, ProjectSpec, ResourceRule};

/// A glob as a project has it, which a `!` in front negates.
struct Glob {
    form: Form,
    denies: bool,
}

/// Nearly all are `*` or a plain name, which needn't be compiled.
enum Form {
    Any,
    Exactly(Name),
    /// `None` if it doesn't compile, and then it matches nothing.
    Pattern(Option<Pattern>),
}

impl Glob {
    fn new(written: &str) -> Self {
        let glob = written.strip_prefix('!').unwrap_or(written);
        let form = match glob {
            "*" => Form::Any,
            _ if glob.contains(['*', '?', '[', '{', '\\']) => Form::Pattern(glob.to_owned().try_into().ok()),
            _ => Form::Exactly(glob.into()),
        };
        Self { form, denies: written.starts_with('!') }
    }

    fn matches(&self, text: &str) -> bool {
        let fits = match &self.form {
            Form::Any => true,
            Form::Exactly(name) => **name == *text,
            Form::Pattern(pattern) => pattern.as_ref().is_some_and(|pattern| pattern.matches(text)),
        };
        fits != self.denies
    }
}

struct ResourceGlobs {
    group: Glob,
    kind: Glob,
    name: Option<Glob>,
}

impl ResourceGlobs {
    fn new(ResourceRule { group, kind, name }: &ResourceRule) -> Self {
        Self { group: Glob::new(group), kind: Glob::new(kind), name: name.as_deref().map(Glob::new) }
    }

    fn matches(&self, id: &ObjectId) -> bool {
        self.group.matches(id.kind().group())
            && self.kind.matches(id.kind().name())
            && self.name.as_ref().is_none_or(|name| name.matches(id.name()))
    }
}

struct DestinationGlobs {
    name: Glob,
    server: Glob,
    namespace: Glob,
}

/// An Application's cluster. Either half may be known to a cluster Secret alone.
#[derive(Clone, Copy)]
pub struct DestinationCluster<'a> {
    pub name: Option<&'a str>,
    pub server: Option<&'a str>,
}

/// An AppProject's rules, with those of its global projects.
#[derive(Default)]
pub struct Project {
    cluster_allowed: Vec<ResourceGlobs>,
    cluster_denied: Vec<ResourceGlobs>,
    namespaced_allowed: Option<Vec<ResourceGlobs>>,
    namespaced_denied: Vec<ResourceGlobs>,
    destinations: Vec<DestinationGlobs>,
}

impl Project {
    /// Argo CD joins a global project's lists to the project's own.
    pub fn add(&mut self, spec: &ProjectSpec) {
        self.cluster_allowed.extend(spec.cluster_allowed.iter().map(ResourceGlobs::new));
        self.cluster_denied.extend(spec.cluster_denied.iter().map(ResourceGlobs::new));
        if let Some(allowed) = &spec.namespaced_allowed {
            self.namespaced_allowed.get_or_insert_default().extend(allowed.iter().map(ResourceGlobs::new));
        }
        self.namespaced_denied.extend(spec.namespaced_denied.iter().map(ResourceGlobs::new));
        self.destinations.extend(spec.destinations.iter().map(|DestinationRule { name, server, namespace }| {
            DestinationGlobs { name: Glob::new(name), server: Glob::new(server), namespace: Glob::new(namespace) }
        }));
    }

    /// `None` if it rests on the half of the cluster that isn't known.
    pub fn permits(&self, id: &ObjectId, cluster: DestinationCluster) -> Option<bool> {
        let is_in = |list: &[ResourceGlobs]| list.iter().any(|resource| resource.matches(id));
        if id.namespace().is_empty() {
            return Some(is_in(&self.cluster_allowed) && !is_in(&self.cluster_denied));
        }
        if is_in(&self.namespaced_denied) || self.namespaced_allowed.as_ref().is_some_and(|allowed| !is_in(allowed)) {
            return Some(false);
        }
        let surely = self.has_destination(id.namespace(), cluster, false);
        let possibly = self.has_destination(id.namespace(), cluster, true);
        (surely == possibly).then_some(surely)
    }

    /// `guess` stands in for whether a glob matches the half of the cluster that isn't known.
    fn has_destination(&self, wanted: &str, cluster: DestinationCluster, guess: bool) -> bool {
        let fits = |glob: &Glob, known: Option<&str>| match known {
            Some(text) => glob.matches(text),
            None => matches!(glob.form, Form::Any) || guess && !glob.matches(""),
        };
        let mut is_permitted = false;
        for DestinationGlobs { name, server, namespace } in &self.destinations {
            let by_name = fits(name, cluster.name);
            let by_server = fits(server, cluster.server);
            let in_namespace = namespace.matches(wanted);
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

/// Whether Applications of a namespace other than Argo CD's own may use a project. `None` if that rests on a regular
/// expression that only Argo CD's own engine takes, such as one that looks ahead.
pub fn admits(project: &ProjectSpec, namespace: &str) -> Option<bool> {
    let mut is_sure = true;
    for pattern in &project.source_namespaces {
        let expression = pattern.strip_prefix('/').and_then(|rest| rest.strip_suffix('/'));
        match expression.map(Regex::new) {
            Some(Ok(expression)) if expression.is_match(namespace) => return Some(true),
            Some(Err(_)) => is_sure = false,
            None if !pattern.starts_with('!') && Glob::new(pattern).matches(namespace) => return Some(true),
            _ => {}
        }
    }
    is_sure.then_some(false)
}

pub fn selects(global: &GlobalProject, project: &ProjectSpec) -> bool {
    let labels: BTreeMap<_, _> =
        project.labels.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
    Selector::try_from(global.label_selector.clone()).is_ok_and(|selector| selector.matches(&labels))
}
