//! The stamps that Argo CD puts on what it applies.

use crate::{
    managers::{MAX_NAME, Metadata},
    model::{Marks, ObjectId, Tracking},
};

pub const TRACKING_ID: &str = "argocd.argoproj.io/tracking-id";
pub const INSTALLATION_ID: &str = "argocd.argoproj.io/installation-id";
pub const INSTANCE_LABEL: &str = "argocd.argoproj.io/instance";

/// `name`, or `namespace_name` for an Application outside its installation's namespace.
#[derive(Debug, PartialEq)]
pub struct AppName<'a> {
    pub namespace: Option<&'a str>,
    pub name: &'a str,
}

impl<'a> AppName<'a> {
    pub fn parse(text: &'a str) -> Option<Self> {
        let (namespace, name) = text.split_once('_').map_or((None, text), |(namespace, name)| (Some(namespace), name));
        let fits = |part: &str| (1..=MAX_NAME).contains(&part.len()) && !part.contains('_');
        (fits(name) && namespace.is_none_or(fits)).then_some(Self { namespace, name })
    }
}

/// Reads `<app>:<group>/<kind>:<namespace>/<name>`.
pub fn tracking(id: &ObjectId, metadata: &Metadata) -> Option<Tracking> {
    let (app, rest) = metadata.annotations.get(TRACKING_ID)?.split_once(':')?;
    let (group_kind, object) = rest.split_once(':')?;
    let ((group, kind), (namespace, name)) = (halves(group_kind)?, halves(object)?);
    AppName::parse(app)?;
    // A cluster-scoped object's ID holds the destination's namespace.
    let same_namespace = id.namespace().is_empty() || **id.namespace() == *namespace;
    Some(Tracking { app: app.into(), copied: !(id.kind().is(group, kind) && same_namespace && id.name() == name) })
}

fn halves(text: &str) -> Option<(&str, &str)> {
    text.split_once('/').filter(|(_, second)| !second.is_empty() && !second.contains('/'))
}

/// Whether `label` is what Argo CD makes of `app` to fit it into a label.
pub fn is_truncation(label: &str, app: &str) -> bool {
    label == app || label == app[..app.floor_char_boundary(63)].trim_end_matches(|c: char| !c.is_ascii_alphanumeric())
}

pub fn marks(metadata: &Metadata) -> Marks {
    let options = |key| metadata.annotations.get(key).into_iter().flat_map(|options| options.split(',').map(str::trim));
    let keep = options("argocd.argoproj.io/sync-options")
        .any(|option| ["Prune=false", "Delete=false"].contains(&option))
        || options("argocd.argoproj.io/compare-options").any(|option| option == "IgnoreExtraneous");
    let mut marks = Marks::empty();
    marks.set(Marks::KEEP, keep);
    marks.set(Marks::HOOK, metadata.annotations.get("argocd.argoproj.io/hook").is_some());
    marks
}
