//! References to other repositories and to files' addresses, as Kustomize reads them.

use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use super::{
    FILE_NAMES,
    keys::{self, Referent},
};
use crate::render::{
    download::Download,
    failure::{Failure, Rendered},
    files::Files,
    manifests, paths,
};

static REMOTE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)^\s*([a-z][a-z0-9+.-]*:|[a-z][a-z0-9-]*@|github\.com[/:])").expect("it is valid")
});
static HOST_AND_PATH: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:git::)?((?:https?|ssh)://[^/]+/|file://|[\w-]+@[^/:]+[/:]|github\.com[/:])(.+)$")
        .expect("it is valid")
});

#[derive(Debug, PartialEq)]
pub enum Remote {
    File(String),
    Base { address: String, revision: String, folder: String },
}

/// Whether Kustomize might take it for anything but a path.
pub fn is_remote(reference: &str) -> bool {
    REMOTE.is_match(reference) || reference.contains("://")
}

impl Remote {
    pub fn of_resource(reference: &str) -> Rendered<Self> {
        let unknown = || Failure::not_rendered("its kustomization has a remote resource of a form that isn't known");
        let (location, query) = reference.split_once('?').unwrap_or((reference, ""));
        let found = HOST_AND_PATH.captures(location).ok_or_else(unknown)?;
        let host = if found[1].starts_with("github.com") { "https://github.com/" } else { &found[1] };
        let path = &found[2];
        if reference.starts_with("http") && paths::has_extension(path, &["yaml", "yml", "json"]) {
            return Ok(Self::File(reference.into()));
        }
        let (repository, folder) = split_repository(path, host == "file://");
        let parameter = |wanted| form_urlencoded::parse(query.as_bytes()).find(|(key, _)| key == wanted);
        Ok(Self::Base {
            address: format!("{host}{repository}"),
            revision: parameter("ref").or(parameter("version")).map(|(_, value)| value.into()).unwrap_or_default(),
            folder: paths::join("", folder.trim_start_matches('/'))?,
        })
    }

    fn repository(self) -> String {
        match self {
            Self::File(address) => Download::File(address).repository().into(),
            Self::Base { address, .. } => address,
        }
    }
}

/// Without a mark, a repository's path has two parts.
fn split_repository(path: &str, is_local: bool) -> (&str, &str) {
    let next_slash = |from: usize| path[from..].find('/').map_or(path.len(), |slash| from + slash);
    let end = path.find("_git/").map(|mark| next_slash(mark + "_git/".len()));
    let end = end.or_else(|| path.find("//")).or_else(|| path.find(".git").map(|mark| mark + ".git".len()));
    let after_two_parts = || path.find('/').filter(|_| !is_local).map_or(path.len(), |slash| next_slash(slash + 1));
    path.split_at(end.unwrap_or_else(after_two_parts))
}

/// The repositories that any kustomization among some files reads from.
pub fn repositories_in(files: &Files) -> Vec<String> {
    let mut all = Vec::new();
    for path in FILE_NAMES.into_iter().flat_map(|name| files.named(name)) {
        if let Ok(kustomization) = files.read(&path).and_then(|content| manifests::mapping(&content)) {
            add_repositories("", &kustomization, &mut all);
        }
    }
    all
}

fn add_repositories(key: &str, value: &Value, all: &mut Vec<String>) {
    match (value, keys::referent_of(key)) {
        (_, Referent::Nothing) => {}
        (Value::Array(items), _) => {
            for item in items {
                add_repositories(key, item, all);
            }
        }
        (Value::Object(fields), _) => {
            for (key, value) in fields {
                add_repositories(key, value, all);
            }
        }
        (Value::String(text), Referent::Unknown) if key == "repo" => all.push(text.clone()),
        (Value::String(text), Referent::Resource | Referent::Component) => {
            all.extend(Remote::of_resource(text).map(Remote::repository));
        }
        (Value::String(text), Referent::File | Referent::KeyedFile | Referent::Patch) => {
            all.extend(text.find("http").map(|start| Remote::File(text[start..].into()).repository()));
        }
        _ => {}
    }
}

#[cfg(test)]
mod tests {
    use super::Remote;

    #[rstest::rstest]
    #[case("https://git.example.com/a.git//db?ref=v1", "https://git.example.com/a.git", "v1", "db")]
    #[case("github.com/a/b/deploy/base?version=v1&timeout=9", "https://github.com/a/b", "v1", "deploy/base")]
    #[case("git@git.example.com:a/b/c.git/db", "git@git.example.com:a/b/c.git", "", "db")]
    #[case("https://dev.example.com/a/b/_git/c/db?ref=x", "https://dev.example.com/a/b/_git/c", "x", "db")]
    #[case("ssh://git@git.example.com:22/a/b", "ssh://git@git.example.com:22/a/b", "", "")]
    fn a_base_is_split_as_kustomize_does(
        #[case] reference: &str,
        #[case] address: String,
        #[case] revision: String,
        #[case] folder: String,
    ) {
        assert_eq!(Remote::of_resource(reference), Ok(Remote::Base { address, revision, folder }));
    }
}
