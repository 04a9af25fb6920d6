//! The files that source-controller hands on from a repository.

use std::sync::LazyLock;

use ignore::gitignore::{Gitignore, GitignoreBuilder};
use serde_json::Value;

use crate::{
    model::{ClusterKind, Kind, ObjectId},
    render::{Failure, Files, Package, Rendered, Workshop, manifests::string, paths},
    tools::json::items,
};

const GROUP: &str = "source.toolkit.fluxcd.io";
const IGNORE_FILE: &str = ".sourceignore";
/// What is left out until a repository has a pattern of its own, as far as it could be taken for a manifest.
const DEFAULT_IGNORES: &str = ".github/\n.circleci/\n.travis.yml\n.gitlab-ci.yml\nappveyor.yml\n.drone.yml\ncloudbuild.yaml\n\
                               codeship-services.yml\ncodeship-steps.yml\n.goreleaser.yml\n.sops.yaml\n.flux.yaml";

pub static SOURCE_KINDS: LazyLock<[Kind; 4]> = LazyLock::new(|| {
    ["GitRepository", "HelmRepository", "OCIRepository", "HelmChart"].map(|name| Kind::new(GROUP, name))
});

/// One of Flux's source objects.
pub struct Source<'a> {
    pub id: ObjectId,
    pub spec: &'a Value,
}

impl<'a> Source<'a> {
    pub fn of(workshop: &Workshop<'a>, referrer: &ObjectId, reference: &Value) -> Rendered<Self> {
        let kind = Kind::new(GROUP, string(&reference["kind"]));
        if !SOURCE_KINDS.contains(&kind) {
            return Err(Failure::not_rendered(format!("its source is a {}", kind.name())));
        }
        let namespace = reference["namespace"].as_str().filter(|name| !name.is_empty()).unwrap_or(referrer.namespace());
        let id = ClusterKind::new(referrer.cluster(), &kind).id(namespace, string(&reference["name"]));
        Ok(Self { spec: &workshop.object(&id)?["spec"], id })
    }

    pub fn is(&self, kind: &str) -> bool {
        self.id.kind().name() == kind
    }

    fn first_ref(&self, keys: &[&str]) -> Option<&str> {
        keys.iter().map(|key| string(&self.spec["ref"][key])).find(|given| !given.is_empty())
    }

    /// An OCIRepository's artifact, or a HelmRepository's chart.
    pub fn package(&self, is_chart: bool) -> Package {
        Package {
            repository: string(&self.spec["url"]).into(),
            name: String::new(),
            version: self.first_ref(&["digest", "semver", "tag"]).unwrap_or("latest").into(),
            is_plain_http: self.spec["insecure"] == true,
            is_chart,
        }
    }

    fn revision(&self) -> &str {
        self.first_ref(&["commit", "name", "semver", "tag", "branch"]).unwrap_or("master")
    }

    pub fn files<'w>(&self, workshop: &'w Workshop) -> Rendered<Files<'w>> {
        if self.is("OCIRepository") {
            return self.without_ignored(workshop.fetch(&self.package(false))?);
        }
        if self.spec["suspend"] == true {
            return self.files_before(workshop);
        }
        self.without_ignored(workshop.git(string(&self.spec["url"]), self.revision())?)
    }

    /// A GitRepository's, before the merge.
    pub fn files_before<'w>(&self, workshop: &'w Workshop) -> Rendered<Files<'w>> {
        self.without_ignored(workshop.git_before(string(&self.spec["url"]), self.revision())?)
    }

    fn without_ignored<'w>(&self, files: Files<'w>) -> Rendered<Files<'w>> {
        if !items(&self.spec["include"]).is_empty() {
            files.touch("");
            return Err(Failure::not_rendered(format!("{} includes other repositories", self.id)));
        }
        // The last that has a say decides.
        let mut rules = Vec::new();
        for path in files.named(IGNORE_FILE) {
            rules.push(compile(paths::parent(&path), &String::from_utf8_lossy(&files.read(&path)?))?);
        }
        rules.sort_by_key(|(folder, _)| folder.len());
        rules.push(compile("", string(&self.spec["ignore"]))?);
        if rules.iter().all(|(_, patterns)| patterns.is_empty()) {
            rules.push(compile("", DEFAULT_IGNORES)?);
        }
        Ok(files.hiding(move |path| {
            let below =
                rules.iter().rev().filter_map(|(folder, patterns)| Some((path.strip_prefix(&**folder)?, patterns)));
            let mut verdicts = below.map(|(path, patterns)| patterns.matched_path_or_any_parents(path, false));
            verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        }))
    }
}

/// With what the paths that they apply to begin with.
fn compile(folder: &str, patterns: &str) -> Rendered<(String, Gitignore)> {
    let mut builder = GitignoreBuilder::new("");
    patterns.lines().try_for_each(|line| builder.add_line(None, line).map(drop)).map_err(Failure::not_rendered)?;
    Ok((paths::child(folder, ""), builder.build().map_err(Failure::not_rendered)?))
}
